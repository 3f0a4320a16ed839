package pipecrawl_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A scenario is a small site, and what a crawl must make of it.
type scenario struct {
	seed     string // default "/"
	config   pipecrawl.Config
	routes   Routes // those not named are empty pages
	fetched  string // every request but robots.txt, if it is set
	outcomes map[string]string
	check    func(t *testing.T, r result, origin string)
}

func play(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if s.routes["*"] == nil {
				s.routes["*"] = Links()
			}
			site := Serve(t, s.routes)
			s.config.Seeds = []string{site.URL + s.seed}
			for i, prefix := range s.config.Prefixes {
				s.config.Prefixes[i] = site.URL + prefix
			}
			r := crawl(t, s.config)
			if s.fetched != "" {
				equal(t, "requests", site.Fetched(), sorted(strings.Fields(s.fetched)...))
			}
			for url, want := range s.outcomes {
				if strings.HasPrefix(url, "/") {
					url = site.URL + url
				}
				equal(t, url, r.outcome(url), want)
			}
			if s.check != nil {
				s.check(t, r, site.URL)
			}
		})
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestResolving(t *testing.T) {
	play(t, map[string]scenario{
		"relative references": {
			seed:    "/one/two/page",
			routes:  Routes{"/one/two/page": Links("sub/leaf", "../up", "./here#part", "?q=1", "#top", `\back\slash`, "../../../../high", "tel:123")},
			fetched: "/one/two/page /one/two/sub/leaf /one/up /one/two/here /one/two/page?q=1 /back/slash /high", outcomes: map[string]string{"tel:123": "skip scheme"},
		},
		"above the root is skipped on request": {
			config: pipecrawl.Config{SkipAboveRoot: true}, routes: Routes{"/": Links("../high", "x/../low")},
			fetched: "/ /low", outcomes: map[string]string{"../high": "skip invalid"},
		},
		"the first base governs links before it too": {
			routes:  Routes{"/": HTML(`<a href=early></a><base target=x><base href=lib/><base href=/no/><a href=late></a>`)},
			fetched: "/ /lib/early /lib/late",
		},
		"a base that is no URL is ignored": {routes: Routes{"/": HTML(`<base href="http://["><a href=x></a>`)}, fetched: "/ /x"},
		"bytes go out as browsers send them": {
			routes:   Routes{"/": Links("\t/sp\nlit ", "/100%", "/a|b%2Fc", "/é?ü", "/%C3%A9?%C3%BC", "/q?b=1&amp;a&para=2", "/end #x")},
			fetched:  "/ /split /a|b%2Fc /%C3%A9?%C3%BC /q?b=1&a&para=2 /end%20",
			outcomes: map[string]string{"/100%": "Bad Request"}, // as net/http's server answers a stray %
		},
		"a legacy charset encodes the query only": {
			routes:  Routes{"/": Reply(200, "text/html; charset=koi8-r", "<title>\xd1</title><a href='/\xd1?\xd1'></a>")},
			fetched: "/ /%D1%8F?%D1",
			check:   func(t *testing.T, r result, origin string) { equal(t, "title", r.pages[origin+"/"].Title, "я") },
		},
		"XHTML": {
			routes:  Routes{"/": Reply(200, "application/xhtml+xml", `<?xml version="1.0"?><html><script src="s"/><a href="x"/></html>`)},
			fetched: "/ /x",
		},
		"HTML without a type is recognised": {routes: Routes{"/": Reply(200, "", `<!doctype html><a href=x></a>`)}, fetched: "/ /x"},
		"refreshes":                         {routes: Routes{"/": HTML(`<meta http-equiv=Refresh content="0; URL='m'">`, "Refresh", "1;url=h")}, fetched: "/ /m /h"},
		"text and error pages are not parsed": {
			routes:  Routes{"/": Links("t", "gone"), "/t": Text(`<a href=no></a>`), "/gone": Reply(410, "text/html", `<a href=no></a>`)},
			fetched: "/ /t /gone", outcomes: map[string]string{"/gone": "Gone"},
		},
		"assets": {
			config: pipecrawl.Config{Assets: true},
			routes: Routes{
				"/":       HTML(`<link rel=stylesheet href=c/s><link rel=preconnect href=/no><img srcset="i,1 1x, i2 2x"><script src=j></script>`),
				"/c/s":    Reply(200, "text/css", `@import "more"; p { background: url(../b), url(data:,x) }`),
				"/c/more": Reply(200, "text/css", ""),
			},
			fetched: "/ /c/s /c/more /b /i,1 /i2 /j",
		},
		"no assets by default": {routes: Routes{"/": HTML(`<img src=i><link rel=next href=n><iframe src=f></iframe>`)}, fetched: "/ /n /f"},
	})
}

