package pipecrawl_test

import (
	"fmt"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// These tests run on a fake clock, so their times are exact and cost nothing.

// withRobots answers for /robots.txt with rules, and for all else with pages.
func withRobots(rules string, pages http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			Text(rules)(w, r)
		} else {
			pages(w, r)
		}
	}
}

func numbered(format string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf(format, i))
	}
	return urls
}

func onFakeClock(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestPace(t *testing.T) {
	onFakeClock(t, "limits on requests at once", func(t *testing.T) {
		w := newWeb(withRobots("", Slow(time.Second, Tree(50))))
		crawl(t, pipecrawl.Config{Seeds: numbered("h%d.test", 4), Transport: w, PerHost: 3, Concurrency: 10})
		equal(t, "peaks", w.peak, map[string]int{"": 10, "h0.test": 3, "h1.test": 3, "h2.test": 3, "h3.test": 3})
	})
	for name, c := range map[string]struct {
		rules       string
		delay, want time.Duration
	}{
		"delay":                 {"", 2 * time.Second, 2 * time.Second},
		"Crawl-delay":           {"User-agent: *\nCrawl-delay: 1.5", time.Second, 1500 * time.Millisecond},
		"the longer of the two": {"User-agent: *\nCrawl-delay: 1", 3 * time.Second, 3 * time.Second},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			w := newWeb(withRobots(c.rules, Tree(6)))
			crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w, Delay: c.delay})
			equal(t, "gaps", slices.Compact(gaps(w.starts["a.test"])), []time.Duration{c.want})
		})
	}
	onFakeClock(t, "slow hosts do not hold up the others", func(t *testing.T) {
		w := newWeb(func(w http.ResponseWriter, r *http.Request) {
			switch r.Host {
			case "delayed.test":
				withRobots("User-agent: *\nCrawl-delay: 60", Tree(5))(w, r)
			case "slow.test":
				withRobots("", Slow(20*time.Second, Tree(30)))(w, r)
			case "fast.test":
				withRobots("", Slow(10*time.Millisecond, Tree(100)))(w, r)
			default:
				<-r.Context().Done()
			}
		})
		start := time.Now()
		seeds := append(numbered("slow.test/%d", 20), "delayed.test", "silent0.test", "silent1.test", "silent2.test", "fast.test")
		crawl(t, pipecrawl.Config{Seeds: seeds, Transport: w, Concurrency: 5})
		if last := w.starts["fast.test"][99].Sub(start); last > 2*time.Second {
			t.Errorf("the fast host's last page began after %v", last)
		}
	})
	onFakeClock(t, "rules are good for a day, and stand if they cannot be reloaded", func(t *testing.T) {
		old := Text("User-agent: *\nDisallow: /5")
		robots := map[string]http.HandlerFunc{
			"changed.test": InTurn(old, Text("User-agent: *\nDisallow: /4")),
			"failing.test": InTurn(old, Status(503)),
		}
		w := newWeb(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/robots.txt" {
				robots[r.Host](w, r)
			} else {
				Links()(w, r)
			}
		})
		// The fifth page of each is the first that is due after 24 hours.
		seeds := append(numbered("changed.test/%d", 6), numbered("failing.test/%d", 6)...)
		r := crawl(t, pipecrawl.Config{Seeds: seeds, Transport: w, Delay: 5 * time.Hour, Retries: new(0)})
		equal(t, "error", r.err, nil)
		equal(t, "pages", len(r.pages), 10)
		equal(t, "by the new rules", r.outcome("http://changed.test/4"), "skip robots")
		equal(t, "by the old rules", r.outcome("http://failing.test/5"), "skip robots")
	})
}

func TestRedirectToAPageThatIsDone(t *testing.T) {
	onFakeClock(t, "its record does not wait for the end of the crawl", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/":
				Links("/moved", "/slow")(w, r)
			case "/moved":
				Status(302, "Location", "/")(w, r)
			default:
				Slow(20*time.Second, Links())(w, r)
			}
		}))
		p, err := pipecrawl.New(pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w})
		if err != nil {
			t.Fatal(err)
		}
		var order []string
		for page, err := range p.Pages(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			order = append(order, page.URL)
		}
		equal(t, "order", order, []string{"http://a.test/", "http://a.test/moved", "http://a.test/slow"})
	})
}

// A delay counts from when a request goes out, however long it took to connect.
func TestDelayOnTheWire(t *testing.T) {
	onFakeClock(t, "for pages and for a stage's requests", func(t *testing.T) {
		var sent []time.Time
		connecting := []time.Duration{5 * time.Second, 0, 3 * time.Second, 0}
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(connecting[len(sent)])
			sent = append(sent, time.Now())
			httptrace.ContextClientTrace(r.Context()).WroteRequest(httptrace.WroteRequestInfo{})
			Slow(10*time.Second, Links())(w, r)
		}))
		crawl(t, pipecrawl.Config{Seeds: numbered("a.test/%d", 2), Transport: w, Delay: 2 * time.Second}, requesting("http://a.test/asset"))
		// The first page's asset is asked for when that has come, 8s after the second page was.
		equal(t, "gaps", gaps(sent), []time.Duration{2 * time.Second, 11 * time.Second, 2 * time.Second})
	})
}

