package pipecrawl_test

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// durable makes a store pass for one that outlives the process.
type durable struct{ frontier.Store }

func (d durable) Load(ctx context.Context) (frontier.Saved, error) {
	saved, err := d.Store.Load(ctx)
	saved.Durable = true
	return saved, err
}

func TestResumingInACookieChain(t *testing.T) {
	routes := Routes{
		"/login": Redirect(302, "/consent"), "/consent": Redirect(302, "/", "Set-Cookie", "seen=1"), "/inside": Links(),
		"/": func(w http.ResponseWriter, r *http.Request) {
			if len(r.Cookies()) == 0 {
				Redirect(302, "/login")(w, r)
			} else {
				Links("/inside")(w, r)
			}
		},
	}
	// The slow one decides in which order the next run gets the chain's answers.
	for _, slow := range []string{"/", "/login", "/consent"} {
		for name, stop := range map[string]int{"first": 0, "second": 1, "third": 2} {
			onFakeClock(t, "stopped at the "+name+" request, slow "+slow, func(t *testing.T) {
				w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
					if time.Sleep(time.Second); r.URL.Path == slow {
						time.Sleep(time.Second / 10)
					}
					routes[r.URL.Path](w, r)
				}))
				cfg := pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w, Store: durable{frontier.NewMemory()}}
				first := crawl(t, cfg, func(p *pipecrawl.Pipeline) error {
					time.AfterFunc(time.Duration(stop)*time.Second+time.Second/2, p.Stop)
					return nil
				})
				equal(t, "records of the first run", first.urls(""), nil)
				equal(t, "its error", first.err, nil)
				r := crawl(t, cfg)
				equal(t, "pages", r.urls("http://a.test"), []string{"/", "/consent", "/inside", "/login"})
				equal(t, "seed", r.outcome("http://a.test/"), "OK")
			})
		}
	}
	onFakeClock(t, "a budget records many redirects", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) { Redirect(302, r.URL.Path+"/new")(w, r) }))
		r := crawl(t, pipecrawl.Config{Seeds: numbered("a.test/%d", 40), Transport: w, Store: durable{frontier.NewMemory()}, MaxPages: 30})
		equal(t, "pages", len(r.pages), 30)
	})
}

func TestResumingAsksAgainForAnUnavailableRobotsTxt(t *testing.T) {
	robots := InTurn(Text("User-agent: *\nDisallow: /2"), Status(503), Text("User-agent: *\nDisallow: /2"))
	w := newWeb(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			robots(w, r)
		} else {
			Tree(4)(w, r)
		}
	})
	cfg := pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w, Store: frontier.NewMemory(), Retries: new(0), MaxPages: 1}
	for _, want := range [][]string{{"/"}, nil, {"/1", "/3"}} {
		equal(t, "pages", crawl(t, cfg).urls("http://a.test"), want)
		cfg.MaxPages = 0
	}
}

// A line is a network that can be down.
type line struct {
	http.RoundTripper
	down atomic.Bool
}

func (l *line) RoundTrip(req *http.Request) (*http.Response, error) {
	if l.down.Load() {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	return l.RoundTripper.RoundTrip(req)
}

func TestResumingAfterAnOutage(t *testing.T) {
	onFakeClock(t, "no page has failed", func(t *testing.T) {
		const size = 2000
		l := &line{RoundTripper: newWeb(withRobots("", Slow(time.Second, Links())))}
		cfg := pipecrawl.Config{Seeds: numbered("a.test/%d", size), Transport: l, Store: durable{frontier.NewMemory()}, MaxPages: size}
		time.AfterFunc(100*time.Second, func() { l.down.Store(true) })
		first := crawl(t, cfg)
		if first.stats.Errors > 0 || first.stats.Unread() != size-len(first.pages) {
			t.Errorf("of %d pages %d have failed, and %d are left", len(first.pages), first.stats.Errors, first.stats.Unread())
		}
		equal(t, "records of a run while it is still down", len(crawl(t, cfg).pages), 0)
		l.down.Store(false)
		last := crawl(t, cfg)
		equal(t, "pages and errors of the last run", []int{len(last.pages), last.stats.Errors}, []int{size - len(first.pages), 0})
	})
}
