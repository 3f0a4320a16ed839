package pipecrawl_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/bound"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
)

// raw answers with bytes as they are, and hangs up.
func raw(response string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, response)
			_ = conn.Close()
		}
	}
}

var cut = raw("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 999\r\n\r\n<a href=/before></a>")

// endless sends a piece again and again, with a pause, until the client has had enough.
func endless(contentType, piece string, pause time.Duration, sent *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for stop := time.Now().Add(time.Minute); time.Now().Before(stop) && sent.Load() < 1<<30; time.Sleep(pause) {
			n, err := io.WriteString(w, piece)
			if sent.Add(int64(n)); err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
	}
}

func TestBodies(t *testing.T) {
	const page = "<a href=/in></a>"
	once := pipecrawl.Config{Retries: new(0)}
	scenarios := map[string]scenario{
		"cut":             {config: once, routes: Routes{"/": cut}, outcomes: map[string]string{"/": "body", "/before": "OK"}},
		"cut, then whole": {routes: Routes{"/": InTurn(cut, HTML(page))}, fetched: "/ / /in", outcomes: map[string]string{"/": "OK"}},
		"cut chunks":      {config: once, routes: Routes{"/": raw("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n<p>\r\n")}, outcomes: map[string]string{"/": "body"}},
		"unknown coding":  {routes: Routes{"/": HTML(page, "Content-Encoding", "compress")}, fetched: "/", outcomes: map[string]string{"/": "body"}},
		"not HTTP":        {config: once, routes: Routes{"/": raw("SSH-2.0\r\n\r\n")}, outcomes: map[string]string{"/": "protocol"}},
		"no answer":       {config: once, routes: Routes{"/": raw("")}, outcomes: map[string]string{"/": "reset"}},
		"a large header":  {routes: Routes{"/": HTML(page, "X-Big", strings.Repeat("x", 100_000))}, fetched: "/ /in"},
		"a huge header":   {routes: Routes{"/": HTML(page, "X-Big", strings.Repeat("x", 2<<20))}, outcomes: map[string]string{"/": "too_large"}},
		"exactly the limit": {
			config: pipecrawl.Config{MaxBody: int64(len(page))}, routes: Routes{"/": HTML(page), "/in": HTML(page + " ")},
			outcomes: map[string]string{"/": "OK", "/in": "too_large"},
		},
		"endless": {
			config: pipecrawl.Config{MaxBody: 3 << 20}, routes: Routes{"/": endless("text/html", page+strings.Repeat(" ", 50_000), 0, new(atomic.Int64))},
			fetched: "/ /in", outcomes: map[string]string{"/": "too_large"},
		},
		"a bomb": {
			config: pipecrawl.Config{MaxBody: 1 << 16}, routes: Routes{"/": HTML(gzipped(page+strings.Repeat(" ", 1<<22)), "Content-Encoding", "gzip")},
			fetched: "/ /in", outcomes: map[string]string{"/": "too_large"},
		},
		"trickling": {
			config: pipecrawl.Config{Retries: new(0), Timeout: time.Second}, routes: Routes{"/": endless("text/html", " ", 20*time.Millisecond, new(atomic.Int64))},
			outcomes: map[string]string{"/": "timeout"},
		},
		"a long URL": {
			routes: Routes{"/": Links("/"+strings.Repeat("x", bound.URLLength), "data:,"+strings.Repeat("x", bound.URLLength), "/in")}, fetched: "/ /in",
			check: func(t *testing.T, r result, _ string) {
				equal(t, "skips", r.stats.Skips, map[stage.Reason]int{"too_long": 1})
			},
		},
	}
	for coding, writer := range map[string]func(io.Writer) io.WriteCloser{
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd":    func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z },
	} {
		var packed bytes.Buffer
		w := writer(&packed)
		_, _ = io.WriteString(w, page)
		_ = w.Close()
		scenarios[coding] = scenario{
			routes:  Routes{"/": HTML(packed.String(), "Content-Encoding", coding), "/in": HTML(packed.String()[:packed.Len()-2], "Content-Encoding", coding)},
			fetched: "/ /in", outcomes: map[string]string{"/": "OK", "/in": "body"},
		}
	}
	play(t, scenarios)
}

