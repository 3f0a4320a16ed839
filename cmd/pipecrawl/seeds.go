package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/check"
	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/internal/format/seedlist"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	defaultBaseURL = "http://site.localhost/"
	seedBacklog    = 4096
)

type seedFlags struct {
	lists   []string
	baseURL string
	survey  func(path string) (folder, error) // if set, says how a folder or a Markdown file is served
}

// A folder is one that a seed names, or holds the file that a seed names.
type folder struct {
	dir, base string
	file      string // "" if the seed is the folder itself
	surveyed  check.Folder
}

func (f *seedFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Seeds", func(fs *pflag.FlagSet) {
		fs.StringArrayVarP(&f.lists, "input", "i", nil, "read seeds from `FILE`: a URL on each line, or an earlier crawl's records")
		fs.StringVar(&f.baseURL, "base-url", "", "crawl a folder as if served at `URL` (default "+defaultBaseURL+")")
	})
}

func (f *seedFlags) apply(c *crawl) error {
	for _, arg := range c.args {
		if err := f.add(c, arg); err != nil {
			return err
		}
	}
	if f.baseURL != "" && len(c.folders) == 0 {
		return usagef("--base-url needs a seed that is a folder or a file")
	}
	return f.openLists(c)
}

func (f *seedFlags) add(c *crawl, arg string) error {
	if arg == "-" {
		f.lists = append(f.lists, arg)
		return nil
	}
	if u, err := url.Parse(arg); err == nil && u.Scheme == "file" {
		arg = filepath.FromSlash(filePath(u, runtime.GOOS))
	}
	info, err := os.Stat(arg)
	switch {
	case err == nil && f.survey != nil && (info.IsDir() || transport.IsMarkdown(arg)):
		m, err := f.survey(arg)
		if c.reads = append(c.reads, arg); err != nil {
			return err
		}
		return f.mount(c, m)
	case err == nil && info.IsDir():
		return f.mount(c, folder{dir: filepath.Clean(arg)})
	case err == nil && slices.Contains([]string{".html", ".htm", ".xhtml"}, strings.ToLower(filepath.Ext(arg))):
		c.reads = append(c.reads, arg)
		return f.mount(c, folder{dir: filepath.Dir(arg), file: filepath.Base(arg)})
	case err == nil && strings.ContainsAny(arg, `./\`):
		return usagef("%s is not an HTML file; to read a list of seeds from it, use -i %[1]s", arg)
	case err != nil && (strings.HasPrefix(arg, ".") || filepath.IsAbs(arg) && !strings.HasPrefix(arg, "//")): // no host starts so
		return usagef("cannot read the seed %s: %w", arg, errors.Unwrap(err))
	}
	if meant := commandLike(c.cmd, arg); meant != "" {
		return usagef("there is no command or folder %q; did you mean %s? For a host, write http://%[1]s", arg, meant)
	}
	if _, err := urlx.Seed(arg); err != nil {
		return usagef("%w", err)
	}
	c.Seeds = append(c.Seeds, arg)
	return nil
}

var startsWithDrive = regexp.MustCompile(`^/+[A-Za-z]:`)

// filePath returns the path that a file: URL names on the system goos, with slashes.
func filePath(u *url.URL, goos string) string {
	if goos != "windows" {
		return u.Path
	}
	path := u.Path
	if u.Host != "" && !strings.EqualFold(u.Host, "localhost") {
		path = "//" + u.Host + path // a share, or the drive of file://C:/x
	}
	if startsWithDrive.MatchString(path) {
		return strings.TrimLeft(path, "/")
	}
	return path
}

// mount serves a folder under a base URL of its own, and makes a seed of it.
func (f *seedFlags) mount(c *crawl, m folder) error {
	if i := slices.IndexFunc(c.folders, func(other folder) bool { return sameFile(other.dir, m.dir) }); i >= 0 {
		m.base = c.folders[i].base
	} else {
		var err error
		if m.base, err = f.nextBase(len(c.Folders)); err != nil {
			return err
		}
		root, err := os.OpenRoot(m.dir) // no link and no ".." leads out of a Root
		if err != nil {
			return err
		}
		c.closers = append(c.closers, root)
		if c.Folders == nil {
			c.Folders = map[string]fs.FS{}
		}
		c.Folders[m.base] = transport.NewDir(root)
	}
	c.folders = append(c.folders, m)
	c.Seeds = append(c.Seeds, m.base+url.PathEscape(m.file))
	return nil
}

func (f *seedFlags) nextBase(mounted int) (string, error) {
	switch {
	case f.baseURL == "" && mounted == 0:
		return defaultBaseURL, nil
	case f.baseURL == "":
		return fmt.Sprintf("http://site%d.localhost/", mounted+1), nil
	case mounted > 0:
		return "", usagef("--base-url can serve only one folder")
	}
	base, err := urlx.Seed(f.baseURL)
	if err != nil {
		return "", usagef("--base-url: %w", err)
	}
	base = urlx.Normalizer{}.Clean(base)
	return urlx.Origin(base) + strings.TrimSuffix(urlx.Path(base), "/") + "/", nil
}

// openLists feeds the lists to the crawl as it runs.
func (f *seedFlags) openLists(c *crawl) error {
	if len(f.lists) == 0 {
		return nil
	}
	readers := make([]io.Reader, len(f.lists))
	for i, name := range f.lists {
		if name == "-" {
			f.lists[i], readers[i] = "stdin", c.Stdin
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			return fmt.Errorf("--input: %w", err)
		}
		readers[i], c.closers, c.reads = file, append(c.closers, file), append(c.reads, name)
	}
	seeds := make(chan string, seedBacklog)
	c.MoreSeeds = seeds
	go func() { // it ends with the process, as a read from stdin cannot be cancelled
		for i, r := range readers {
			for seed, err := range seedlist.Read(r) {
				if _, badLine := errors.AsType[*records.LineError](err); badLine {
					c.say("%s: %v", f.lists[i], err)
					c.badSeeds.Add(1)
				} else if err != nil {
					c.cancel(fmt.Errorf("cannot read %s: %w", f.lists[i], err))
					return
				} else {
					seeds <- seed
				}
			}
		}
		close(seeds)
	}()
	return nil
}