func TestDedup(t *testing.T) {
	play(t, map[string]scenario{
		"exact": {routes: Routes{"/": Links("/~a", "/%7Ea", "/x/../~a#f", "/%2f", "/%2F", "/B", "/b", "/b/")}, fetched: "/ /~a /%2f /B /b /b/"},
		"loose": {config: pipecrawl.Config{LooseDedup: true}, routes: Routes{"/": Links("/B", "/b", "/b/")}, fetched: "/ /B"},
		"a redirect between loose twins reaches the page": {
			config:  pipecrawl.Config{LooseDedup: true},
			routes:  Routes{"/": Links("/D"), "/D": Redirect(301, "/d"), "/d": Redirect(301, "/d/"), "/d/": Links("in", "/d")},
			fetched: "/ /D /d /d/ /d/in",
		},
		"a redirect between exact twins reaches the page": {
			routes: Routes{"/": Links("/%7Ea"), "/%7Ea": Redirect(301, "/~a"), "/~a": Links("/in")}, fetched: "/ /%7Ea /~a /in",
		},
		"dropped parameters": {
			config:  pipecrawl.Config{DropParams: []string{"utm_*"}},
			routes:  Routes{"/": Links("/a?utm_x=1&k=2", "/a?k=2&utm_y", "/needs"), "/needs": Redirect(302, "/needs?utm_z=1")},
			fetched: "/ /a?k=2 /needs /needs?utm_z=1",
		},
	})
}

// gate answers with a page for those who have its cookie, and sends others away.
func gate(to string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("in"); err == nil {
			Links("/inside")(w, r)
		} else {
			Redirect(302, to, header...)(w, r)
		}
	}
}

