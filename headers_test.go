package pipecrawl_test

import (
	"net/http"
	"testing"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
)

func TestOddContentTypes(t *testing.T) {
	const page = "<!doctype html><a href=/\xff></a>" // я in windows-1251, ÿ by default
	const latin, cyrillic = "/ /%C3%BF", "/ /%D1%8F"
	play(t, map[string]scenario{
		"invalid":              {routes: Routes{"/": Reply(200, "text/html charset=utf-8", page)}, fetched: latin},
		"any":                  {routes: Routes{"/": Reply(200, "*/*", page)}, fetched: latin},
		"twice":                {routes: Routes{"/": Reply(200, "text/plain", page, "Content-Type", "text/html; charset=windows-1251")}, fetched: cyrillic},
		"twice, last not HTML": {routes: Routes{"/": Reply(200, "text/html", page, "Content-Type", "text/plain")}, fetched: "/"},
		"a repeated parameter": {routes: Routes{"/": Reply(200, "text/html; a=1; a=2; charset=windows-1251", page)}, fetched: cyrillic},
	})
}

func TestLinkHeaders(t *testing.T) {
	play(t, map[string]scenario{
		"of any page, whatever its base": {
			seed: "/list/",
			routes: Routes{
				"/list/":  HTML("<base href=/other/>", "Link", `<2>; rel=next, </font>; rel=preload`),
				"/list/2": Reply(200, "application/json", "[]", "Link", `<{origin}/list/3>; rel="next"`),
				"/list/3": Status(404, "Link", "</lost>; rel=canonical"),
			},
			fetched: "/list/ /list/2 /list/3",
		},
	})
}

func TestSitemapsThatRobotsTxtNames(t *testing.T) {
	const set = "<urlset><url><loc>/o</loc></url></urlset>"
	on := pipecrawl.Config{Sitemaps: true}
	named := func(sitemap http.HandlerFunc, fetched, outcome string) scenario {
		return scenario{
			config: on, routes: Routes{"/robots.txt": Text("Sitemap: /sitemap.xml"), "/sitemap.xml": sitemap},
			fetched: "/ /sitemap.xml " + fetched, outcomes: map[string]string{"/sitemap.xml": outcome},
		}
	}
	play(t, map[string]scenario{
		"of any type":          named(Reply(200, "application/x-download", gzipped(set)), "/o", "OK"),
		"after a notice":       named(HTML("<b>Notice</b>"+set), "/o", "OK"),
		"with no entries":      named(Reply(200, "text/xml", "<urlset/>"), "", "body"),
		"empty":                named(Reply(200, "text/xml", ""), "", "body"),
		"not a sitemap":        named(Reply(200, "application/json", "{}"), "", "body"),
		"an HTML page":         named(Links("/o"), "/o", "body"),
		"only guessed at":      {config: on, routes: Routes{}, outcomes: map[string]string{"/sitemap.xml": "OK"}},
		"a seed, oddly zipped": {routes: Routes{"/": Reply(200, "application/x-gunzip", gzipped(set))}, fetched: "/ /o"},
	})
}
