package check

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Folder is local files that a seed names.
type Folder struct {
	Base  string // its key in Config.Folders
	Dir   string // its path, for reports
	Whole bool   // every HTML file in it is a seed, in place of Base
}

// A site is what is checked: the seeds' folders, and the scope of the other seeds.
type site struct {
	scope   *urlx.Scope
	folders []folder
	// readers has, by a file's path, the one target under whose URL its links are read.
	readers map[string]*target
}

type folder struct {
	Folder
	files fs.FS
}

// plant makes the site of cfg's seeds, and adds the pages of whole folders to those.
func (c *Checker) plant(cfg *pipecrawl.Config) (err error) {
	if c.site.scope, err = urlx.NewScope(cfg.Scope, cfg.Prefixes); err != nil {
		return err
	}
	c.site.readers = map[string]*target{}
	var seeds []string
	whole := map[string]bool{}
	for _, given := range c.opts.Folders {
		f := folder{given, cfg.Folders[given.Base]}
		if c.site.folders = append(c.site.folders, f); !f.Whole || whole[f.Base] {
			continue
		}
		whole[f.Base] = true
		pages, err := c.plantFolder(f)
		if err != nil {
			return err
		}
		seeds = append(seeds, pages...)
	}
	for _, seed := range cfg.Seeds {
		if whole[seed] {
			continue
		}
		url, err := urlx.Seed(seed)
		if err != nil {
			return err
		}
		_, fragment := urlx.CutFragment(url)
		if t := c.seed(url, fragment); !c.site.inFolder(t.url) {
			c.site.scope.Add(t.url)
			c.seeds = append(c.seeds, t)
		}
		seeds = append(seeds, seed)
	}
	cfg.Seeds = seeds
	return nil
}

// plantFolder returns the URLs of the folder's HTML files.
func (c *Checker) plantFolder(f folder) (urls []string, err error) {
	err = fs.WalkDir(f.files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !transport.IsHTML(name) {
			return err
		}
		if !entry.Type().IsRegular() {
			if info, err := fs.Stat(f.files, name); err != nil || !info.Mode().IsRegular() {
				return nil // it is not served either
			}
		}
		if url := f.url(name); !c.excludes(url) && !c.excludes(f.Base+escape(name)) {
			t := c.seed(url, "")
			t.source = &source{url: t.url, file: f.path(name)}
			c.site.readers[t.source.file], urls = t, append(urls, url)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot list %s: %w", f.Dir, err)
	case len(urls) == 0:
		return nil, fmt.Errorf("%s holds no HTML file to check; has the site been built?", f.Dir)
	}
	return urls, nil
}

// seed returns the target of a seed, which has a link from nowhere.
func (c *Checker) seed(url, fragment string) *target {
	t := c.targetOf(url)
	if !t.seed || fragment != "" {
		t.links = append(t.links, link{fragment: fragment})
	}
	t.seed, t.internal = true, true
	return t
}

// url returns the URL at which a static host serves the named file.
func (f *folder) url(name string) string {
	if path.Base(name) == "index.html" {
		name = strings.TrimSuffix(name, "index.html")
	}
	return f.Base + escape(name)
}

func (f *folder) path(name string) string { return filepath.Join(f.Dir, filepath.FromSlash(name)) }

func escape(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// folderOf returns the folder that serves url, if any, and the URL's path within it.
func (s *site) folderOf(url string) (f *folder, urlPath string) {
	url, _, _ = strings.Cut(url, "?")
	for i := range s.folders {
		base := s.folders[i].Base
		if rest, ok := strings.CutPrefix(url, base[:len(base)-1]); ok && (rest == "" || rest[0] == '/') {
			return &s.folders[i], rest
		}
	}
	return nil, ""
}

func (s *site) inFolder(url string) bool {
	f, _ := s.folderOf(url)
	return f != nil
}

func (s *site) contains(url string) bool { return s.inFolder(url) || s.scope.Contains(url) }

// locate returns the source that answers url. A file has many URLs, such as
// /a/, /a/index.html and /a/?b, and is the same source under each.
func (s *site) locate(url string) *source {
	if f, urlPath := s.folderOf(url); f != nil {
		if name, ok := transport.File(f.files, urlPath); ok {
			return &source{url: f.url(name), file: f.path(name)}
		}
	}
	return &source{url: url}
}

// claim returns t as a source of links, or nil if its file is read under another URL.
func (s *site) claim(t *target) *source {
	if t.source != nil {
		return t.source
	}
	src := s.locate(t.url)
	if src.file != "" {
		if s.readers[src.file] != nil {
			return nil
		}
		s.readers[src.file] = t
	}
	return src
}

// whyMissing says why a folder has nothing to serve at url.
func (s *site) whyMissing(u string) string {
	f, urlPath := s.folderOf(u)
	switch info, err := fs.Lstat(f.files, transport.FileName(urlPath)); {
	case err != nil:
	case info.IsDir():
		return "the directory has no index.html"
	case info.Mode()&fs.ModeSymlink != 0:
		return "a symbolic link to no file in the folder"
	}
	return "no such file"
}
