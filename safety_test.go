package pipecrawl_test

import (
	"bufio"
	"bytes"
	"context"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A pretence is a resolver and a dialer that connect to nothing: each
// connection is a pipe to the handlers, by host and path.
type pretence struct {
	routes Routes
	mu     sync.Mutex
	dialed map[string]bool
}

func (n *pretence) config(seeds ...string) pipecrawl.Config {
	n.dialed = map[string]bool{}
	addresses := map[string]string{"public.test": "203.0.113.1", "intranet.test": "10.0.0.1", "other-intranet.test": "10.0.0.2", "meta.test": "169.254.0.9"}
	return pipecrawl.Config{
		Seeds: seeds, Scope: urlx.ScopeAny, Sitemaps: true, Retries: new(0), Dial: n.dial,
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			if addresses[host] == "" {
				return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
			}
			return []netip.Addr{netip.MustParseAddr(addresses[host])}, nil
		},
	}
}

func (n *pretence) dial(_ context.Context, _, addr string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialed[strings.TrimSuffix(addr, ":80")] = true
	client, server := net.Pipe()
	go func() {
		defer func() { _ = server.Close() }()
		for in := bufio.NewReader(server); ; {
			req, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			answer, route := httptest.NewRecorder(), n.routes[req.Host+req.RequestURI]
			if route == nil {
				route = Links()
			}
			route(answer, req)
			resp := answer.Result()
			if resp.ContentLength = int64(answer.Body.Len()); resp.Write(server) != nil {
				return
			}
		}
	}()
	return client, nil
}

func TestAddressGuard(t *testing.T) {
	everywhere := []string{"http://intranet.test/link", "http://10.0.0.3/", "http://0x7f.1/", "http://[::1]/", "http://localhost/", "http://meta.test/", "http://169.254.0.8/"}
	n := &pretence{routes: Routes{
		"public.test/robots.txt": Text("Sitemap: http://intranet.test/map\nSitemap: /map"),
		"public.test/map":        Text("http://intranet.test/listed"),
		"public.test/":           Links(append(everywhere, "/away", "http://unknown.test/")...),
		"public.test/away":       Redirect(302, "http://intranet.test/redirected"),
		"intranet.test/start":    Links("http://other-intranet.test/", "http://meta.test/", "http://169.254.0.8/"),
		"meta.test/start":        Links("/next", "http://169.254.0.8/"),
	}}
	dialed := func() []string { return slices.Sorted(maps.Keys(n.dialed)) }

	r := crawl(t, n.config("public.test"))
	equal(t, "from a public page", dialed(), []string{"203.0.113.1"})
	equal(t, "skips", r.stats.Skips, map[stage.Reason]int{"private": len(everywhere) + 3})
	equal(t, "an unknown name", r.outcome("http://unknown.test/"), "dns")

	r = crawl(t, n.config("intranet.test/start", "public.test"))
	equal(t, "from a private page too", dialed(), []string{"10.0.0.1", "10.0.0.2", "203.0.113.1"})
	equal(t, "a public page's link to a seed's open connection", r.outcome("http://intranet.test/link"), "skip private")

	r = crawl(t, n.config("meta.test/start"))
	equal(t, "from a link-local seed", dialed(), []string{"169.254.0.9"})
	equal(t, "its own pages", r.outcome("http://meta.test/next"), "OK")

	cfg := n.config("public.test")
	cfg.AllowPrivate = true
	r = crawl(t, cfg)
	equal(t, "with private addresses allowed", r.stats.Skips, map[stage.Reason]int{"private": 2})
}

func TestFoldersAreApart(t *testing.T) {
	n := &pretence{routes: Routes{"public.test/": Links("http://site.localhost/secret.html", "file:///secret.html")}}
	cfg := n.config("site.localhost")
	cfg.Sitemaps, cfg.Folders = false, map[string]fs.FS{"http://site.localhost/": fstest.MapFS{
		"index.html":  {Data: []byte(`<a href=a.html></a><a href=//public.test></a><a href=//intranet.test></a>`)},
		"a.html":      {},
		"secret.html": {},
	}}
	r := crawl(t, cfg)
	equal(t, "pages", r.urls("http://"), []string{"public.test/", "site.localhost/", "site.localhost/a.html"})
	equal(t, "skips", r.stats.Skips, map[stage.Reason]int{"private": 2, "scheme": 1})
}

func TestSecretsStayWithTheSeed(t *testing.T) {
	other := Serve(t, Routes{"*": Links()})
	site := Serve(t, Routes{"/": Links("/away", other.URL+"/linked", strings.Replace(other.URL, "//", "//bob:hunter2@", 1)+"/bob"), "/away": Redirect(307, other.URL+"/redirected")})
	p, err := pipecrawl.New(pipecrawl.Config{
		Seeds: []string{strings.Replace(site.URL, "//", "//ann:s3cret@", 1)}, Scope: urlx.ScopeAny,
		Header: http.Header{"X-Token": {"t0ken"}}, Skips: true, LinkDetails: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	// A page of another site cannot borrow them either.
	err = after("fetch", func(page *stage.Page) error {
		if page.URL != other.URL+"/linked" {
			return nil
		}
		resp, err := page.Transport().RoundTrip(httptest.NewRequest(http.MethodGet, site.URL+"/borrowed", nil))
		if err == nil {
			err = resp.Body.Close()
		}
		return err
	})(p)
	var out bytes.Buffer
	if err != nil || p.Run(t.Context(), pipecrawl.NDJSON(&out)) != nil {
		t.Fatal("the crawl failed")
	}
	secrets := func(r Request) string { return r.Header.Get("X-Token") + r.Header.Get("Authorization") }
	equal(t, "the seed's requests", site.Fetched(), []string{"/", "/away", "/borrowed"})
	for _, r := range site.Log() {
		equal(t, "secrets sent for "+r.Target, secrets(r) == "t0kenBasic YW5uOnMzY3JldA==", r.Target != "/borrowed")
	}
	equal(t, "the other site's requests", other.Fetched(), []string{"/bob", "/linked", "/redirected"})
	for _, r := range other.Log() {
		equal(t, "secrets sent for "+r.Target, secrets(r), "")
	}
	for _, secret := range []string{"s3cret", "t0ken", "hunter2"} {
		equal(t, secret+" is in the records", strings.Contains(out.String(), secret), false)
	}
}
