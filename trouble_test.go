package pipecrawl_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/since"
)

const (
	shakyPages = 100
	forever    = time.Duration(math.MaxInt64)
)

var loginForm = HTML(`<title>Log in</title><form method=post><input name=user><input type=password name=word></form>`)

func loginRedirect(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/login" {
		loginForm(w, r)
	} else {
		Redirect(302, "/login?next="+r.URL.Path)(w, r)
	}
}

// challenge answers with a page that differs each time, as real ones do.
func challenge(status int, text string, header ...string) http.HandlerFunc {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		Reply(status, "text/html", fmt.Sprintf(text, 0x9f2c41d07a+requests.Add(1)), header...)(w, r)
	}
}

// walls are the ways in which a site keeps a crawl from its pages.
var walls = map[string]http.HandlerFunc{
	"401":                   Status(401),
	"403":                   Status(403),
	"429":                   Status(429),
	"500":                   Status(500),
	"503":                   Status(503),
	"lost connections":      func(http.ResponseWriter, *http.Request) {},
	"silence":               Slow(time.Hour, nil),
	"login redirect":        loginRedirect,
	"login form":            loginForm,
	"challenge with 200":    challenge(200, "<title>Just a moment...</title>Ray %x"),
	"challenge with 403":    challenge(403, "<title>Just a moment...</title>Ray %x", "Cf-Mitigated", "challenge"),
	"challenge with 503":    challenge(503, "<title>Just a moment...</title>Ray %x"),
	"an unknown challenge":  challenge(200, "<title>Check %x</title>Are you human?"),
	"maintenance":           HTML("<title>Back soon</title>We are working on the site."),
	"maintenance with menu": HTML("<title>Back soon</title><a href=/>Home</a>"),
	"redirect to a notice": func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/sorry" {
			HTML("<title>Sorry</title>Come back later.")(w, r)
		} else {
			Redirect(302, "/sorry")(w, r)
		}
	},
}

// A shakySite is a tree of titled pages that can put up a wall.
type shakySite struct {
	*web

	mu      sync.Mutex
	wall    http.HandlerFunc
	open    int // requests that it answers before the wall
	lasts   time.Duration
	began   time.Time
	refused int
}

func newShakySite() *shakySite {
	s := new(shakySite)
	s.web = newWeb(withRobots("", Slow(20*time.Millisecond, func(w http.ResponseWriter, r *http.Request) { s.handler()(w, r) })))
	return s
}

// shut puts up the wall after so many more requests, or takes it down if it is nil.
func (s *shakySite) shut(wall http.HandlerFunc, after int, lasts time.Duration) *shakySite {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wall, s.open, s.lasts, s.began, s.refused = wall, after, lasts, time.Time{}, 0
	return s
}

func (s *shakySite) handler() http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open--; s.open == -1 {
		s.began = time.Now()
	}
	if s.wall == nil || s.open >= 0 || time.Since(s.began) >= s.lasts {
		return Titled(Tree(shakyPages))
	}
	s.refused++
	return s.wall
}

func (s *shakySite) config() pipecrawl.Config {
	return pipecrawl.Config{Seeds: []string{origin}, Transport: s}
}

// genuine counts the records of a shaky site's own pages, and fails on any other.
func genuine(t *testing.T, r result) (n int) {
	t.Helper()
	for url, p := range r.pages {
		switch path := strings.TrimPrefix(url, origin); {
		case strings.HasPrefix(path, "/login") || path == "/sorry":
			t.Errorf("the wall's own page %s has a record", path)
		case p.Status != 200 || p.Error != nil || p.Title != "Page "+path:
			t.Errorf("%s has the status %d, the title %q and the error %v", path, p.Status, p.Title, p.Error)
		default:
			n++
		}
	}
	return n
}

func within(t *testing.T, what string, got, least, most time.Duration) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s: %v, want %v to %v", what, got, least, most)
	}
}

// onsets are after how many requests a wall goes up: early, midway and near the end.
var onsets = []int{1, 2, 30, shakyPages - 2}

func TestTroubleIsWaitedOut(t *testing.T) {
	for name, wall := range walls {
		for _, onset := range onsets {
			onFakeClock(t, fmt.Sprint(name, " after ", onset), func(t *testing.T) {
				site := newShakySite().shut(wall, onset, 2*time.Minute)
				cfg := site.config()
				cfg.Retries = new(0) // none is needed
				r := crawl(t, cfg)
				equal(t, "pages", genuine(t, r), shakyPages)
				equal(t, "end", r.stats.End, frontier.EndComplete)
				within(t, "time", r.stats.Elapsed, 2*time.Minute, 3*time.Minute)
				if site.refused > 50 {
					t.Errorf("%d requests met the wall", site.refused)
				}
			})
		}
	}
}

