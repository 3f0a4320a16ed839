package pipecrawl_test

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

const latency = 50 * time.Millisecond

// A visit is a crawl of one host with the default pace.
type visit struct {
	took             time.Duration
	requests, peak   int
	averageAtTheHost float64
}

// paced crawls a site of so many pages behind a front, and fails unless it gets them all.
func paced(t *testing.T, pages int, front func(http.HandlerFunc) http.HandlerFunc) visit {
	t.Helper()
	var mu sync.Mutex
	var spent time.Duration
	site := front(Titled(Tree(pages)))
	w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
		if trace := httptrace.ContextClientTrace(r.Context()); trace != nil {
			trace.WroteRequest(httptrace.WroteRequestInfo{})
		}
		start := time.Now()
		site(w, r)
		mu.Lock()
		defer mu.Unlock()
		spent += time.Since(start)
	}))
	start := time.Now()
	r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w})
	equal(t, "pages", r.stats.Pages, map[string]int{"200": pages})
	took := time.Since(start)
	return visit{took, len(w.starts["a.test"]), w.peak["a.test"], float64(spent) / float64(took)}
}

func taking(wait func(page int) time.Duration) func(http.HandlerFunc) http.HandlerFunc {
	return func(site http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			page, _ := strconv.Atoi(r.URL.Path[1:])
			Slow(wait(page), site)(w, r)
		}
	}
}

// bucket answers as refuse does when it is out of tokens, and then for as long as the ban lasts.
func bucket(perSecond, burst float64, ban time.Duration, refuse http.HandlerFunc, refusals *int) func(http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	tokens, last, banned := burst, time.Now(), time.Now()
	admit := func() bool {
		mu.Lock()
		defer mu.Unlock()
		now := time.Now()
		switch tokens, last = min(tokens+perSecond*now.Sub(last).Seconds(), burst), now; {
		case now.Before(banned):
			return false
		case tokens < 1:
			banned = now.Add(ban)
			*refusals++
			return false
		}
		tokens--
		return true
	}
	return func(site http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if admit() {
				Slow(latency, site)(w, r)
			} else {
				Slow(latency, refuse)(w, r)
			}
		}
	}
}

func TestHostWithRoom(t *testing.T) {
	chance := func(page int) float64 { return rand.New(rand.NewPCG(uint64(page), 1)).Float64() }
	for name, c := range map[string]struct {
		wait  func(page int) time.Duration
		least float64
	}{
		"steady":         {func(int) time.Duration { return latency }, 13},
		"a jittery link": {func(page int) time.Duration { return time.Duration((0.4 + 1.2*chance(page)) * float64(latency)) }, 10},
		"slow pages": {func(page int) time.Duration {
			if chance(page) < 0.1 {
				return 10 * latency
			}
			return latency
		}, 8},
		"a slow section": {func(page int) time.Duration { return latency * time.Duration(1+9*(page/400%2)) }, 6},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			if v := paced(t, 1000, taking(c.wait)); v.peak != pipecrawl.DefaultPerHost || v.averageAtTheHost < c.least {
				t.Errorf("got %+v, want a peak of 16 and an average of %v or more", v, c.least)
			}
		})
	}
}

func TestHostThatServesTwoAtOnce(t *testing.T) {
	for _, pages := range []int{60, 600} {
		onFakeClock(t, strconv.Itoa(pages), func(t *testing.T) {
			workers := make(chan struct{}, 2)
			v := paced(t, pages, func(site http.HandlerFunc) http.HandlerFunc {
				return func(w http.ResponseWriter, r *http.Request) {
					workers <- struct{}{}
					defer func() { <-workers }()
					Slow(latency, site)(w, r)
				}
			})
			if best := time.Duration(pages) * latency / 2; v.averageAtTheHost > 3 || v.took > best*4/3 {
				t.Errorf("got %+v, want an average of 3 at most, at three quarters of the host's rate", v)
			}
		})
	}
}

func TestTokenBucket(t *testing.T) {
	for _, c := range []struct {
		pages            int
		perSecond, burst float64
	}{{200, 0.2, 3}, {200, 1, 1}, {100, 5, 5}, {200, 10, 10}, {100, 20, 5}, {200, 2, 30}, {1000, 100, 100}} {
		onFakeClock(t, strconv.FormatFloat(c.perSecond, 'f', -1, 64)+" a second", func(t *testing.T) {
			v := paced(t, c.pages, bucket(c.perSecond, c.burst, 0, Status(429), new(int)))
			best := (float64(c.pages) - c.burst) / c.perSecond
			if 10*(v.requests-c.pages) >= v.requests || v.took.Seconds() > 3*best {
				t.Errorf("got %+v, want under a tenth refused, at a third of the rate allowed or more", v)
			}
		})
	}
}

func TestStrayRefusalsDoNotStallTheCrawl(t *testing.T) {
	onFakeClock(t, "one in twenty, at any rate", func(t *testing.T) {
		v := paced(t, 1000, func(site http.HandlerFunc) http.HandlerFunc {
			once := map[string]http.HandlerFunc{}
			for _, page := range rand.New(rand.NewPCG(1, 2)).Perm(1000)[:50] {
				once["/"+strconv.Itoa(page)] = InTurn(Status(429), site)
			}
			return Slow(latency, func(w http.ResponseWriter, r *http.Request) {
				if h := once[r.URL.Path]; h != nil {
					h(w, r)
				} else {
					site(w, r)
				}
			})
		})
		if v.took > 1000*8*latency {
			t.Errorf("got %+v, want a page every 400 ms or sooner", v)
		}
	})
}

func TestBanIsNotDrawnAgainAndAgain(t *testing.T) {
	for name, wall := range map[string]http.HandlerFunc{
		"429":         Status(429),
		"403":         Status(403),
		"a challenge": Status(403, "Cf-Mitigated", "challenge"),
		"a page":      HTML("<title>Slow down</title>Too many requests"),
	} {
		onFakeClock(t, name, func(t *testing.T) {
			var bans int
			paced(t, 300, bucket(10, 40, 20*time.Second, wall, &bans))
			if bans > 2 {
				t.Errorf("banned %d times", bans)
			}
		})
	}
}

func TestStatsShowTheLimit(t *testing.T) {
	onFakeClock(t, "found or given", func(t *testing.T) {
		cfg := pipecrawl.Config{
			Seeds: []string{"a.test", "b.test"}, Transport: newWeb(withRobots("", Slow(latency, Titled(Tree(600))))),
			Hosts: map[string]pipecrawl.Host{"b.test": {PerHost: 3}},
		}
		limits := make(chan map[string]int, 1)
		crawl(t, cfg, func(p *pipecrawl.Pipeline) error {
			time.AfterFunc(latency*61/2, func() { limits <- p.Stats().Limits })
			return nil
		})
		equal(t, "limits", <-limits, map[string]int{"a.test": 16, "b.test": 3})
	})
}
