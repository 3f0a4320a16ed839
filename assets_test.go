package pipecrawl_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestOwnFilesAreFetchedFromAnywhere(t *testing.T) {
	css := func(text string) http.HandlerFunc { return sitetest.Reply(200, "text/css", text) }
	cdn := sitetest.Serve(t, sitetest.Routes{
		"/robots.txt": sitetest.Text("User-agent: *\nDisallow: /forbidden"),
		"/a.css":      css(`@import "b.css";`),
		"/b.css":      css(`p { background: url(font.woff) }`),
		"/frame":      sitetest.HTML(`<img src=framed.png><a href=/elsewhere></a><iframe src=/inner></iframe>`),
		"*":           sitetest.Text("file"),
	})
	site := sitetest.Serve(t, sitetest.Routes{
		"/docs/": sitetest.HTML(strings.ReplaceAll(`<meta name=robots content=nofollow><link rel=stylesheet href=CDN/a.css>
			<a href=/logo.png></a><img src=/logo.png><a href=/both.png></a><img src=../both.png><img src=/moved.png><img src=/ads.png>
			<img src=CDN/forbidden.png><iframe src=CDN/frame></iframe><a href=CDN/page></a><link rel=next href=/next>`, "CDN", cdn.URL)),
		"/moved.png": sitetest.Redirect(302, cdn.URL+"/here.png"),
		"*":          sitetest.Text("file"),
	})
	for name, cfg := range map[string]pipecrawl.Config{
		"depth": {MaxDepth: new(0)}, "path": {Scope: urlx.ScopePath}, "include": {Include: []*regexp.Regexp{regexp.MustCompile("/docs/")}},
	} {
		cfg.Seeds, cfg.Assets, cfg.Exclude = []string{site.URL + "/docs/"}, true, []*regexp.Regexp{regexp.MustCompile("ads")}
		r := crawl(t, cfg)
		var got []string
		for url, p := range r.pages {
			got = append(got, urlx.Path(url))
			equal(t, name+": depth of "+url, p.Depth, 0)
			equal(t, name+": asset "+url, p.Asset, url != cfg.Seeds[0])
		}
		equal(t, name, sorted(got...), sorted("/docs/", "/logo.png", "/both.png", "/moved.png", "/here.png", "/a.css", "/b.css", "/font.woff", "/frame", "/framed.png"))
		equal(t, name+": skips", []string{r.outcome(site.URL + "/ads.png"), r.outcome(cdn.URL + "/forbidden.png")}, []string{"skip excluded", "skip robots"})
	}
}

func TestOwnFilesHaveAnEnd(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/": sitetest.HTML(`<link rel=stylesheet href=/s>`),
		"*": func(w http.ResponseWriter, r *http.Request) {
			sitetest.Reply(200, "text/css", `@import "`+r.URL.Path+`s";`)(w, r)
		},
	})
	r := crawl(t, pipecrawl.Config{Seeds: []string{site.URL}, Assets: true, MaxDepth: new(0)})
	equal(t, "pages", len(r.pages), 1+stage.MaxNesting)
}

func TestAFileThatWasTooDeepAsALink(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/":       sitetest.HTML(`<a href=/early></a><a href=/late></a><iframe src=/framed></iframe>`),
		"/early":  sitetest.Links("/a.png"),
		"/late":   sitetest.Slow(100*time.Millisecond, sitetest.HTML(`<img src=/a.png>`)),
		"/framed": sitetest.Links("/on"),
		"*":       sitetest.Text("file"),
	})
	r := crawl(t, pipecrawl.Config{Seeds: []string{site.URL}, Assets: true, MaxDepth: new(1)})
	equal(t, "pages", r.urls(site.URL), sorted("/", "/early", "/late", "/a.png", "/framed", "/on"))
}

func TestRoutes(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/":     sitetest.Links("#/", "#!/", "#top", "#/a", "#/a#part", "/#/%61", "#!/b?c=1", "/old#/d", "/to", "/loop#/e", "#/logout"),
		"/old":  sitetest.Redirect(301, "/new"),
		"/to":   sitetest.Redirect(302, "/new#/f"),
		"/loop": sitetest.Redirect(302, "/loop"),
		"/new":  sitetest.HTML(""),
	})
	cfg := pipecrawl.Config{Seeds: []string{site.URL + "/#/seed"}, Header: http.Header{"Cookie": {"a=b"}}, LinkDetails: true}
	equal(t, "without Routes", crawl(t, cfg).urls(site.URL), sorted("/", "/old", "/to", "/loop", "/new"))
	cfg.Routes = true
	r := crawl(t, cfg)
	equal(t, "pages", r.urls(site.URL), sorted("/#/seed", "/", "/#/a", "/#!/b?c=1", "/old#/d", "/new#/d", "/to", "/new#/f", "/loop#/e"))
	equal(t, "outcomes", []string{r.outcome(site.URL + "/loop#/e"), r.outcome(site.URL + "/#/logout")}, []string{"redirect_loop", "skip action"})
	details := r.pages[site.URL+"/#/seed"].LinkDetails
	equal(t, "anchors", []string{details[2].URL, details[2].Fragment, details[4].URL, details[4].Fragment}, []string{site.URL + "/#/seed", "top", site.URL + "/#/a", "part"})
}

type closingBuffer struct{ bytes.Buffer }

func (*closingBuffer) Close() error { return nil }

func TestLargeBodiesSpill(t *testing.T) {
	large := strings.Repeat("0123456789", 3_400_000) // over the default limit
	site := sitetest.Serve(t, sitetest.Routes{"/large": sitetest.Text(large), "/small": sitetest.Text("small"), "/cut": func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, large[:3<<20])
		panic(http.ErrAbortHandler)
	}})
	for _, c := range []struct {
		path    string
		cfg     pipecrawl.Config
		outcome string
		spills  bool
	}{
		{"/small", pipecrawl.Config{}, "OK", false},
		{"/large", pipecrawl.Config{}, "OK", true},
		{"/large", pipecrawl.Config{KeepWire: true}, "OK", true},
		{"/large", pipecrawl.Config{MaxBody: 5 << 20}, "too_large", true},
		{"/cut", pipecrawl.Config{Retries: new(0)}, "body", true},
	} {
		var spilled closingBuffer
		url := site.URL + c.path
		c.cfg.Seeds = []string{url}
		r := crawl(t, c.cfg, func(p *pipecrawl.Pipeline) error {
			return p.InsertBefore("fetch", stage.Step{Name: "spill", Media: stage.Media{"*/*": nil}, Stage: stage.Func(func(_ context.Context, p *stage.Page) error {
				p.Spill = func() (io.WriteCloser, error) { return &spilled, nil }
				return nil
			})})
		})
		equal(t, c.path, []any{r.outcome(url), spilled.Len() > 0}, []any{c.outcome, c.spills})
		if p := r.pages[url]; c.spills && c.outcome == "OK" {
			equal(t, "record", []any{spilled.String() == large, p.Bytes, p.Hash}, []any{true, int64(len(large)), fmt.Sprintf("%016x", xxh3.HashString(large))})
			equal(t, "the wire is cut", p.WireCut == stage.KindTooLarge, c.cfg.KeepWire)
		}
	}
}
