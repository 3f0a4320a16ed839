package check

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

const base = "http://site.localhost/"

// crawl runs a check in which no name resolves, unless cfg says otherwise. The
// records must give the same result when they are read from JSON.
func crawl(t *testing.T, cfg pipecrawl.Config, opts Options) *Checker {
	t.Helper()
	if cfg.Lookup == nil {
		cfg.Lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
			return nil, &net.DNSError{Name: host, Err: "server misbehaving", IsNotFound: !strings.HasPrefix(host, "servfail.")}
		}
	}
	if cfg.Retries == nil {
		cfg.Retries = new(0)
	}
	again := cfg
	reader, _ := New(&again, opts)
	c, err := New(&cfg, opts)
	if err != nil {
		t.Fatal(err)
	}
	var records bytes.Buffer
	p, err := pipecrawl.New(cfg)
	if err == nil {
		err = c.Install(p)
	}
	if err == nil {
		err = p.Run(t.Context(), c, pipecrawl.NDJSON(&records))
	}
	if _, obstacle := errors.AsType[*frontier.Obstacle](err); err != nil && !obstacle {
		t.Fatal(err)
	}
	if err := reader.Read(&records); err != nil {
		t.Fatal(err)
	}
	same(t, c.Result(), reader.Result())
	return c
}

func run(t *testing.T, cfg pipecrawl.Config, opts Options) *Result {
	t.Helper()
	return crawl(t, cfg, opts).Result()
}

func runFolder(t *testing.T, files map[string]string, cfg pipecrawl.Config, opts Options) *Result {
	t.Helper()
	fsys := fstest.MapFS{}
	var pages []string
	for name, text := range files {
		if fsys[name] = (&fstest.MapFile{Data: []byte(text)}); transport.IsHTML(name) {
			pages = append(pages, name)
		}
	}
	if cfg.Seeds == nil {
		cfg.Seeds = []string{base}
	}
	cfg.Folders = map[string]fs.FS{cfg.Seeds[0]: fsys}
	opts.Folders = []Folder{{Base: cfg.Seeds[0], Dir: "out", Pages: pages}}
	return run(t, cfg, opts)
}

func links(refs ...string) (html string) {
	for _, ref := range refs {
		html += fmt.Sprintf("<a href=\"%s\">x</a>\n", ref)
	}
	return html
}

// expect compares the problems, as "verdict reason" by URL.
func expect(t *testing.T, r *Result, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, p := range r.Problems {
		got[p.URL] += string(p.Verdict) + " " + p.Reason
	}
	same(t, want, got)
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestStatuses(t *testing.T) {
	verdicts := map[string][2]string{ // on the site, and elsewhere
		"/200": {}, "/204": {},
		"/404": {"broken not_found", "broken not_found"},
		"/410": {"broken gone", "broken gone"},
		"/500": {"broken server_error", "unverified server_error"},
		"/503": {"broken server_error", "unverified server_error"},
		"/401": {"unverified forbidden", "unverified forbidden"},
		"/403": {"unverified forbidden", "unverified forbidden"},
		"/429": {"unverified rate_limited", "unverified rate_limited"},
		"/405": {"unverified status", "unverified status"},
		"/999": {"unverified status", "unverified status"},
	}
	routes := sitetest.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
		var status int
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &status)
		w.WriteHeader(status)
	}}
	other, site := sitetest.Serve(t, routes), sitetest.Serve(t, routes)
	var refs []string
	want := map[string]string{}
	for path, verdict := range verdicts {
		for i, origin := range []string{site.URL, other.URL} {
			if refs = append(refs, origin+path); verdict[i] != "" {
				want[origin+path] = verdict[i]
			}
		}
	}
	routes["/"] = sitetest.Links(refs...)
	expect(t, run(t, pipecrawl.Config{Seeds: []string{site.URL}}, Options{}), want)

	r := run(t, pipecrawl.Config{Seeds: []string{site.URL}}, Options{Accept: Statuses{{400, 409}, {411, 999}}})
	expect(t, r, map[string]string{site.URL + "/410": "broken gone", other.URL + "/410": "broken gone"})
}

