package pipecrawl_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

func TestActions(t *testing.T) {
	cookie := http.Header{"cookie": {"session=1"}}
	routes := func() Routes {
		return Routes{"/away": Redirect(302, "/7/delete"), "/": HTML(`<a href=/logout></a><a href=/docs/logout.html></a><a href=/away></a>
			<a href=/n/9></a><a href="./n/9#x" data-method=delete></a><a href=n/9></a>`)}
	}
	const safe, all = "/ /away /docs/logout.html", "/ /away /docs/logout.html /logout /7/delete /n/9"
	skipped := map[string]string{"/logout": "skip action", "/7/delete": "skip action", "/n/9": "skip action"}
	play(t, map[string]scenario{
		"with a cookie": {
			config: pipecrawl.Config{Header: cookie}, routes: routes(), fetched: safe, outcomes: skipped,
			check: func(t *testing.T, r result, origin string) {
				line, _ := r.pages[origin+"/"].MarshalJSON()
				equal(t, "the mark is in the record", strings.Contains(string(line), `/n/9","tag":"a","count":3,"action":true}`), true)
			},
		},
		"shown and deleted at one URL": {
			config: pipecrawl.Config{Header: cookie}, fetched: "/ /7", outcomes: map[string]string{"/8": "skip action", "/9": "skip action"},
			routes: Routes{"/": HTML(`<a href=/7></a><a href=/7 data-method=delete data-confirm=Sure></a>
				<a href=/8></a><a href=/8 data-confirm=Sure></a> <a href=/9 data-method=put></a><a href=/9 data-method=delete></a>`)},
		},
		"with a key":          {config: pipecrawl.Config{Header: http.Header{"X-Api-Key": {"1"}}}, routes: routes(), fetched: safe},
		"with another header": {config: pipecrawl.Config{Header: http.Header{"Accept-Language": {"de"}}}, routes: routes(), fetched: all},
		"on request":          {config: pipecrawl.Config{Header: cookie, FollowActions: true}, routes: routes(), fetched: all},
		"as a seed":           {config: pipecrawl.Config{Header: cookie}, seed: "/?token=0123456789", routes: Routes{}, fetched: "/?token=0123456789"},
		"where robots.txt redirects": {
			config: pipecrawl.Config{Header: cookie}, routes: Routes{"/robots.txt": Redirect(302, "/sso?nonce=1"), "/": Links("/a")}, fetched: "/ /a",
		},
		"in robots.txt and sitemaps": {
			config:  pipecrawl.Config{Header: cookie, Sitemaps: true},
			routes:  Routes{"/robots.txt": Text("Sitemap: {origin}/map\nSitemap: {origin}/logout"), "/map": Text("{origin}/7/delete\n{origin}/7")},
			fetched: "/ /map /7", outcomes: map[string]string{"/logout": "skip action", "/7/delete": "skip action"},
		},
	})

	t.Run("with a password in a listed seed", func(t *testing.T) {
		site := Serve(t, routes())
		seeds := make(chan string, 1)
		seeds <- strings.Replace(site.URL, "//", "//me:secret@", 1)
		close(seeds)
		crawl(t, pipecrawl.Config{MoreSeeds: seeds})
		equal(t, "requests", site.Fetched(), strings.Fields(safe))
	})

	t.Run("queued already", func(t *testing.T) {
		site := Serve(t, Routes{"/": Links("/7/delete")})
		r := crawl(t, pipecrawl.Config{Seeds: []string{site.URL}, Header: cookie}, after("scope", func(p *stage.Page) error {
			p.Links[0].Skip = ""
			return nil
		}))
		equal(t, "requests", site.Fetched(), []string{"/"})
		equal(t, "outcome", r.outcome(site.URL+"/7/delete"), "skip action")
		equal(t, "end", r.stats.End, frontier.EndComplete)
	})
}