func TestRetries(t *testing.T) {
	lost := func(http.ResponseWriter, *http.Request) {}
	inFive := func(w http.ResponseWriter, r *http.Request) {
		skewed := time.Now().Add(-time.Hour).UTC()
		Status(503, "Date", skewed.Format(http.TimeFormat), "Retry-After", skewed.Add(5*time.Second).Format(http.TimeFormat))(w, r)
	}
	for name, c := range map[string]struct {
		fault       http.HandlerFunc
		least, most time.Duration
	}{
		"429":                    {Status(429), 125 * time.Millisecond, time.Second},
		"500":                    {Status(500), 125 * time.Millisecond, time.Second},
		"a reset":                {lost, 125 * time.Millisecond, time.Second},
		"a timeout":              {Slow(time.Hour, nil), 30 * time.Second, 31 * time.Second},
		"Retry-After in seconds": {Status(429, "Retry-After", "7"), 7 * time.Second, 7 * time.Second},
		"Retry-After as a date":  {inFive, 5 * time.Second, 5 * time.Second},
		"a long Retry-After":     {Status(503, "Retry-After", "290"), 290 * time.Second, 290 * time.Second},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			w := newWeb(withRobots("", InTurn(c.fault, Links())))
			r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w})
			equal(t, "outcome", r.outcome("http://a.test/"), "OK")
			if waits := gaps(w.starts["a.test"]); len(waits) != 1 || waits[0] < c.least || waits[0] > c.most {
				t.Errorf("tried again after %v, want %v to %v", waits, c.least, c.most)
			}
		})
	}
	for status, tries := range map[int]int{503: 3, 500: 3, 404: 1, 403: 1} {
		onFakeClock(t, fmt.Sprint("lasting ", status), func(t *testing.T) {
			w := newWeb(withRobots("", Status(status)))
			r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w})
			equal(t, "tries and status", []int{len(w.starts["a.test"]), r.pages["http://a.test/"].Status}, []int{tries, status})
		})
	}
	onFakeClock(t, "Retry-After holds for the whole host", func(t *testing.T) {
		w := newWeb(withRobots("", InTurn(Status(429, "Retry-After", "9"), Links())))
		crawl(t, pipecrawl.Config{Seeds: numbered("a.test/%d", 3), Transport: w, PerHost: 1})
		equal(t, "the first gap", gaps(w.starts["a.test"])[0], 9*time.Second)
	})
}

func TestHostHealth(t *testing.T) {
	// during answers as bad does for a stretch of the crawl, and otherwise well.
	during := func(from, to time.Duration, bad http.HandlerFunc) http.HandlerFunc {
		start := time.Now()
		return withRobots("", Slow(100*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
			if at := time.Since(start); at >= from && at < to {
				bad(w, r)
			} else {
				Links()(w, r)
			}
		}))
	}
	count := func(times []time.Time, from, to time.Duration) int {
		return len(slices.DeleteFunc(slices.Clone(times), func(at time.Time) bool { return at.Sub(times[0]) < from || at.Sub(times[0]) >= to }))
	}
	onFakeClock(t, "a struggling host is slowed, and then sped up", func(t *testing.T) {
		w := newWeb(during(time.Second, 3*time.Second, Status(503)))
		r := crawl(t, pipecrawl.Config{Seeds: numbered("a.test/%d", 500), Transport: w, Retries: new(4), PerHost: 4})
		equal(t, "outcomes", r.stats.Pages, map[string]int{"200": 500})
		starts := w.starts["a.test"]
		equal(t, "requests in a second, before and after", []int{count(starts, 0, time.Second), count(starts, 8*time.Second, 9*time.Second)}, []int{40, 40})
		if n := count(starts, 2*time.Second, 3*time.Second); n > 4 {
			t.Errorf("%d requests in the second second of trouble", n)
		}
	})
	onFakeClock(t, "a host that has served long is waited for", func(t *testing.T) {
		w := newWeb(during(2*time.Minute, 3*time.Minute, Status(502)))
		r := crawl(t, pipecrawl.Config{Seeds: numbered("a.test/%d", 6000), Transport: w})
		equal(t, "outcomes", r.stats.Pages, map[string]int{"200": 6000})
	})
	onFakeClock(t, "a bad corner does not condemn the site", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/bad") {
				<-r.Context().Done()
			}
			Links()(w, r)
		}))
		r := crawl(t, pipecrawl.Config{Seeds: append(numbered("a.test/bad%d", 30), numbered("a.test/%d", 500)...), Transport: w})
		equal(t, "outcomes", r.stats.Pages, map[string]int{"200": 500, "timeout": 30})
	})
}