func TestNextRunGetsWhatWasRefused(t *testing.T) {
	withEachStore(t, func(t *testing.T, stores *stores) {
		for name, wall := range walls {
			onFakeClock(t, name, func(t *testing.T) {
				site := newShakySite().shut(wall, 30, forever)
				run := func() (r result) {
					cfg := site.config()
					cfg.Header, cfg.Patience, cfg.Timeout = http.Header{"Cookie": {"id=1"}}, new(3*time.Second), time.Second
					stores.use(t, func(store frontier.Store) { cfg.Store = store; r = crawl(t, cfg) })
					equal(t, "error", r.err, nil)
					return r
				}
				first := run()
				equal(t, "first end", first.stats.End, frontier.EndIncomplete)
				equal(t, "hosts in trouble", len(first.stats.Trouble), 1)
				equal(t, "reasons for skips", slices.Collect(maps.Keys(first.stats.Skips)), []stage.Reason{stage.SkipUnavailable})

				second := run()
				equal(t, "pages while the wall stands", second.urls(origin), nil)
				equal(t, "second end", second.stats.End, frontier.EndIncomplete)

				site.shut(nil, 0, 0)
				last := run()
				equal(t, "pages of all runs", genuine(t, first)+genuine(t, last), shakyPages)
				equal(t, "last end", last.stats.End, frontier.EndComplete)
			})
		}
	})
}

func TestPatience(t *testing.T) {
	for _, patience := range []time.Duration{0, time.Minute, pipecrawl.DefaultPatience} {
		onFakeClock(t, fmt.Sprint("a host is left after ", patience), func(t *testing.T) {
			cfg := newShakySite().shut(Status(503), 30, forever).config()
			cfg.Patience, cfg.PerHost = &patience, 1 // so that no good answer arrives during the probe
			r := crawl(t, cfg)
			equal(t, "pages", genuine(t, r), 30)
			equal(t, "skip records", len(r.skips), r.stats.Unread())
			equal(t, "cause", r.stats.Trouble[0].Cause, "status 503 Service Unavailable")
			within(t, "time", r.stats.Elapsed, patience, patience+3*time.Second)
		})
	}
	for _, name := range []string{"401", "login redirect", "login form"} {
		onFakeClock(t, "a lapsed login is not waited for: "+name, func(t *testing.T) {
			cfg := newShakySite().shut(walls[name], 30, forever).config()
			cfg.Header, cfg.PerHost = http.Header{"Cookie": {"id=1"}}, 1
			r := crawl(t, cfg)
			equal(t, "pages", genuine(t, r), 30)
			equal(t, "end", r.stats.End, frontier.EndIncomplete)
			equal(t, "it is put down to the login", r.stats.Trouble[0].Login, true)
			within(t, "time", r.stats.Elapsed, 0, 3*time.Second)
		})
	}
	onFakeClock(t, "each outage has all of it", func(t *testing.T) {
		site := newShakySite().shut(Status(503), 20, 4*time.Minute)
		r := crawl(t, site.config(), after("emit", on("/50", func(*stage.Page) error {
			site.shut(Status(503), 0, 4*time.Minute)
			return nil
		})))
		equal(t, "pages", genuine(t, r), shakyPages)
		within(t, "time", r.stats.Elapsed, 8*time.Minute, 9*time.Minute)
	})
}

func TestWhatCostsNoWait(t *testing.T) {
	for name, outcome := range map[string]string{
		"401": "Unauthorized", "403": "Forbidden", "500": "Internal Server Error", "login redirect": "Found", "login form": "OK", "maintenance": "OK",
	} {
		for login, header := range map[string]http.Header{"": nil, ", logged in": {"Cookie": {"id=1"}}} {
			onFakeClock(t, "a closed section: "+name+login, func(t *testing.T) {
				members := numbered(origin+"/members/%d", 40)
				w := newWeb(withRobots("", Slow(20*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
					if strings.HasPrefix(r.URL.Path, "/members") || r.URL.Path == "/login" {
						walls[name](w, r)
					} else if Titled(Tree(shakyPages))(w, r); r.URL.Path == "/2" {
						Links(members...)(w, r)
					}
				})))
				r := crawl(t, pipecrawl.Config{Seeds: []string{origin}, Transport: w, Header: header})
				equal(t, "end", r.stats.End, frontier.EndComplete)
				for _, url := range members {
					equal(t, url, r.outcome(url), outcome)
				}
				within(t, "time", r.stats.Elapsed, 0, 10*time.Second)
			})
		}
	}
	for name, wall := range walls {
		onFakeClock(t, "a site that never answered: "+name, func(t *testing.T) {
			cfg := newShakySite().shut(wall, 0, forever).config()
			cfg.Seeds, cfg.Timeout = numbered(origin+"/%d", 30), time.Second
			within(t, "time", crawl(t, cfg).stats.Elapsed, 0, 20*time.Second)
		})
	}
}

