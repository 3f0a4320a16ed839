package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const maxBody = 64 << 10

type client struct {
	*Server
	t   *testing.T
	end func() // like Ctrl-C
}

// serve starts a server whose crawls can resolve no name.
func serve(t *testing.T, changes ...func(*pipecrawl.Config)) client {
	cfg := pipecrawl.Config{Retries: new(0), MaxBody: maxBody, Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}}
	for _, change := range changes {
		change(&cfg)
	}
	s, err := Listen(Options{Config: cfg, New: func(cfg pipecrawl.Config, _ bool) (*pipecrawl.Pipeline, error) { return pipecrawl.New(cfg) }})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := s.Serve(ctx); err != nil {
			t.Error(err)
		}
	}()
	c := client{s, t, func() { cancel(); <-done }}
	t.Cleanup(c.end)
	return c
}

// send makes a request with the token, unless change takes it away.
func (c client) send(route string, form url.Values, change func(*http.Request)) (status int, body string) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, _ := http.NewRequest(method, c.URL(), strings.NewReader(form.Encode()))
	req.URL.Path, req.Close = path, true
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if change != nil {
		change(req)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close() //nolint:errcheck // only read from
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

func (c client) crawl(seed string) (status int, body string) {
	c.t.Helper()
	return c.send("POST /go", url.Values{"url": {seed}, "recursive": {"on"}}, nil)
}

func (c client) await(ready func(state) bool) state {
	c.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		var s state
		_, body := c.send("GET /state", nil, nil)
		if err := json.Unmarshal([]byte(body), &s); err != nil || time.Now().After(deadline) {
			c.t.Fatalf("the state is %.300s (%v)", body, err)
		}
		if ready(s) {
			return s
		}
	}
}

func ended(s state) bool { return !s.Running }

func TestEveryRouteIsGuarded(t *testing.T) {
	c, site := serve(t), sitetest.Serve(t, nil)
	if !strings.HasPrefix(c.URL(), "http://127.0.0.1:") {
		t.Errorf("listening at %s", c.URL())
	}
	for _, route := range []string{"GET /", "GET /state", "POST /go", "POST /stop", "GET /report.html", "GET /crawl.ndjson"} {
		for name, change := range map[string]func(*http.Request){
			"no token":     func(r *http.Request) { r.URL.RawQuery = "" },
			"wrong token":  func(r *http.Request) { r.URL.RawQuery += "A" },
			"foreign host": func(r *http.Request) { r.Host = "localhost.a.test:" + r.URL.Port() },
			"other origin": func(r *http.Request) { r.Header.Set("Origin", site.URL) },
			"null origin":  func(r *http.Request) { r.Header.Set("Origin", "null") },
		} {
			if status, _ := c.send(route, url.Values{"url": {site.URL}}, change); status != http.StatusForbidden {
				t.Errorf("%s with %s: status %d", route, name, status)
			}
		}
	}
	if s := c.await(ended); s.ID != "" {
		t.Errorf("a refused request started %+v", s)
	}
	status, _ := c.send("GET /", nil, func(r *http.Request) {
		r.Host = "localhost:9000"
		r.Header.Set("Origin", "http://localhost:9000")
	})
	if status != http.StatusOK {
		t.Errorf("through a tunnel: status %d", status)
	}
}

func TestOnlyURLsAreCrawled(t *testing.T) {
	c, dir := serve(t), t.TempDir()
	for _, seed := range []string{dir, "file://" + dir, ".", "", "javascript:1"} {
		if status, body := c.crawl(seed); status != http.StatusBadRequest || !strings.Contains(body, "invalid URL") {
			t.Errorf("%q: %d %s", seed, status, body)
		}
	}
}

func TestAPageThatIsCutShortSaysSo(t *testing.T) {
	c := serve(t)
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML(`<a href="/x"></a>` + strings.Repeat(" ", maxBody))})
	c.send("POST /go", url.Values{"url": {site.URL}}, nil)
	if s := c.await(ended); !strings.Contains(s.Error, site.URL) {
		t.Errorf("the state is %+v", s)
	}
}

