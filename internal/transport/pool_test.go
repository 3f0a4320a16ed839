package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestOpenConnectionsAreBounded(t *testing.T) {
	const workers, hostsEach = 4, 25
	for _, protocol := range []string{"http", "h2"} {
		s := serve(t, protocol, echoTarget)
		scheme, addr, _ := strings.Cut(s.URL, "://")
		n, dials := &pipeNet{}, atomic.Int32{}
		c := newClient(t, Options{Concurrency: workers, TLS: &tls.Config{InsecureSkipVerify: true},
			Dial: func(context.Context, string, string) (net.Conn, error) {
				dials.Add(1)
				conn, err := net.Dial("tcp", addr)
				return n.count(conn), err
			}})
		var wg sync.WaitGroup
		for w := range workers {
			wg.Go(func() {
				for i := range 3 * hostsEach {
					u := fmt.Sprintf("%s://h%d-%d.localhost/", scheme, w, i/3)
					if r := exchange(t.Context(), c, Request{URL: u, Reach: urlx.Private}); r.err != nil {
						t.Error(r.err)
					}
				}
			})
		}
		wg.Wait()
		c.Close()
		n.mu.Lock()
		if n.maxOpen > c.pool.maxIdle+workers || n.open != 0 || dials.Load() != workers*hostsEach {
			t.Errorf("%s: %d dials, at most %d open, %d left", protocol, dials.Load(), n.maxOpen, n.open)
		}
		n.mu.Unlock()
	}
}

func TestServersThatEndConnections(t *testing.T) {
	for _, protocol := range protocols {
		var count atomic.Int32
		s := serve(t, protocol, func(w http.ResponseWriter, r *http.Request) {
			if count.Add(1)%40 == 0 {
				w.Header().Set("Connection", "close") // GOAWAY in HTTP/2
			}
			echoTarget(w, r)
		})
		c := newClient(t, Options{TLS: trusting(t)})
		var wg sync.WaitGroup
		for w := range 8 {
			wg.Go(func() {
				for i := range 50 {
					target := fmt.Sprintf("/%d/%d", w, i)
					if r := exchange(t.Context(), c, Request{URL: s.URL + target, Reach: urlx.Private}); r.body != target {
						t.Errorf("%s %s: got %q, %v", protocol, target, r.body, r.err)
					}
				}
			})
		}
		wg.Wait()
	}
}

func TestFewStreamsAConnection(t *testing.T) {
	const requests = 6
	var arrived sync.WaitGroup
	arrived.Add(requests)
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/together" {
			arrived.Done()
			arrived.Wait()
		}
	}))
	s.EnableHTTP2, s.Config.HTTP2 = true, &http.HTTP2Config{MaxConcurrentStreams: 2}
	s.StartTLS()
	t.Cleanup(s.Close)
	c := newClient(t, Options{TLS: trusting(t)})
	get(t, c, s.URL+"/")
	var wg sync.WaitGroup
	for range requests {
		wg.Go(func() {
			if r := exchange(t.Context(), c, Request{URL: s.URL + "/together", Reach: urlx.Private}); r.err != nil {
				t.Error(r.err)
			}
		})
	}
	wg.Wait()
}

func TestOnlyAStaleConnectionIsTriedAgain(t *testing.T) {
	var requests atomic.Int32
	addr := listen(t, func(c net.Conn) { // answers one request, and drops the next
		in := bufio.NewReader(c)
		for i := range 2 {
			req, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			if requests.Add(1); i == 1 || req.URL.Path == "/drop" {
				return
			}
			_, _ = io.WriteString(c, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
		}
	})
	c := newClient(t, Options{})
	for _, step := range []struct {
		method, path, kind string
		sent               int32
	}{
		{"GET", "/drop", "reset", 1}, {"GET", "/", "", 1}, {"GET", "/", "", 2}, {"POST", "/", "reset", 1},
		{"GET", "/", "", 1}, {"GET", "/drop", "reset", 2},
	} {
		r := exchange(t.Context(), c, Request{Method: step.method, URL: "http://" + addr + step.path, Reach: urlx.Private})
		if sent := requests.Swap(0); r.kind() != step.kind || sent != step.sent {
			t.Errorf("%+v: sent %d times, error %v", step, sent, r.err)
		}
	}
}

func TestAbandonedBodyIsNeverWhole(t *testing.T) {
	for _, protocol := range protocols {
		s := serve(t, protocol, func(w http.ResponseWriter, r *http.Request) {
			echoTarget(w, r)
			if r.URL.Path == "/endless" {
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}
		})
		c := newClient(t, Options{TLS: trusting(t)})
		for _, end := range []string{"body", "context", "client"} {
			get(t, c, s.URL+"/")
			ctx, cancel := context.WithCancel(t.Context())
			resp, _, err := c.Do(ctx, Request{URL: s.URL + "/endless", Reach: urlx.Private})
			if err != nil {
				t.Fatal(err)
			}
			map[string]func(){"body": func() { _ = resp.Body.Close() }, "context": cancel, "client": c.Close}[end]()
			if _, err := io.ReadAll(resp.Body); err == nil {
				t.Errorf("%s: the body was whole after the end of its %s", protocol, end)
			}
			_ = resp.Body.Close()
			cancel()
		}
		if r := exchange(t.Context(), c, Request{URL: s.URL + "/", Reach: urlx.Private}); r.err == nil {
			t.Errorf("%s: a closed client made a request", protocol)
		}
	}
}

func TestLongIdleConnectionIsReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &pipeNet{}
		c := newClient(t, n.options())
		for _, pause := range []time.Duration{0, maxIdleTime / 2, 2 * maxIdleTime} {
			time.Sleep(pause)
			get(t, c, "http://203.0.113.1/")
		}
		if len(n.dials) != 2 {
			t.Errorf("dialled %v", n.dials)
		}
	})
}