func TestPassingErrorIsNoProblem(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Links("/a"), "/a": sitetest.InTurn(sitetest.Status(500), sitetest.HTML(""))})
	expect(t, run(t, pipecrawl.Config{Seeds: []string{site.URL}, Retries: new(1)}, Options{}), map[string]string{})
}

func TestSeedBehindLogin(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Redirect(302, "/login?next=/"), "*": sitetest.Links("/login")})
	same(t, []string{site.URL + "/ redirects to " + site.URL + "/login?next=/; to log in, use --cookies or --header"},
		run(t, pipecrawl.Config{Seeds: []string{site.URL}}, Options{}).Gaps)
	same(t, 0, len(run(t, pipecrawl.Config{Seeds: []string{site.URL + "/login"}}, Options{}).Gaps))
}

func TestFailures(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	shy := sitetest.Serve(t, sitetest.Routes{"/robots.txt": sitetest.Text("User-agent: *\nDisallow: /")})
	sick := sitetest.Serve(t, sitetest.Routes{"/robots.txt": sitetest.Status(503)})
	slow := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Slow(time.Minute, sitetest.HTML(""))})
	routes := sitetest.Routes{}
	site := sitetest.Serve(t, routes)
	closed := httptest.NewServer(nil)
	closed.Close()
	want := map[string]string{
		untrusted.URL + "/":     "broken bad_certificate",
		closed.URL + "/":        "broken refused",
		"http://gone.test/":     "broken no_such_host",
		"http://a b/":           "broken invalid_url",
		"http://servfail.test/": "unverified dns",
		slow.URL + "/":          "unverified timeout",
		shy.URL + "/":           "unverified robots",
		sick.URL + "/":          "unverified unavailable",
	}
	refs := []string{"mailto:a@b.test", "tel:1", "javascript:void(0)"}
	for url := range want {
		refs = append(refs, url)
	}
	routes["/"] = sitetest.Links(refs...)
	r := run(t, pipecrawl.Config{Seeds: []string{site.URL}, Timeout: time.Second}, Options{})
	expect(t, r, want)
	same(t, 4, r.Failures())
	same(t, nil, r.Gaps)

	// The verdicts are the same when it is the page's own request that fails.
	r = run(t, pipecrawl.Config{Seeds: []string{site.URL}, Timeout: time.Second, IgnoreRobots: true}, Options{})
	want[shy.URL+"/"], want[sick.URL+"/"] = "broken not_found", "broken not_found"
	expect(t, r, want)
}

func TestFailuresThatAreOurs(t *testing.T) {
	private := httptest.NewUnstartedServer(nil)
	private.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}
	private.StartTLS()
	defer private.Close()
	failing := func(err error) func(context.Context, string, string) (net.Conn, error) {
		return func(context.Context, string, string) (net.Conn, error) { return nil, err }
	}
	proxy := &url.URL{Scheme: "http", Host: "proxy.test:3128"}
	for _, c := range []struct {
		link, reason string
		cfg          pipecrawl.Config
	}{
		{private.URL + "/", "tls", pipecrawl.Config{TLS: &tls.Config{InsecureSkipVerify: true}}},
		{private.URL + "/", "connect", pipecrawl.Config{Dial: failing(errors.New("refused by the firewall"))}},
		{"http://a.test/", "proxy", pipecrawl.Config{Proxy: proxy}},
		{"http://a.test/", "dns", pipecrawl.Config{
			Lookup: func(context.Context, string) ([]netip.Addr, error) { return nil, syscall.ECONNREFUSED },
		}},
	} {
		c.cfg.AllowPrivate = true
		r := runFolder(t, map[string]string{"index.html": links(c.link)}, c.cfg, Options{})
		expect(t, r, map[string]string{c.link: "unverified " + c.reason})
	}
}

