package pipecrawl_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipecrawl/pipecrawl"
)

// A farm is a network that connects to nothing. Names that begin with "inside"
// have a private address, and all others one public address.
type farm struct {
	takes time.Duration // to answer
	page  string

	mu           sync.Mutex
	active, peak int
	dials        []string
}

func (f *farm) config(seeds ...string) pipecrawl.Config {
	return pipecrawl.Config{Seeds: seeds, Scope: "any", IgnoreRobots: true, Retries: new(0), Dial: f.dial,
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			if strings.HasPrefix(host, "inside") {
				return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
		},
	}
}

func (f *farm) dial(_ context.Context, _, addr string) (net.Conn, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dials = append(f.dials, addr)
	ours, theirs := net.Pipe()
	go func() {
		if _, err := http.ReadRequest(bufio.NewReader(theirs)); err == nil {
			f.count(1)
			time.Sleep(f.takes)
			f.count(-1)
			_, _ = io.WriteString(theirs, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n"+f.page)
		}
		_ = theirs.Close()
	}()
	return ours, nil
}

func (f *farm) count(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.active += n
	f.peak = max(f.peak, f.active)
}

func TestOneAddressWithManyNames(t *testing.T) {
	for perHost, want := range map[int]int{0: 16, 20: 20} {
		synctest.Test(t, func(t *testing.T) {
			f := &farm{takes: 20 * time.Second} // so the last wait for longer than the timeout
			cfg := f.config(numbered("http://u%d.a.test/", 60)...)
			cfg.PerHost = perHost
			r := crawl(t, cfg)
			equal(t, "requests at once", f.peak, want)
			equal(t, "pages", r.stats.Pages, map[string]int{"200": 60})
		})
	}
}

func TestTheCrawlsOfAProcessShareAnAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &farm{takes: time.Second}
		var crawls sync.WaitGroup
		for _, seed := range []string{"http://u%d.a.test/", "http://u%d.b.test/"} {
			crawls.Go(func() {
				equal(t, "pages", crawl(t, f.config(numbered(seed, 30)...)).stats.Pages, map[string]int{"200": 30})
			})
		}
		crawls.Wait()
		equal(t, "requests at once", f.peak, 16)
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAWrappedTransportKeepsTheGuard(t *testing.T) {
	f := &farm{page: `<a href=http://inside.test/></a><a href=/diverted></a><a href=/cached></a>`}
	cfg := f.config("http://a.test/")
	cfg.WrapTransport = func(inner http.RoundTripper) http.RoundTripper {
		return transportFunc(func(req *http.Request) (*http.Response, error) {
			switch req.URL.Path {
			case "/cached":
				return &http.Response{StatusCode: http.StatusNoContent}, nil
			case "/diverted":
				req = req.Clone(req.Context())
				req.URL.Host = "inside.test"
			}
			return inner.RoundTrip(req)
		})
	}
	r := crawl(t, cfg)
	for url, want := range map[string]string{
		"http://a.test/": "OK", "http://a.test/cached": "No Content", "http://inside.test/": "skip private", "http://a.test/diverted": "skip private",
	} {
		equal(t, url, r.outcome(url), want)
	}
	equal(t, "dials", f.dials, []string{"93.184.216.34:80"})

	// A private page may still lead to private addresses.
	cfg.Seeds = []string{"http://inside2.test/"}
	equal(t, "from inside", crawl(t, cfg).outcome("http://inside.test/"), "OK")
}