func TestRetryAfter(t *testing.T) {
	for _, status := range []int{429, 503} {
		onFakeClock(t, fmt.Sprint(status, " is waited out in full"), func(t *testing.T) {
			site := newShakySite().shut(Status(status, "Retry-After", "200"), 30, 200*time.Second)
			equal(t, "pages", genuine(t, crawl(t, site.config())), shakyPages)
			if site.refused > pipecrawl.DefaultPerHost { // those that were in flight
				t.Errorf("%d requests in the pause", site.refused)
			}
		})
	}
	withEachStore(t, func(t *testing.T, stores *stores) {
		onFakeClock(t, "beyond the patience, the host is left, by the next run too", func(t *testing.T) {
			site := newShakySite().shut(Status(429, "Retry-After", "3600"), 30, time.Hour)
			run := func() (r result) {
				cfg := site.config()
				stores.use(t, func(store frontier.Store) { cfg.Store = store; r = crawl(t, cfg) })
				return r
			}
			pages := 0
			for range 2 {
				r := run()
				pages += genuine(t, r)
				equal(t, "end", r.stats.End, frontier.EndIncomplete)
				within(t, "time", r.stats.Elapsed, 0, time.Second)
			}
			time.Sleep(time.Hour - 5*time.Second)
			equal(t, "pages, with those of a run that waits for the rest of the pause", pages+genuine(t, run()), shakyPages)
			if site.refused > pipecrawl.DefaultPerHost {
				t.Errorf("%d requests in the pause", site.refused)
			}
		})
	})
}

func TestHostsThatDoNotAnswer(t *testing.T) {
	refusal := &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	const timeout = 30 * time.Second
	for name, c := range map[string]struct {
		silent, ignoreRobots bool
		most                 time.Duration
	}{
		"a silent host":                   {true, false, 5 * timeout},
		"a silent host, robots.txt aside": {true, true, 5 * timeout},
		"a dead host":                     {false, false, 10 * time.Second},
		"a dead host, robots.txt aside":   {false, true, 10 * time.Second},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			site, urls := newShakySite(), numbered("http://b.test/%d", 300)
			r := crawl(t, pipecrawl.Config{Seeds: append(urls, origin), IgnoreRobots: c.ignoreRobots, Transport: transportFunc(func(r *http.Request) (*http.Response, error) {
				switch {
				case r.Host == "a.test":
					return site.RoundTrip(r)
				case c.silent:
					<-r.Context().Done()
					return nil, r.Context().Err()
				}
				return nil, refusal
			})})
			equal(t, "pages of the healthy host", r.stats.Pages["200"], shakyPages)
			equal(t, "URLs that are accounted for", len(r.pages)+len(r.skips), shakyPages+len(urls))
			within(t, "time", r.stats.Elapsed, 0, c.most)
		})
	}
	for name, robots := range map[string]http.HandlerFunc{"from the start": Slow(time.Hour, nil), "after robots.txt": Text("")} {
		onFakeClock(t, "200 hosts that are silent "+name+" do not hold up another", func(t *testing.T) {
			site, start := newShakySite(), time.Now()
			silent := newWeb(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/robots.txt" {
					robots(w, r)
				} else {
					<-r.Context().Done()
				}
			})
			r := crawl(t, pipecrawl.Config{Seeds: append(numbered("silent%d.test", 200), origin), Transport: transportFunc(func(r *http.Request) (*http.Response, error) {
				if r.Host == "a.test" {
					return site.RoundTrip(r)
				}
				return silent.RoundTrip(r)
			})})
			equal(t, "pages", r.stats.Pages["200"], shakyPages)
			within(t, "the healthy host's last request", slices.MaxFunc(site.starts["a.test"], time.Time.Compare).Sub(start), 0, 10*time.Second)
		})
	}
}

