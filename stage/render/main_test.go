package render

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
)

// TestMain leaves out the example where it cannot run, since it cannot skip itself.
func TestMain(m *testing.M) {
	flag.Parse()
	if _, err := Find(""); err != nil && os.Getenv("CI") != "true" {
		fmt.Println("skipping Example: Chromium is not installed")
		_ = flag.Set("test.skip", "^Example") // the flag is there
	}
	m.Run()
}

// addLink defines add(href) for a page's scripts.
const addLink = `<body><script>function add(href) { document.body.appendChild(document.createElement('a')).href = href }</script>`

func start(t *testing.T, o Options) *Stage {
	t.Helper()
	if _, err := Find(""); err != nil {
		sitetest.Missing(t, "Chromium")
	}
	s, err := New(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// with returns a stage of other options, which borrows the browser of s.
func (s *Stage) with(t *testing.T, change func(*Options)) *Stage {
	other := &Stage{opts: s.opts, idle: s.idle}
	change(&other.opts)
	other.network, s.idle = newNetwork(other.opts), nil
	t.Cleanup(func() { s.idle = other.idle })
	return other
}

// until is like with, for pages that are ready when selector matches.
func (s *Stage) until(t *testing.T, selector string) *Stage {
	return s.with(t, func(o *Options) { o.WaitFor = selector })
}

// crawl renders the seeds one at a time, in order, and leaves s open.
func crawl(t *testing.T, s *Stage, cfg pipecrawl.Config) (pages []*stage.Page) {
	t.Helper()
	cfg.MaxDepth, cfg.Concurrency = new(0), 1
	p, err := pipecrawl.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	if err := p.InsertBefore("parse", stage.Step{Name: "render", Stage: stage.Func(s.Process)}); err != nil {
		t.Fatal(err)
	}
	for page, err := range p.Pages(context.Background()) {
		if err != nil {
			t.Fatal(err)
		}
		page.Body() // keeps it
		pages = append(pages, page)
	}
	if len(pages) != len(cfg.Seeds) {
		t.Fatalf("%d pages of %d seeds", len(pages), len(cfg.Seeds))
	}
	return pages
}

// one renders the root of a site, which must succeed.
func one(t *testing.T, s *Stage, routes sitetest.Routes) (*stage.Page, *sitetest.Site) {
	t.Helper()
	site := sitetest.Serve(t, routes)
	p := crawl(t, s, seeds(site, "/"))[0]
	if p.Error != nil {
		t.Fatal(p.Error)
	}
	return p, site
}

func seeds(site *sitetest.Site, paths ...string) (cfg pipecrawl.Config) {
	for _, path := range paths {
		cfg.Seeds = append(cfg.Seeds, site.URL+path)
	}
	return cfg
}

// running answers with a page that runs code, which can call add(href).
func running(code string) http.HandlerFunc {
	return sitetest.HTML(addLink + "<script>" + code + "</script>")
}

func script(code string, header ...string) http.HandlerFunc {
	return sitetest.Reply(http.StatusOK, "text/javascript", code, header...)
}

// wantLinks compares the targets of a page's links, in any order.
func wantLinks(t *testing.T, p *stage.Page, want ...string) {
	t.Helper()
	var got []string
	for _, l := range p.Links {
		got = append(got, "/"+strings.SplitN(l.URL, "/", 4)[3])
	}
	slices.Sort(got)
	slices.Sort(want)
	same(t, "links", got, want)
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}