func TestResolverThatDeniesEveryName(t *testing.T) {
	files := map[string]string{"index.html": links("http://example.com/", "http://example.org/", "http://example.net/", "http://a.invalid/")}
	expect(t, runFolder(t, files, pipecrawl.Config{}, Options{}), map[string]string{
		"http://example.com/": "unverified dns", "http://example.org/": "unverified dns", "http://example.net/": "unverified dns",
		"http://a.invalid/": "broken no_such_host",
	})

	files["more.html"] = links("http://www.example.com/")
	r := runFolder(t, files, pipecrawl.Config{
		Lookup: func(_ context.Context, host string) (ips []netip.Addr, _ error) {
			if host == "www.example.com" {
				ips = append(ips, netip.MustParseAddr("192.0.2.1"))
			}
			return ips, nil
		},
		Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no route to host") },
	}, Options{})
	same(t, 4, r.Failures())
}

func TestOtherSitesAreCheckedAndNotCrawled(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{
		"/page":  sitetest.HTML(`<p id=a><p id=user-content-b><a href=/further>x</a><img src=/image>`),
		"/moved": sitetest.Redirect(301, "/end"),
		"/end":   sitetest.HTML(`<p id=c>`),
	})
	site := sitetest.Serve(t, sitetest.Routes{
		"/":  sitetest.Links("/b", "/out", other.URL+"/page#a", other.URL+"/page#b", other.URL+"/moved#c", other.URL+"/moved#d"),
		"/b": sitetest.Links(other.URL + "/page#z"),

		"/out": sitetest.Redirect(302, other.URL+"/page"),
	})
	cfg := pipecrawl.Config{Seeds: []string{site.URL}}
	r := run(t, cfg, Options{Offline: true})
	same(t, 0, len(other.Log())+len(r.Problems))
	same(t, Tally{Pages: 2, Links: 1, Unchecked: map[stage.Reason]int{stage.SkipScope: 6}}, r.Tally)

	r = run(t, cfg, Options{FailOn: FailOnInternal})
	expect(t, r, map[string]string{other.URL + "/moved#d": "broken missing_anchor", other.URL + "/page#z": "broken missing_anchor"})
	same(t, 0, r.Failures())
	same(t, []string{"/end", "/moved", "/page"}, other.Fetched())

	expect(t, run(t, cfg, Options{Anchors: AnchorsInternal}), map[string]string{})
}

func TestRedirects(t *testing.T) {
	gate := func(w http.ResponseWriter, r *http.Request) {
		if len(r.Cookies()) == 0 {
			http.Redirect(w, r, "/consent", http.StatusFound)
			return
		}
		sitetest.HTML("<p id=in>")(w, r)
	}
	routes := sitetest.Routes{
		"/":        sitetest.Links("/a#x", "/a#y", "/to-x#y", "/to-y", "/to-404#x", "/l1", "/l2", "/self", "/bad", "/gate#in", "/stub#x", "/stub#y", "/app", "/hop0", "/hop1"),
		"/a":       sitetest.Redirect(301, "/b"),
		"/b":       sitetest.Redirect(307, "/end"),
		"/end":     sitetest.HTML("<p id=x>"),
		"/to-x":    sitetest.Redirect(301, "/a#x"),
		"/to-y":    sitetest.Redirect(301, "/a#y"),
		"/to-404":  sitetest.Redirect(301, "/404"),
		"/l1":      sitetest.Redirect(301, "/l2"),
		"/l2":      sitetest.Redirect(301, "/l1"),
		"/self":    sitetest.Redirect(302, "/self"),
		"/bad":     sitetest.Redirect(302, "http://[/"),
		"/gate":    gate,
		"/consent": sitetest.Redirect(302, "/gate", "Set-Cookie", "ok=1"),
		"/stub":    sitetest.HTML(`<meta http-equiv=refresh content="0; url=/a">`),
		"/app":     sitetest.Redirect(302, "mailto:a@b.test"),
		"/hop21":   sitetest.HTML(""),
	}
	for i := range 21 {
		routes[fmt.Sprint("/hop", i)] = sitetest.Redirect(301, fmt.Sprint("/hop", i+1))
	}
	site := sitetest.Serve(t, routes)
	expect(t, run(t, pipecrawl.Config{Seeds: []string{site.URL}}, Options{}), map[string]string{
		site.URL + "/a#y":    "broken missing_anchor",
		site.URL + "/to-y":   "broken missing_anchor",
		site.URL + "/stub#y": "broken missing_anchor",
		site.URL + "/to-404": "broken not_found",
		site.URL + "/l1":     "broken redirect_loop",
		site.URL + "/l2":     "broken redirect_loop",
		site.URL + "/self":   "broken redirect_loop",
		site.URL + "/hop0":   "broken redirect_loop",
		site.URL + "/bad":    "broken invalid_url",
	})
}