func TestAPageWithoutLinksSaysWhy(t *testing.T) {
	c := serve(t)
	site := sitetest.Serve(t, sitetest.Routes{
		"/a.pdf":   sitetest.Reply(http.StatusOK, "application/pdf", "%PDF-1.4"),
		"/map.xml": sitetest.Reply(http.StatusOK, "application/xml", "<urlset><url><loc>{origin}/plain</loc></url></urlset>"),
		"/app":     sitetest.HTML(`<a href="#top"></a><div id=root></div><SCRIPT src="app.js"></SCRIPT>`),
		"/plain":   sitetest.HTML("Hello"),
		"/linked":  sitetest.Links("/plain"),
	})
	for path, want := range map[string]string{
		"/a.pdf":   "Found 0 links. This is application/pdf, not a web page. Links are read from HTML, sitemaps and feeds.",
		"/map.xml": "Found 1 link. This is a sitemap or a feed: its entries stand for links.",
		"/app":     `Found 1 link. The page's HTML has no links to other pages, but it has scripts, which may make them. Tick "run scripts" to see those.`,
		"/plain":   "Found 0 links. The page has no links to other pages.",
		"/linked":  "Found 1 link. ",
	} {
		c.send("POST /go", url.Values{"url": {site.URL + path}}, nil)
		if s := c.await(ended); s.Status+" "+s.Note != want {
			t.Errorf("%s: %s %s", path, s.Status, s.Note)
		}
	}
}

func TestOnlyTheLastCrawlsAreKept(t *testing.T) {
	c, site := serve(t), sitetest.Serve(t, sitetest.Routes{"*": sitetest.HTML("")})
	var ids []string
	for i := range maxJobs + 1 {
		_, id := c.crawl(fmt.Sprint(site.URL, "/", i))
		ids = append(ids, id)
		c.await(ended)
	}
	for i, want := range []string{notKept, site.URL + `/1"`} {
		_, body := c.send("GET /crawl.ndjson", nil, func(r *http.Request) { r.URL.RawQuery += "&crawl=" + ids[i] })
		if !strings.Contains(body, want) {
			t.Errorf("crawl %d: %s", i, body)
		}
	}
}

func TestALargeCrawlIsKeptInAFile(t *testing.T) {
	const pages = maxRows + 200
	c, site := serve(t), sitetest.Serve(t, sitetest.Routes{"*": sitetest.Tree(pages)})
	c.crawl(strings.Replace(site.URL, "//", "//me:secret@", 1))
	s := c.await(ended)
	if s.Found != pages || len(s.Rows) != maxRows || s.Status != "Crawled 1,200 pages: complete." || s.URL != site.URL+"/" {
		t.Errorf("%d found, %d rows, %q of %s", s.Found, len(s.Rows), s.Status, s.URL)
	}
	for has, want := range map[int]int{-1: maxRows, 100: maxRows, pages - 3: 3, pages + 1: 0} {
		if got := c.find("").snapshot(has).Rows; fmt.Sprint(got) != fmt.Sprint(s.Rows[maxRows-want:]) {
			t.Errorf("after %d rows: got %d more, want the last %d", has, len(got), want)
		}
	}
	if _, body := c.send("GET /crawl.ndjson", nil, nil); strings.Count(body, "\n") != pages {
		t.Errorf("the download has %d lines", strings.Count(body, "\n"))
	}
}

func TestStopAndEndDoNotWaitForASlowPage(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	c := serve(t)
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Links("/slow"), "/slow": sitetest.Slow(time.Hour, nil)})
	c.crawl(site.URL)
	c.await(func(state) bool { return len(site.Times("/slow")) == 1 })
	if status, _ := c.crawl(site.URL); status != http.StatusConflict {
		t.Errorf("a second crawl at once: status %d", status)
	}
	c.send("POST /stop", nil, nil)
	if s := c.await(ended); s.Status != "Crawled 1 page: stopped, with 1 URL left." || s.Error != "" || !s.HasReport {
		t.Errorf("after Stop: %+v", s)
	}

	c.crawl(site.URL)
	c.await(func(state) bool { return len(site.Times("/slow")) == 2 })
	c.end()
	if left, _ := os.ReadDir(temp); len(left) > 0 || !c.find("").finished() {
		t.Errorf("the crawl is still running, or has left %v", left)
	}
}
