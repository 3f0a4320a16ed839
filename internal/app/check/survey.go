package check

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/pipecrawl/pipecrawl/internal/transport"
)

// A Folder is local files that a seed names.
type Folder struct {
	Base    string   // its key in Config.Folders
	Dir     string   // the path of its root
	Pages   []string // the files that are seeds in place of Base, if any, from the root
	Sources bool     // it is no built site: Markdown is read, and no page but Pages
	Unread  int      // Markdown files that a built site ships
}

// Survey returns the Folder, without its Base, of a directory or a Markdown file.
//
// A directory holds sources if it has Markdown and is the top of a repository, or
// has no index page and more Markdown than HTML. Their root is the repository's.
func Survey(name string) (Folder, error) {
	info, err := os.Stat(name)
	if err != nil {
		return Folder{}, err
	}
	dir := filepath.Clean(name)
	if !info.IsDir() {
		root, within := rootOf(filepath.Dir(name), true)
		return Folder{Dir: root, Pages: []string{path.Join(within, filepath.Base(name))}, Sources: true}, nil
	}
	f, err := surveyDir(dir)
	switch {
	case err != nil:
		return f, fmt.Errorf("cannot list %s: %w", dir, err)
	case len(f.Pages) == 0:
		return f, fmt.Errorf("%s holds no HTML or Markdown file to check; has the site been built?", dir)
	}
	return f, nil
}

func surveyDir(dir string) (Folder, error) {
	_, hasIndex := transport.File(os.DirFS(dir), "/")
	if top := isRepository(dir); top || !hasIndex {
		root, within := rootOf(dir, false)
		html, markdown, err := list(root, within, true)
		if err != nil || top || len(markdown) > len(html) {
			return Folder{Dir: root, Pages: append(html, markdown...), Sources: len(markdown) > 0}, err
		}
	}
	html, markdown, err := list(dir, ".", false)
	return Folder{Dir: dir, Pages: html, Unread: len(markdown)}, err
}

func isRepository(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}

// rootOf returns the top of the repository that dir is in, and dir's name from
// there. Without one, the root is dir or, if so asked, the working directory above it.
func rootOf(dir string, orWorking bool) (root, within string) {
	start, working := realPath(dir), realPath(".")
	top := start
	for !isRepository(top) && top != filepath.Dir(top) {
		top = filepath.Dir(top)
	}
	if !isRepository(top) {
		if top = start; orWorking {
			top = working
		}
	}
	within, err := filepath.Rel(top, start)
	if err != nil || within == "." || !filepath.IsLocal(within) {
		return dir, "."
	}
	if relative, err := filepath.Rel(working, top); err == nil && !filepath.IsAbs(dir) {
		top = relative
	}
	return top, filepath.ToSlash(within)
}

func realPath(name string) string {
	name, _ = filepath.Abs(name) // it fails only without a working directory, and so will the listing
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// list returns the pages under a directory of the root, less those that git ignores if so asked.
func list(root, within string, ignoring bool) (html, markdown []string, err error) {
	opened, err := os.OpenRoot(root)
	if err != nil {
		return nil, nil, err
	}
	defer opened.Close() //nolint:errcheck // only read from
	files := transport.NewDir(opened)
	ignores := ignoreRules{}
	if ignoring {
		ignores.readAbove(files, within)
	}
	err = fs.WalkDir(files, within, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || ignores.match(name, true)):
			return fs.SkipDir
		case entry.IsDir() && ignoring:
			ignores.read(files, name)
		case transport.IsHTML(name) && isServed(files, name, entry) && !ignores.match(name, false):
			html = append(html, name)
		case transport.IsMarkdown(name) && isServed(files, name, entry) && !ignores.match(name, false):
			markdown = append(markdown, name)
		}
		return nil
	})
	return html, markdown, err
}

// isServed reports whether an entry is a regular file, or a link to one. A link
// to Markdown is not: the links in it are meant from where the file itself is.
func isServed(files fs.FS, name string, entry fs.DirEntry) bool {
	if entry.Type().IsRegular() || transport.IsMarkdown(name) {
		return entry.Type().IsRegular()
	}
	info, err := fs.Stat(files, name)
	return err == nil && info.Mode().IsRegular()
}

// ignoreRules are the patterns of .gitignore files, by their directories.
type ignoreRules map[string][]gitignore.Pattern

// readAbove reads the rules that a directory inherits, unless they ignore all of
// it: it was named, and so is wanted.
func (r ignoreRules) readAbove(files fs.FS, dir string) {
	for above := dir; above != "."; {
		above = path.Dir(above)
		r.read(files, above)
	}
	if r.match(dir, true) {
		clear(r)
	}
}

func (r ignoreRules) read(files fs.FS, dir string) {
	text, _ := fs.ReadFile(files, path.Join(dir, ".gitignore")) // most have none
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			r[dir] = append(r[dir], gitignore.ParsePattern(line, domain))
		}
	}
}

// match asks the patterns from the nearest and last to the farthest and first.
func (r ignoreRules) match(name string, isDir bool) bool {
	if len(r) == 0 {
		return false
	}
	parts := strings.Split(name, "/")
	for dir := name; dir != "."; {
		dir = path.Dir(dir)
		for _, pattern := range slices.Backward(r[dir]) {
			if result := pattern.Match(parts, isDir); result != gitignore.NoMatch {
				return result == gitignore.Exclude
			}
		}
	}
	return false
}