func TestLinksOfEveryKind(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/": sitetest.HTML(`<meta name=robots content=nofollow><link rel=stylesheet href=s.css><link rel=license href=1>
			<link rel=preconnect href=/no><link rel=dns-prefetch href=/no><p style="fill: url(#paint)">
			<a rel=nofollow href=2>x</a><img srcset="3 1x, 4 2x"><script src=5></script><a href=doc.pdf#page=3>x</a>`, "Refresh", "9; url=7"),
		"/s.css":       sitetest.Reply(200, "text/css", "a { background: url(6) }"),
		"/doc.pdf":     sitetest.Reply(200, "application/pdf", "%PDF"),
		"/sitemap.xml": sitetest.Reply(200, "text/xml", "<urlset><url><loc>{origin}/8</loc></url></urlset>"),
	})
	want := map[string]string{}
	for i := range 8 {
		want[fmt.Sprint(site.URL, "/", i+1)] = "broken not_found"
	}
	expect(t, run(t, pipecrawl.Config{Seeds: []string{site.URL}, Sitemaps: true}, Options{}), want)
}

func TestExclude(t *testing.T) {
	r := runFolder(t, map[string]string{
		"index.html": links("old/a.html#x", "old/b.html", "#L10", "#real", "http://{{host}} /"),
		"old/a.html": links("nowhere"),
	}, pipecrawl.Config{Exclude: []*regexp.Regexp{regexp.MustCompile(`/old/|#L\d+$|\{\{`)}}, Options{})
	expect(t, r, map[string]string{base + "#real": "broken missing_anchor"})
}

func TestGaps(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Links("/a")})
	site := sitetest.Serve(t, sitetest.Routes{
		"*": sitetest.Tree(40), "/away": sitetest.Redirect(301, other.URL), "/locked": sitetest.Status(403), "/text": sitetest.Text("hi"),
		"/large": sitetest.HTML(strings.Repeat(" ", 2000)),
	})
	for want, cfg := range map[string]pipecrawl.Config{
		"cut short with 5 URLs left": {Seeds: []string{site.URL}, MaxPages: 2},
		"cut short with 3 URLs left": {Seeds: []string{site.URL}, MaxPagesPerHost: 1},
		"outside the site":           {Seeds: []string{site.URL + "/away"}},
		"could not be read: 403":     {Seeds: []string{site.URL, site.URL + "/locked"}},
		"no seed led to an HTML":     {Seeds: []string{site.URL + "/text"}},
		"could not all be read":      {Seeds: []string{site.URL + "/large"}, MaxBody: 1000},
	} {
		if r := run(t, cfg, Options{}); len(r.Gaps) != 1 || !strings.Contains(r.Gaps[0], want) || r.Failures() > 0 {
			t.Errorf("gaps %q and %d failures, want only %q", r.Gaps, r.Failures(), want)
		}
	}
}

func TestMaxDepthChecksTheLinksOfTheDeepestPages(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Links("/a#x", "/b"), "/a": sitetest.Links("/c")})
	r := run(t, pipecrawl.Config{Seeds: []string{site.URL}, MaxDepth: new(0)}, Options{})
	expect(t, r, map[string]string{site.URL + "/a#x": "broken missing_anchor", site.URL + "/b": "broken not_found"})
	same(t, nil, r.Gaps)
	same(t, 1, r.TooDeep)
}
