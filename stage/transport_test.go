package stage_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func gzipOf(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

// fetchedBy returns a page that has passed fetch, and that stage's error.
func fetchedBy(t *testing.T, fetch *stage.Fetch, url string) (*stage.Page, error) {
	t.Helper()
	t.Cleanup(func() { _ = fetch.Close() })
	p, err := stage.NewPage(url)
	if err != nil {
		t.Fatal(err)
	}
	return p, fetch.Process(t.Context(), p)
}

func TestPageTransport(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/zipped": sitetest.HTML(gzipOf("plain"), "Content-Encoding", "gzip"),
		"*": func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprintf(w, "%s %d %s %s", r.Method, r.ContentLength, body, r.Header.Get("X-Key"))
		},
	})
	other := sitetest.Serve(t, sitetest.Routes{
		"*": func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprintf(w, "key %q", r.Header.Get("X-Key")) },
	})
	fetch := &stage.Fetch{Client: transport.New(transport.Options{UserAgent: "test", Header: http.Header{"X-Key": {"secret"}}})}
	fetch.Client.Trust(site.URL+"/", "user", "password")
	p, err := fetchedBy(t, fetch, site.URL)
	if err != nil {
		t.Fatal(err)
	}
	ask := func(through http.RoundTripper, method, url, body, want string) {
		req, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		resp, err := through.RoundTrip(req)
		got := fmt.Append(nil, err)
		if err == nil {
			got, _ = io.ReadAll(resp.Body)
			_ = resp.Body.Close()
			if len(resp.Request.Header) > 0 || resp.Header.Get("Content-Encoding") != "" {
				t.Errorf("%s: the response has %v, and its request %v", url, resp.Header, resp.Request.Header)
			}
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}

	public := &stage.Page{}
	ask(public.Transport(), "GET", site.URL, "", "has not passed the fetch stage")
	*public = *p
	public.Zone = urlx.Public
	ask(public.Transport(), "GET", other.URL, "", "private address")
	if len(other.Log()) > 0 {
		t.Errorf("a public page has reached loopback: %v", other.Log())
	}

	own := p.Transport()
	ask(own, "POST", site.URL+"/echo", "abc", "POST 3 abc secret")
	ask(own, "GET", site.URL+"/zipped", "", "plain")
	ask(own, "GET", other.URL, "", `key ""`)
	if h := p.PublicRequestHeader(); h.Get("User-Agent") != "test" || h.Get("X-Key")+h.Get("Authorization") != "" {
		t.Errorf("the public header is %v", h)
	}
}

func TestKeepWire(t *testing.T) {
	const limit = 200_000
	long, bomb := strings.Repeat("x", limit), gzipOf(strings.Repeat("x", 2*limit))
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		wire    string
		cut     stage.Kind
		fails   bool
	}{
		"empty":             {sitetest.Status(204), "", "", false},
		"unneeded":          {sitetest.Reply(500, "image/png", long), long, "", false},
		"compressed":        {sitetest.HTML(gzipOf("a"), "Content-Encoding", "gzip"), gzipOf("a"), "", false},
		"padded":            {sitetest.HTML(gzipOf("a")+long[:50_000], "Content-Encoding", "gzip"), gzipOf("a") + long[:50_000], "", false},
		"corrupt":           {sitetest.HTML(long, "Content-Encoding", "gzip"), long, "", true},
		"unknown coding":    {sitetest.HTML(long, "Content-Encoding", "new"), long, "", true},
		"large inside":      {sitetest.HTML(bomb, "Content-Encoding", "gzip"), bomb, "", true},
		"large":             {sitetest.HTML(long + long), long, stage.KindTooLarge, true},
		"large and corrupt": {sitetest.HTML(long+long, "Content-Encoding", "gzip"), long, stage.KindTooLarge, true},
		"short":             {sitetest.HTML("abc", "Content-Length", "9"), "abc", stage.KindBody, true},
		"short redirect":    {sitetest.Reply(302, "text/html", "abc", "Content-Length", "9", "Location", "/b"), "abc", stage.KindBody, false},
	} {
		site := sitetest.Serve(t, sitetest.Routes{"/": c.handler})
		p, err := fetchedBy(t, &stage.Fetch{KeepWire: true, MaxBody: limit}, site.URL)
		if p.Wire == nil || string(p.Wire) != c.wire || p.WireCut != c.cut || (err != nil) != c.fails {
			t.Errorf("%s: %d bytes (want %d), cut by %q (want %q), error %v", name, len(p.Wire), len(c.wire), p.WireCut, c.cut, err)
		}
	}
}