func TestRedirects(t *testing.T) {
	play(t, map[string]scenario{
		"a redirect is a record at the same depth": {
			routes:  Routes{"/": Links("/a", "/b"), "/a": Redirect(308, "new/#part"), "/b": Redirect(303, "/new/"), "/new/": Links("leaf")},
			fetched: "/ /a /b /new/ /new/leaf",
			check: func(t *testing.T, r result, origin string) {
				equal(t, "location", r.pages[origin+"/a"].Location, origin+"/new/#part")
				equal(t, "depth", r.pages[origin+"/new/"].Depth, 1)
			},
		},
		"odd locations": {
			routes:  Routes{"/": Links("1", "2", "3", "4"), "/1": Redirect(302, "/\xe9"), "/2": Redirect(302, "/9%"), "/3": Redirect(302, "http://["), "/4": Status(302)},
			fetched: "/ /1 /2 /3 /4 /%E9", outcomes: map[string]string{"/9%": "Bad Request", "/3": "redirect", "/4": "Found"},
		},
		"a cookie and back to itself": {
			routes: Routes{"/": gate("/", "Set-Cookie", "in=1")}, fetched: "/ / /inside", outcomes: map[string]string{"/": "OK"},
		},
		"a cookie further down the chain": {
			routes:  Routes{"/": gate("/ask"), "/ask": Redirect(302, "/grant"), "/grant": Redirect(302, "/", "Set-Cookie", "in=1")},
			fetched: "/ /ask /grant / /inside", outcomes: map[string]string{"/": "OK", "/ask": "Found", "/grant": "Found"},
		},
		"a cookie that does not help": {
			routes:  Routes{"/": Redirect(302, "/ask"), "/ask": Redirect(302, "/", "Set-Cookie", "x=1")},
			fetched: "/ /ask /", outcomes: map[string]string{"/": "redirect_loop"},
		},
		"loops": {
			routes:  Routes{"/": Links("self", "a"), "/self": Redirect(301, "/self#x"), "/a": Redirect(302, "/b"), "/b": Redirect(302, "/a")},
			fetched: "/ /self /a /b", outcomes: map[string]string{"/self": "redirect_loop", "/b": "redirect_loop"},
		},
		"an endless chain": {
			routes: Routes{"*": func(w http.ResponseWriter, r *http.Request) {
				var n int
				_, _ = fmt.Sscanf(r.URL.Path, "/%d", &n)
				Redirect(302, fmt.Sprint("/", n+1))(w, r)
			}},
			outcomes: map[string]string{"/19": "Found", "/20": "redirect_loop", "/21": "no record"},
		},
		"a redirect does not widen the scope": {
			routes: Routes{"/": Redirect(301, "http://elsewhere.test/")}, outcomes: map[string]string{"http://elsewhere.test/": "skip scope"},
			check: func(t *testing.T, r result, origin string) {
				equal(t, "error", fmt.Sprint(r.err), "nothing could be crawled: "+origin+"/ redirects to http://elsewhere.test/: outside the scope of the crawl")
			},
		},
		"a redirect to a page that is done has its record": {
			routes: Routes{"/": Links("/home"), "/home": Redirect(302, "/")}, fetched: "/ /home", outcomes: map[string]string{"/home": "Found"},
		},
	})
}

