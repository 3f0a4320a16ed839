package render

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/warc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestArchiveHoldsWhatTheBrowserLoaded(t *testing.T) {
	page := sitetest.HTML(addLink + `<link rel=stylesheet href=/a.css><script src=/a.js></script><p>text</p>` +
		`<div style="height:20000px"></div><img loading=lazy src=/far.svg>`)
	site := sitetest.Serve(t, sitetest.Routes{
		"/dropped": page, "/one": page, "/two": page,
		"/a.css":   sitetest.Reply(200, "text/css", `@font-face{font-family:f;src:url(f.woff)} p{font-family:f}`),
		"/f.woff":  sitetest.Reply(200, "font/woff", "font"),
		"/far.svg": sitetest.Reply(200, "image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg"/>`),
		"/a.js":    script(`fetch('/api', {method: 'POST', body: location.pathname, headers: {'X-Token': 'secret'}}).then(r => r.text()).then(add)`),
		"/api": func(w http.ResponseWriter, r *http.Request) {
			sitetest.Text(string(must(io.ReadAll(r.Body)))+"-answer")(w, r)
		},
	})
	s, path := start(t, Options{Images: true}), filepath.Join(t.TempDir(), "a.warc.gz")
	cfg := seeds(site, "/dropped", "/one", "/two", "/a.js")
	cfg.KeepWire, cfg.MaxDepth, cfg.Concurrency = true, new(0), 1
	p := must(pipecrawl.New(cfg))
	// The first page fills the cache, and is not archived.
	dropFirst := stage.Func(func(ctx context.Context, p *stage.Page) error {
		if strings.HasSuffix(p.URL, "/dropped") {
			p.Drop()
		}
		return s.Process(ctx, p)
	})
	for _, step := range []stage.Step{warc.Stage{}.Step(), {Name: "render", Stage: dropFirst}} {
		if err := p.InsertBefore("parse", step); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Run(t.Context(), must(warc.File(path, "test/1"))); err != nil {
		t.Fatal(err)
	}

	text := string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path))))))))
	requests := regexp.MustCompile(`(?m)^(GET|POST) \S+`).FindAllString(text, -1)
	requests = slices.DeleteFunc(requests, func(r string) bool { return r == "GET /favicon.ico" }) // not every browser asks
	slices.Sort(requests)
	same(t, "requests", requests, []string{"GET /a.css", "GET /a.js", "GET /f.woff", "GET /far.svg", "GET /one", "GET /robots.txt", "GET /two", "POST /api", "POST /api"})
	same(t, "it holds a script's secret", strings.Contains(text, "X-Token: secret"), false)

	site.Close()
	archive := must(warc.Open(path))
	defer archive.Close() //nolint:errcheck // only read from
	cfg = seeds(site, "/two", "/one")
	cfg.Replay = archive
	pages := crawl(t, s.until(t, "a"), cfg)
	wantLinks(t, pages[0], "/two-answer")
	wantLinks(t, pages[1], "/one-answer")
}
