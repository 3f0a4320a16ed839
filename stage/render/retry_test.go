package render

import (
	"net/http"
	"testing"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

func TestRequestsThatFail(t *testing.T) {
	s := start(t, Options{})
	busy, missing := sitetest.Status(http.StatusServiceUnavailable), sitetest.Status(http.StatusNotFound)
	// site serves a page that gets its text by a script and an API, one of which meets faults first.
	site := func(t *testing.T, flaky string, faults ...http.HandlerFunc) *sitetest.Site {
		routes := sitetest.Routes{
			"/":       sitetest.HTML(`<div id=root></div><script src=/app.js></script>`),
			"/app.js": script(`fetch("/api").then(r => r.ok ? r.text() : Promise.reject()).then(t => root.innerHTML = t)`),
			"/api":    sitetest.Text(`<a href="/loaded">loaded</a>`),
		}
		routes[flaky] = sitetest.InTurn(append(faults, routes[flaky])...)
		return sitetest.Serve(t, routes)
	}
	for name, flaky := range map[string]string{"script": "/app.js", "API": "/api"} {
		t.Run(name+" is asked again", func(t *testing.T) {
			server := site(t, flaky, busy)
			wantLinks(t, crawl(t, s, seeds(server, "/"))[0], "/loaded")
			same(t, "requests for the page", len(server.Times("/")), 1)
		})
		t.Run(name+" fails twice, and the page is tried again", func(t *testing.T) {
			server := site(t, flaky, busy, busy)
			wantLinks(t, crawl(t, s, seeds(server, "/"))[0], "/loaded")
			same(t, "requests for the page", len(server.Times("/")), 2)
		})
	}
	t.Run("a 404 is an answer", func(t *testing.T) {
		server := site(t, "/api", missing)
		wantLinks(t, crawl(t, s, seeds(server, "/"))[0])
		same(t, "requests", len(server.Times("/api")), 1)
	})
	t.Run("if it keeps failing, the page is left unread", func(t *testing.T) {
		cfg := seeds(site(t, "/api", busy, busy, busy, busy), "/")
		cfg.Retries = new(1)
		p, err := pipecrawl.New(cfg)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.InsertBefore("parse", stage.Step{Name: "render", Stage: stage.Func(s.Process)}); err != nil {
			t.Fatal(err)
		}
		for page, err := range p.Pages(t.Context()) {
			if err == nil {
				t.Fatalf("%s has a record", page.URL)
			}
			contains(t, err.Error(), "a request of the page failed")
		}
		same(t, "end", p.Stats().End, frontier.EndIncomplete)
		same(t, "unread", p.Stats().Unread(), 1)
	})
}