func TestUnneededBodiesAreNotDownloaded(t *testing.T) {
	var sent atomic.Int64
	film := endless("application/octet-stream", strings.Repeat("x", 1<<16), 0, &sent)
	site := Serve(t, Routes{"/": Links("/film", "/events"), "/film": film, "/seed": film, "/events": endless("text/event-stream", ".", 10*time.Millisecond, &sent)})
	r := crawl(t, pipecrawl.Config{Seeds: []string{site.URL, site.URL + "/seed"}})
	equal(t, "outcomes", r.stats.Pages, map[string]int{"200": 4})
	if sent.Load() > 24<<20 { // what the sockets' buffers take
		t.Errorf("the server could send %d bytes", sent.Load())
	}

	site = Serve(t, Routes{"/": Links("/file"), "/file": Reply(200, "application/pdf", strings.Repeat("x", 1<<20))})
	var size int
	crawl(t, pipecrawl.Config{Seeds: []string{site.URL}, Download: func(p *stage.Page) bool { return p.ContentType == "application/pdf" }},
		after("fetch", func(p *stage.Page) error { size = max(size, len(p.Body())); return nil }))
	equal(t, "the body that was asked for", size, 1<<20)
}

// More large bodies than their budget holds still all get through.
func TestLargeBodiesTakeTurns(t *testing.T) {
	var refs []string
	for i := range 12 {
		refs = append(refs, fmt.Sprint("/", i))
	}
	site := Serve(t, Routes{"/": Links(refs...), "*": HTML(gzipped(strings.Repeat(" ", 1<<20)+"<title>end</title>"), "Content-Encoding", "gzip")})
	r := crawl(t, pipecrawl.Config{Seeds: []string{site.URL}, PerHost: 12, MaxBody: 100 << 20})
	for _, ref := range refs {
		equal(t, ref, r.pages[site.URL+ref].Title, "end")
	}
}

func TestUnreachableHostsAreAccountedFor(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	dead := "http://" + listener.Addr().String()
	_ = listener.Close()
	live := Serve(t, Routes{"/": Links()})
	r := crawl(t, pipecrawl.Config{Seeds: []string{dead + "/a", dead + "/b", live.URL}, Retries: new(0)})
	equal(t, "outcomes", r.stats.Pages, map[string]int{"connect": 2, "200": 1})
	equal(t, "error", r.err, nil)
}

// A server that fails in every way, at random, costs time and nothing else.
func TestFaultsLoseNothing(t *testing.T) {
	const pages = 150
	clean := Serve(t, Routes{"*": Tree(pages)})
	want := crawl(t, pipecrawl.Config{Seeds: []string{clean.URL}}).urls(clean.URL)
	equal(t, "pages of the clean run", len(want), pages)

	faults := []http.HandlerFunc{raw(""), cut, Slow(time.Minute, nil), Status(429), Status(500), Status(502), Status(503, "Retry-After", "0")}
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, routes := rand.New(rand.NewPCG(seed, 0)), Routes{}
			var injected atomic.Int64
			for _, target := range append([]string{"/robots.txt"}, want...) {
				var turns []http.HandlerFunc
				for len(turns) < pipecrawl.DefaultRetries && random.IntN(5) == 0 {
					fault := faults[random.IntN(len(faults))]
					turns = append(turns, func(w http.ResponseWriter, r *http.Request) { injected.Add(1); fault(w, r) })
				}
				routes[target] = InTurn(append(turns, Tree(pages))...)
			}
			site := Serve(t, routes)
			r := crawl(t, pipecrawl.Config{Seeds: []string{site.URL}, Timeout: time.Second, PerHost: 8})
			equal(t, "URLs", r.urls(site.URL), want)
			equal(t, "outcomes", r.stats.Pages, map[string]int{"200": pages})
			equal(t, "there were faults", injected.Load() > 15, true)
		})
	}
}

func TestHTTP2(t *testing.T) {
	var protocols sync.Map
	site := ServeTLS(t, Routes{"*": func(w http.ResponseWriter, r *http.Request) { protocols.Store(r.Proto, true); Tree(40)(w, r) }})
	equal(t, "an unknown certificate", crawl(t, pipecrawl.Config{Seeds: []string{site.URL}}).outcome(site.URL+"/"), "tls")

	r := crawl(t, pipecrawl.Config{Seeds: []string{site.URL}, TLS: site.Client().Transport.(*http.Transport).TLSClientConfig})
	equal(t, "outcomes", r.stats.Pages, map[string]int{"200": 40})
	_, http1 := protocols.Load("HTTP/1.1")
	equal(t, "HTTP/1.1 was used", http1, false)
}
