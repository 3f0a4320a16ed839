package check

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A site is what is checked: the seeds' folders, and the scope of the other seeds.
type site struct {
	scope   *urlx.Scope
	folders []folder
	pages   map[string]*source // the seeds that whole folders stand for, by URL
}

// A folder is all the Folders that have one base.
type folder struct {
	base, dir string
	names     *transport.Speller
	markdown  bool // its Markdown is rendered
	crawled   bool // any page in it that a link leads to is checked
}

// plant makes the site of cfg's seeds, and adds the pages of whole folders to those.
func (c *Checker) plant(cfg *pipecrawl.Config) (err error) {
	if c.site.scope, err = urlx.NewScope(cfg.Scope, cfg.Prefixes); err != nil {
		return err
	}
	c.site.pages = map[string]*source{}
	var seeds []string
	listed := map[string]bool{}
	for _, given := range c.opts.Folders {
		f := c.site.mount(given, cfg.Folders[given.Base])
		listed[f.base] = listed[f.base] || len(given.Pages) > 0
		c.tally.Unread += given.Unread
		for _, name := range given.Pages {
			if url := f.url(name); c.site.pages[url] == nil && !c.excludes(url) && !c.excludes(f.base+escape(name)) {
				c.site.pages[c.seed(url, "").url], seeds = &source{url: url, file: f.path(name)}, append(seeds, url)
			}
		}
	}
	for _, seed := range cfg.Seeds {
		if listed[seed] {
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
	if cfg.Seeds = seeds; len(seeds) == 0 && len(listed) > 0 {
		return errors.New("--exclude leaves no file to check")
	}
	return nil
}

func (s *site) mount(given Folder, files fs.FS) *folder {
	f, _ := s.folderOf(given.Base)
	if f == nil {
		s.folders = append(s.folders, folder{base: given.Base, dir: given.Dir, names: &transport.Speller{Files: files}})
		f = &s.folders[len(s.folders)-1]
	}
	f.markdown, f.crawled = f.markdown || given.Sources, f.crawled || !given.Sources
	return f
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
	return f.base + escape(name)
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func escape(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// folderOf returns the folder that serves url, if any, and the URL's path within it.
func (s *site) folderOf(url string) (f *folder, urlPath string) {
	url, _ = urlx.CutFragment(url)
	url, _, _ = strings.Cut(url, "?")
	for i := range s.folders {
		base := s.folders[i].base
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

// fence keeps the requests that later steps make for a page on its own host and the site's.
func (s *site) fence(_ context.Context, p *stage.Page) error {
	p.Gate = fenced{p.Gate, s, urlx.Site(p.URL)}
	return nil
}

type fenced struct {
	stage.Gate
	site *site
	host string
}

func (f fenced) Await(ctx context.Context, url string, reach urlx.Zone) (context.Context, error) {
	if urlx.Site(url) != f.host && !f.site.contains(url) {
		return nil, errOffline
	}
	return f.Gate.Await(ctx, url, reach)
}

// locate returns the source that answers url. A file has many URLs, such as
// /a/, /a/index.html and /a/?b, and is the same source under each. A route is
// a source of its own.
func (s *site) locate(url string) *source {
	if page := s.pages[url]; page != nil {
		return page
	}
	if f, urlPath := s.folderOf(url); f != nil && urlx.Route(url) == "" {
		if name, ok := transport.File(f.names.Files, urlPath); ok {
			return &source{url: f.url(name), file: f.path(name)}
		}
	}
	return &source{url: url}
}

// reads reports whether the links of the site's page at url are checked. A file's
// are under one of its URLs only, if it is a seed.
func (s *site) reads(url string) bool {
	f, _ := s.folderOf(url)
	if f == nil || s.pages[url] != nil || urlx.Route(url) != "" {
		return true
	}
	src := s.locate(url)
	return f.crawled && src.file != "" && s.pages[src.url] == nil
}

// whyMissing says why a folder has nothing to serve at url.
func (s *site) whyMissing(u string) string {
	f, urlPath := s.folderOf(u)
	name := transport.FileName(urlPath)
	for _, written := range []string{name, name + ".html"} {
		if spelled := f.names.Spell(written); spelled != written {
			if _, ok := transport.File(f.names.Files, escape(spelled)); ok {
				return "the letter case is wrong for " + spelled
			}
		}
	}
	switch info, err := fs.Lstat(f.names.Files, name); {
	case err != nil:
	case info.IsDir():
		return "the directory has no index.html"
	case info.Mode()&fs.ModeSymlink != 0:
		return "a symbolic link to no file in the folder"
	}
	return "no such file"
}