func TestBudgets(t *testing.T) {
	site := func() *web {
		return newWeb(withRobots("User-agent: *\nDisallow: /2$", Slow(time.Second, Titled(Tree(500)))))
	}
	onFakeClock(t, "pages", func(t *testing.T) {
		w := site()
		r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test", "a.test/2", "b.test"}, Transport: w, MaxPages: 37})
		equal(t, "records and requests", []int{len(r.pages), len(w.starts["a.test"]) + len(w.starts["b.test"])}, []int{37, 37})
		equal(t, "end", r.stats.End, frontier.EndMaxPages)
		equal(t, "skips", len(r.skips), r.stats.Skips["budget"]+r.stats.Skips["robots"])
	})
	onFakeClock(t, "pages of a host", func(t *testing.T) {
		w := site()
		crawl(t, pipecrawl.Config{Seeds: []string{"a.test", "b.test"}, Transport: w, MaxPagesPerHost: 9})
		equal(t, "requests", []int{len(w.starts["a.test"]), len(w.starts["b.test"])}, []int{9, 9})
	})
	onFakeClock(t, "time", func(t *testing.T) {
		w := newWeb(withRobots("", InTurn(Tree(9), Links(), Slow(time.Hour, nil))))
		r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w, MaxTime: 5 * time.Second})
		equal(t, "error", r.err, nil)
		equal(t, "end", r.stats.End, frontier.EndMaxTime)
		equal(t, "time", r.stats.Elapsed, 6*time.Second)
		equal(t, "pages, and skips for the rest", []int{len(r.pages), len(r.skips)}, []int{2, 2})
	})
	onFakeClock(t, "raised", func(t *testing.T) {
		w, store, total := site(), frontier.NewMemory(), 0
		for _, cfg := range []pipecrawl.Config{{MaxPages: 5}, {MaxDepth: new(3)}, {}} {
			cfg.Seeds, cfg.Transport, cfg.Store = []string{"a.test"}, w, store
			total += len(crawl(t, cfg).pages)
		}
		whole := len(crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: site()}).pages)
		equal(t, "records and requests", []int{total, len(w.starts["a.test"])}, []int{whole, whole})
	})
}

func TestSeedsThatComeLate(t *testing.T) {
	onFakeClock(t, "the crawl begins at once, and the scope does not depend on timing", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			if r.Host == "a.test" {
				Links("http://b.test/only-from-a", "http://c.test/")(w, r)
			} else {
				Links()(w, r)
			}
		}))
		seeds := make(chan string)
		go func() {
			defer close(seeds)
			seeds <- "a.test"
			time.Sleep(time.Minute)
			seeds <- "ftp://u:s3cret@b.test"
			seeds <- "b.test"
		}()
		r := crawl(t, pipecrawl.Config{MoreSeeds: seeds, Transport: w})
		equal(t, "pages", r.urls("http://"), []string{"a.test/", "b.test/", "b.test/only-from-a"})
		equal(t, "time between the hosts", w.starts["b.test"][0].Sub(w.starts["a.test"][0]), time.Minute)
		equal(t, "the password is kept", strings.Contains(r.skips["about:invalid"].Detail, "s3cret"), false)
	})
	onFakeClock(t, "a nofollow link into a later seed's scope is not followed", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			switch r.Host + r.URL.Path {
			case "a.test/":
				HTML(`<a rel=nofollow href=//b.test/no></a><a rel=nofollow href=//b.test/both></a><a href=/1></a><a href=/2></a>`)(w, r)
			case "a.test/1":
				Links("//b.test/both")(w, r)
			case "a.test/2":
				HTML(`<a href=//b.test/both></a><a href=//b.test/never></a>`, "X-Robots-Tag", "nofollow")(w, r)
			default:
				Links()(w, r)
			}
		}))
		r := crawl(t, pipecrawl.Config{MoreSeeds: trickle([]string{"a.test", "b.test"}), Transport: w})
		equal(t, "pages", r.urls("http://"), []string{"a.test/", "a.test/1", "a.test/2", "b.test/", "b.test/both"})
		equal(t, "reason", r.outcome("http://b.test/no"), "skip nofollow")
	})
	onFakeClock(t, "a seed that is queued as a link is a seed", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/":
				Links("/slow", "/map.xml")(w, r)
			case "/map.xml":
				Reply(200, "application/xml", "<urlset><url><loc>{origin}/listed</loc></url></urlset>")(w, r)
			default:
				Slow(10*time.Second, Links())(w, r)
			}
		}))
		r := crawl(t, pipecrawl.Config{MoreSeeds: trickle([]string{"a.test", "a.test/map.xml"}), Transport: w, PerHost: 1})
		equal(t, "pages", r.urls("http://a.test"), []string{"/", "/listed", "/map.xml", "/slow"})
		equal(t, "depth", r.pages["http://a.test/map.xml"].Depth, 0)
		equal(t, "still queued", r.stats.TotalQueued(), 0)
	})
	onFakeClock(t, "a seed's redirect into a later seed's scope keeps its depth", func(t *testing.T) {
		w := newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
			if r.Host == "b.test" {
				Status(301, "Location", "http://c.test/moved")(w, r)
			} else {
				Links("http://c.test/moved")(w, r)
			}
		}))
		r := crawl(t, pipecrawl.Config{MoreSeeds: trickle([]string{"a.test", "b.test", "c.test"}), Transport: w, MaxDepth: new(0)})
		equal(t, "pages", r.urls("http://"), []string{"a.test/", "b.test/", "c.test/", "c.test/moved"})
	})
}