func TestRobots(t *testing.T) {
	const all = "User-agent: *\n"
	hops := func(n int) Routes {
		routes := Routes{"/robots.txt": Redirect(301, "/r1"), "/": Links("/no"), fmt.Sprint("/r", n): Text(all + "Disallow: /no")}
		for i := 1; i < n; i++ {
			routes[fmt.Sprint("/r", i)] = Redirect(301, fmt.Sprint("/r", i+1))
		}
		return routes
	}
	closed := func(t *testing.T, r result, _ string) {
		equal(t, "requests", len(r.pages), 0)
		if !strings.Contains(fmt.Sprint(r.err), "robots.txt is unavailable") {
			t.Errorf("error %v", r.err)
		}
	}
	play(t, map[string]scenario{
		"links, redirects and the rule that decided": {
			routes:  Routes{"/robots.txt": Text("\ufeff" + all + "Disallow: /no\nAllow: /no/yes$"), "/": Links("/no/1", "/no/yes", "/go"), "/go": Redirect(302, "/no/2")},
			fetched: "/ /no/yes /go", outcomes: map[string]string{"/no/1": "skip robots", "/no/2": "skip robots"},
			check: func(t *testing.T, r result, origin string) {
				equal(t, "detail", r.skips[origin+"/no/1"].Detail, "line 2: Disallow: /no")
			},
		},
		"the seed":       {routes: Routes{"/robots.txt": Text("User-agent: pipecrawl\nDisallow: /")}, outcomes: map[string]string{"/": "skip robots"}},
		"our own name":   {config: pipecrawl.Config{UserAgent: "Mine/2"}, routes: Routes{"/robots.txt": Text("User-agent: mine\nAllow: /\n" + all + "Disallow: /")}, fetched: "/"},
		"403 allows":     {routes: Routes{"/robots.txt": Reply(403, "text/plain", all+"Disallow: /")}, fetched: "/"},
		"500 closes":     {config: pipecrawl.Config{Retries: new(0)}, routes: Routes{"/robots.txt": Status(500)}, check: closed},
		"429 closes":     {config: pipecrawl.Config{Retries: new(0)}, routes: Routes{"/robots.txt": Status(429)}, check: closed},
		"silence closes": {config: pipecrawl.Config{Retries: new(0), Timeout: 50 * time.Millisecond}, routes: Routes{"/robots.txt": Slow(time.Minute, nil)}, check: closed},
		"it is retried":  {routes: Routes{"/robots.txt": InTurn(Status(503), Text(all+"Disallow: /no")), "/": Links("/no")}, fetched: "/"},
		"five redirects": {routes: hops(5), outcomes: map[string]string{"/no": "skip robots"}},
		"six redirects":  {routes: hops(6), outcomes: map[string]string{"/no": "OK"}},
		"compressed":     {routes: Routes{"/robots.txt": Reply(200, "text/plain", gzipped(all+"Disallow: /no"), "Content-Encoding", "gzip"), "/": Links("/no")}, fetched: "/"},
		"only 500 KiB count": {
			routes:  Routes{"/robots.txt": Text(all + "Disallow: /no\n" + strings.Repeat("#\n", 260_000) + "Disallow: /late"), "/": Links("/no", "/late")},
			fetched: "/ /late",
		},
		"a Crawl-delay of a day": {routes: Routes{"/robots.txt": Text(all + "Crawl-delay: 86400")}, outcomes: map[string]string{"/": "skip robots"}},
		"nofollow": {
			routes: Routes{
				"/":       HTML(`<a href=meta></a><a href=header></a><a rel="ugc NoFollow" href=rel></a><a rel=nofollow href=both></a><a href=both></a><a rel=nofollow href=later></a><a href=other></a>`),
				"/meta":   HTML(`<meta name=PipeCrawl content=none><a href=m></a>`),
				"/header": HTML(`<a href=h></a>`, "X-Robots-Tag", "nofollow"),
				"/other":  HTML(`<meta name=otherbot content=nofollow><a href=later></a>`),
			},
			fetched: "/ /meta /header /both /other /later", outcomes: map[string]string{"/rel": "skip nofollow", "/m": "skip nofollow", "/h": "skip nofollow"},
			check: func(t *testing.T, r result, origin string) {
				equal(t, "noindex", []bool{r.pages[origin+"/meta"].NoIndex, r.pages[origin+"/header"].NoIndex}, []bool{true, false})
			},
		},
		"ignored": {
			config:  pipecrawl.Config{IgnoreRobots: true},
			routes:  Routes{"/robots.txt": Text(all + "Disallow: /"), "/": HTML(`<meta name=robots content=nofollow><a rel=nofollow href=x></a>`)},
			fetched: "/ /x",
		},
	})
}

func TestReach(t *testing.T) {
	res := func(pattern string) []*regexp.Regexp { return []*regexp.Regexp{regexp.MustCompile(pattern)} }
	play(t, map[string]scenario{
		"path": {
			seed: "/d/start", config: pipecrawl.Config{Scope: urlx.ScopePath}, routes: Routes{"/d/start": Links("x/y", "/d2/z", "/")},
			fetched: "/d/start /d/x/y", outcomes: map[string]string{"/d2/z": "skip scope"},
		},
		"a prefix apart from a seed that redirects": {
			config: pipecrawl.Config{Prefixes: []string{"/d"}}, routes: Routes{"/": Redirect(302, "/en"), "/en": Links("/d/x", "/e")}, fetched: "/ /en /d/x",
		},
		"patterns": {
			config:  pipecrawl.Config{Include: res("/blog/"), Exclude: res(`\.pdf$`)},
			routes:  Routes{"/": Redirect(302, "/en"), "/en": Links("/blog/1", "/blog/2.pdf", "/shop")},
			fetched: "/ /en /blog/1", outcomes: map[string]string{"/blog/2.pdf": "skip excluded", "/shop": "skip excluded"},
		},
		"depth does not depend on timing": {
			config: pipecrawl.Config{MaxDepth: new(2)},
			routes: Routes{
				"/": Links("/quick", "/slow"), "/quick": Links("/moved-to", "/two"), "/two": Links("/three"),
				"/slow": Slow(100*time.Millisecond, Redirect(301, "/moved-to")), "/moved-to": Links("/leaf"), "/leaf": Links("/beyond"),
			},
			fetched: "/ /quick /slow /moved-to /two /leaf", outcomes: map[string]string{"/three": "skip depth", "/beyond": "skip depth"},
		},
		"depth 0 follows the seed's redirect": {config: pipecrawl.Config{MaxDepth: new(0)}, routes: Routes{"/": Redirect(302, "/en"), "/en": Links("/x")}, fetched: "/ /en"},
		"a trap ends": {
			routes: Routes{"/": Links("/t/", "/ok"), "/ok": Links(), "*": Links("more/")},
			check: func(t *testing.T, r result, _ string) {
				equal(t, "traps", r.stats.Skips["trap"], 1)
				equal(t, "ended soon", len(r.pages) < 20, true)
			},
		},
		"long pagination is no trap": {
			routes: Routes{"*": func(w http.ResponseWriter, r *http.Request) {
				var n int
				_, _ = fmt.Sscanf(r.URL.RawQuery, "page=%d", &n)
				Links(fmt.Sprint("?page=", min(n+1, 1200)))(w, r)
			}},
			check: func(t *testing.T, r result, _ string) { equal(t, "pages", len(r.pages), 1201) },
		},
	})
}

