package render

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestRequests(t *testing.T) {
	t.Parallel()
	s := start(t, Options{Wait: 30 * time.Second})

	t.Run("of pages, frames and workers are the crawl's", func(t *testing.T) {
		other := sitetest.Serve(t, sitetest.Routes{
			"/frame": sitetest.HTML(`<script>fetch('/framed').then(() => parent.postMessage('/frame', '*'))</script>`),
			"/cors":  sitetest.Reply(200, "text/plain", "/cors", "Access-Control-Allow-Origin", "*", "Access-Control-Allow-Headers", "*"),
		})
		foreign := strings.Replace(other.URL, "127.0.0.1", "localhost", 1) // another site, so another process
		site := sitetest.Serve(t, sitetest.Routes{
			"/robots.txt": sitetest.Text("User-agent: *\nDisallow: /forbidden"),
			"/": sitetest.HTML(addLink+`<script src=/forbidden.js></script><script src=/100%></script><iframe src=`+foreign+`/frame></iframe>
				<img src=/a.png><video src=/a.mp4 autoplay></video><link rel=prefetch href=/prefetch>
				<style>@font-face {font-family: f; src: url(/a.woff)} body {font-family: f; background: url(/b.png)}</style>text<script>
				navigator.sendBeacon('/beacon'); new EventSource('/events');
				onmessage = new Worker('/worker.js').onmessage = new SharedWorker('/shared.js').port.onmessage = e => add(e.data);
				fetch('/echo', {method: 'POST', body: new URLSearchParams({a: 'é'})}).then(r => r.text()).then(add);
				fetch('`+foreign+`/cors', {headers: {'X-Own': '1'}}).then(r => r.text()).then(add)</script>`, "Set-Cookie", "id=7; HttpOnly"),
			"/100%":      script(""), // net/http answers this one with a 400, unlogged
			"/worker.js": script(`fetch('/old').then(r => r.text()).then(postMessage)`),
			"/shared.js": script(`onconnect = e => e.ports[0].postMessage('/shared')`),
			"/old":       sitetest.Redirect(302, "/new"),
			"/new":       sitetest.Text("/worker"),
			"/echo": func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				_, _ = fmt.Fprintf(w, "/%s-%d-%s", r.Method, r.ContentLength, body)
			},
		})
		cfg := seeds(site, "/")
		cfg.UserAgent, cfg.Header = "testbot/1", http.Header{"X-Token": {"secret"}}
		p := crawl(t, s.until(t, "a:nth-of-type(5)"), cfg)[0]

		wantLinks(t, p, "/frame", "/frame", "/cors", "/worker", "/shared", "/POST-8-a=%C3%A9")
		same(t, "notes", p.Failed, map[string]string{"request": site.URL + "/forbidden.js: robots.txt forbids it: line 2: Disallow: /forbidden"})
		same(t, "requests", site.Fetched(), []string{"/", "/echo", "/new", "/old", "/shared.js", "/worker.js"})
		same(t, "foreign requests", slices.Compact(other.Fetched()), []string{"/cors", "/frame", "/framed"})
		for _, r := range site.Log()[2:] {
			same(t, r.Target, []string{r.Header.Get("User-Agent"), r.Header.Get("X-Token"), r.Header.Get("Cookie")}, []string{"testbot/1", "secret", "id=7"})
		}
		for _, r := range other.Log() {
			same(t, r.Target, []string{r.Header.Get("User-Agent"), r.Header.Get("X-Token"), r.Header.Get("Cookie")}, []string{"testbot/1", "", ""})
		}
	})

	t.Run("are few at once, and shared files are asked for once", func(t *testing.T) {
		site := sitetest.Serve(t, sitetest.Routes{
			"/1":        sitetest.HTML(addLink + `<script src=/app.js></script><script src=/fresh.js></script>`),
			"/app.js":   script(`Promise.all([1, 2, 3, 4, 5].map(n => fetch('/data?' + n))).then(() => add('/done'))`),
			"/fresh.js": script("", "Cache-Control", "no-store"),
			"*":         sitetest.Slow(30*time.Millisecond, sitetest.Text("")),
		})
		polite, cfg := s.until(t, "a"), seeds(site, "/1")
		cfg.PerHost = 2
		for range 2 {
			wantLinks(t, crawl(t, polite, cfg)[0], "/done")
		}
		same(t, "requests for app.js, fresh.js and data", []int{len(site.Times("/app.js")), len(site.Times("/fresh.js")), len(site.Times("/data?1"))}, []int{1, 2, 2})
		if site.Peak() > 2 {
			t.Errorf("%d requests at once", site.Peak())
		}
	})

	t.Run("keep the Crawl-delay, and have time for that", func(t *testing.T) {
		const delay = time.Second
		var last atomic.Int64
		site := sitetest.Serve(t, sitetest.Routes{
			"/":           running(`fetch('/first').then(() => Promise.all([1, 2, 3].map(n => fetch('/data?' + n)))).then(() => add('/done'))`),
			"/first":      sitetest.Text(""),
			"/robots.txt": sitetest.Text("User-agent: *\nCrawl-delay: 1"),
			"*":           func(http.ResponseWriter, *http.Request) { last.Store(time.Now().UnixNano()) },
		})
		paced := s.with(t, func(o *Options) { o.WaitFor, o.Wait = "a", 2*delay })
		wantLinks(t, crawl(t, paced, seeds(site, "/"))[0], "/done")
		// The three start after the first has been answered, however late that is.
		if took := time.Unix(0, last.Load()).Sub(site.Times("/first")[0]); took < 2*delay {
			t.Errorf("three requests came within %v", took)
		}
	})

	t.Run("have no other way out", func(t *testing.T) {
		tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer tcp.Close() //nolint:errcheck // only read from
		udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer udp.Close() //nolint:errcheck // only read from
		local := filepath.Join(t.TempDir(), "local.js")
		if err := os.WriteFile(local, []byte("add('/file')"), 0o600); err != nil {
			t.Fatal(err)
		}
		// A folder's pages may not lead to loopback.
		markup := strings.NewReplacer("{tcp}", tcp.Addr().String(), "{udp}", udp.LocalAddr().String(), "{file}", filepath.ToSlash(local)).Replace(addLink + `
			<link rel=preconnect href=http://{tcp}><link rel=prefetch href=http://{tcp}/><iframe src=http://{tcp}/></iframe>
			<script type=speculationrules>{"prefetch": [{"urls": ["http://{tcp}/"]}], "prerender": [{"urls": ["http://{tcp}/"]}]}</script>
			<script src=http://{tcp}/a.js></script><script src=file://{file}></script><script src=app.js></script><script>
			const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:{udp}'}, {urls: 'turn:{tcp}?transport=tcp', username: 'u', credential: 'c'}]});
			peer.createDataChannel('x'); peer.setLocalDescription();
			Promise.allSettled([
				fetch('http://{tcp}/'),
				new Promise(end => new WebSocket('ws://{tcp}/').onclose = end),
				new WebTransport('https://{udp}/').ready,
				navigator.serviceWorker.register('service.js').then(() => navigator.serviceWorker.ready),
				new Promise(end => setTimeout(end, 500)),
			]).then(() => add('/done'))</script>`)
		p := crawl(t, s.until(t, "a[href='/done']"), pipecrawl.Config{
			Seeds: []string{"http://site.localhost/"},
			Folders: map[string]fs.FS{"http://site.localhost/": fstest.MapFS{
				"index.html": {Data: []byte(markup)},
				"app.js":     {Data: []byte("add('/folder')")},
				"service.js": {Data: fmt.Appendf(nil, "oninstall = e => e.waitUntil(fetch('http://%s/').catch(() => {}))", tcp.Addr())},
			}},
		})[0]
		wantLinks(t, p, "/", "/folder", "/done")
		contains(t, p.Failed["request"], "private")

		_ = tcp.SetDeadline(time.Now().Add(50 * time.Millisecond))
		if _, err := tcp.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the browser has connected (%v)", err)
		}
		_ = udp.SetDeadline(time.Now().Add(50 * time.Millisecond))
		if _, err := udp.Read(make([]byte, 2000)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the browser has sent a datagram (%v)", err)
		}
	})
}

func TestCacheIsBounded(t *testing.T) {
	c := newCache(250)
	for _, url := range []string{"a", "b", "b", "c"} {
		c.add(cacheKey{url: url}, &response{header: http.Header{"Set-Cookie": {"a=b"}}, body: make([]byte, 99)})
	}
	_, old := c.get(cacheKey{url: "a"})
	kept, _ := c.get(cacheKey{url: "b"})
	same(t, "the oldest is kept", old, false)
	same(t, "header", kept.header, http.Header{})
	same(t, "size", c.size, 200)
}