// A session that runs out is renewed by a redirect that sets a cookie and comes back.
func TestCookieBounceInMidCrawl(t *testing.T) {
	for name, via := range map[string]string{"through another page": "/session", "through a login page": "/login", "to the page itself": ""} {
		for login, header := range map[string]http.Header{"": nil, ", logged in": {"Authorization": {"Bearer 1"}}} {
			onFakeClock(t, name+login, func(t *testing.T) {
				cfg := newShakySite().shut(func(w http.ResponseWriter, r *http.Request) {
					switch {
					case r.URL.Path == via:
						Redirect(302, r.URL.Query().Get("back"), "Set-Cookie", "session=2")(w, r)
					case len(r.Cookies()) > 0:
						Titled(Tree(shakyPages))(w, r)
					case via == "":
						Redirect(302, r.URL.Path, "Set-Cookie", "session=2")(w, r)
					default:
						Redirect(302, via+"?back="+r.URL.Path)(w, r)
					}
				}, 30, forever).config()
				cfg.Header = header
				r := crawl(t, cfg)
				maps.DeleteFunc(r.pages, func(url string, _ *stage.Page) bool { return strings.Contains(url, "?back=") })
				equal(t, "pages", genuine(t, r), shakyPages)
				equal(t, "end", r.stats.End, frontier.EndComplete)
				within(t, "time", r.stats.Elapsed, 0, 10*time.Second)
			})
		}
	}
}

func TestSinceKeepsWhatItCouldNotSee(t *testing.T) {
	troubles := maps.Clone(walls)
	troubles["404"], troubles["a long Retry-After"] = Status(404), Status(429, "Retry-After", "3600")
	earlier := filepath.Join(t.TempDir(), "earlier.ndjson")
	onFakeClock(t, "the earlier crawl", func(t *testing.T) {
		equal(t, "error", mustNew(t, newShakySite().config()).Run(t.Context(), pipecrawl.NDJSONFile(earlier)), nil)
	})
	compare := func(p *pipecrawl.Pipeline) error {
		_, err := since.Install(p, earlier, "")
		return err
	}
	for name, wall := range troubles {
		for _, onset := range []int{0, 30, shakyPages - 1} {
			onFakeClock(t, fmt.Sprint(name, " after ", onset), func(t *testing.T) {
				cfg := newShakySite().shut(wall, onset, forever).config()
				cfg.Patience = new(3 * time.Second)
				r := crawl(t, cfg, compare)
				equal(t, "pages", genuine(t, r), shakyPages)
				for url, p := range r.pages {
					equal(t, url, p.Change, since.Unchanged)
				}
				if _, obstacle := errors.AsType[*frontier.Obstacle](r.err); !obstacle {
					equal(t, "end", fmt.Sprint(r.stats.End, r.err), "incomplete<nil>")
				}
			})
		}
	}
	onFakeClock(t, "a section that goes from a working site is gone", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			if len(r.URL.Path) == len("/40") && r.URL.Path >= "/40" {
				Status(404)(w, r)
			} else {
				Titled(Tree(shakyPages))(w, r)
			}
		}))
		r, changes := crawl(t, pipecrawl.Config{Seeds: []string{origin}, Transport: w}, compare), map[string]int{}
		for _, p := range r.pages {
			changes[p.Change]++
		}
		equal(t, "changes", changes, map[string]int{since.Unchanged: 40, since.Gone: 60})
		equal(t, "end", r.stats.End, frontier.EndComplete)
	})
}

func TestARateLimitThatSparesTheProbeCostsThePatience(t *testing.T) {
	onFakeClock(t, "", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				Titled(Links(numbered("/%d", 50)...))(w, r)
			} else {
				Status(429)(w, r)
			}
		}))
		r := crawl(t, pipecrawl.Config{Seeds: []string{origin}, Transport: w, Patience: new(30 * time.Second)})
		equal(t, "pages and unread URLs", []int{len(r.pages), r.stats.Unread()}, []int{1, 50})
		within(t, "time", r.stats.Elapsed, 30*time.Second, 90*time.Second)
	})
}

func TestWWWAndTheBareNameShareTheirPace(t *testing.T) {
	seeds := append(numbered("a.test/%d", 20), numbered("www.a.test/%d", 20)...)
	onFakeClock(t, "requests at once", func(t *testing.T) {
		w := newWeb(withRobots("", Slow(time.Second, Titled(Links()))))
		crawl(t, pipecrawl.Config{Seeds: seeds, Transport: w, PerHost: 3})
		equal(t, "peak", w.peak[""], 3)
	})
	onFakeClock(t, "Crawl-delay", func(t *testing.T) {
		w := newWeb(withRobots("User-agent: *\nCrawl-delay: 2", Titled(Links())))
		crawl(t, pipecrawl.Config{Seeds: seeds, Transport: w})
		starts := slices.SortedFunc(slices.Values(slices.Concat(w.starts["a.test"], w.starts["www.a.test"])), time.Time.Compare)
		equal(t, "requests", len(starts), len(seeds))
		equal(t, "the least gap", slices.Min(gaps(starts)), 2*time.Second)
	})
}