func TestSitemaps(t *testing.T) {
	xml := func(body string) http.HandlerFunc { return Reply(200, "application/xml", body) }
	packed := func(w http.ResponseWriter, r *http.Request) {
		Reply(200, "application/gzip", gzipped("<urlset><url><loc>http://"+r.Host+"/d/packed</loc></url><url><loc>http://"+r.Host+"/out</loc></url></urlset>"))(w, r)
	}
	on := pipecrawl.Config{Sitemaps: true}
	play(t, map[string]scenario{
		"from robots.txt, outside the path": {
			seed: "/d/", config: pipecrawl.Config{Sitemaps: true, Scope: urlx.ScopePath},
			routes: Routes{
				"/robots.txt": Text("Sitemap: {origin}/index\nSitemap: /list"), "/z": packed, "/list": Text("{origin}/d/listed\n"),
				"/index": xml("<sitemapindex><sitemap><loc>{origin}/index</loc></sitemap><sitemap><loc>{origin}/z</loc></sitemap></sitemapindex>"),
			},
			fetched: "/d/ /index /list /z /d/packed /d/listed",
		},
		"the usual place":            {config: on, routes: Routes{"/sitemap.xml": xml("<urlset><url><loc>{origin}/o</loc></url></urlset>")}, fetched: "/ /sitemap.xml /o"},
		"the usual place, forbidden": {config: on, routes: Routes{"/robots.txt": Text("User-agent: *\nDisallow: /sitemap")}, fetched: "/"},
		"two that are forbidden, as is the seed": {
			config: on, seed: "/no/", fetched: "/list /o", outcomes: map[string]string{"/no/a": "skip robots"},
			routes: Routes{"/robots.txt": Text("User-agent: *\nDisallow: /no\nSitemap: /no/a\nSitemap: /no/b\nSitemap: /list"), "/list": Text("{origin}/o")},
		},
		"with robots.txt ignored": {
			config: pipecrawl.Config{Sitemaps: true, IgnoreRobots: true},
			routes: Routes{"/robots.txt": Text("User-agent: *\nDisallow: /\nSitemap: /list"), "/list": Text("{origin}/o")}, fetched: "/ /list /o",
		},
		"a feed as the seed":    {seed: "/f", routes: Routes{"/f": xml("<rss><channel><item><link>{origin}/post</link></item></channel></rss>")}, fetched: "/f /post"},
		"not unless asked":      {routes: Routes{"/robots.txt": Text("Sitemap: /list"), "/": Links("/s"), "/s": xml("<urlset><url><loc>{origin}/o</loc></url></urlset>")}, fetched: "/ /s"},
		"one that is cut short": {seed: "/s", routes: Routes{"/s": xml("<urlset><url><loc>{origin}/o</loc></url><url><lo")}, fetched: "/s /o", outcomes: map[string]string{"/s": "body"}},
	})
}
