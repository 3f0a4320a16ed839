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
	pages   map[string]*source // the seeds that whole folders stand for, by URL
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
	c.site.pages = map[string]*source{}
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
			c.site.pages[c.seed(url, "").url], urls = &source{url: url, file: f.path(name)}, append(urls, url)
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
	if len(t.links) == 0 || fragment != "" {
		t.links = append(t.links, link{fragment: fragment})
	}
	t.internal = true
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
	if page := s.pages[url]; page != nil {
		return page
	}
	if f, urlPath := s.folderOf(url); f != nil {
		if name, ok := transport.File(f.files, urlPath); ok {
			return &source{url: f.url(name), file: f.path(name)}
		}
	}
	return &source{url: url}
}

// isAlias reports whether url is that of a file whose links are read under another.
func (s *site) isAlias(url string) bool {
	return s.pages[url] == nil && s.pages[s.locate(url).url] != nil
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
