package pipecrawl_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
)

// get makes a request for a page.
func get(ctx context.Context, page *stage.Page, url string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return page.Transport().RoundTrip(req)
}

// requesting adds a step that asks for all the URLs at once, for each page.
func requesting(urls ...string) func(*pipecrawl.Pipeline) error {
	step := stage.Step{Name: "assets", Workers: 4, Stage: stage.Func(func(ctx context.Context, page *stage.Page) error {
		var all sync.WaitGroup
		errs := make([]error, len(urls))
		for i, url := range urls {
			all.Go(func() {
				var resp *http.Response
				if resp, errs[i] = get(ctx, page, url); errs[i] == nil {
					errs[i] = resp.Body.Close()
				}
			})
		}
		all.Wait()
		return errors.Join(errs...)
	})}
	return func(p *pipecrawl.Pipeline) error { return p.InsertAfter("fetch", step) }
}

func TestStagesShareTheHostsLimits(t *testing.T) {
	assets := requesting(append(numbered("http://a.test/asset%d", 3), numbered("http://cdn.test/%d", 3)...)...)
	for name, c := range map[string]struct {
		rules      string
		perHost    int
		delay, gap time.Duration
	}{
		"one at once":   {"", 1, 0, time.Second},
		"three at once": {"", 3, 0, 0},
		"delay":         {"", 1, 2 * time.Second, 3 * time.Second}, // with this transport, it counts from the answer
		"Crawl-delay":   {"User-agent: *\nCrawl-delay: 100", 1, 0, 101 * time.Second},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			w := newWeb(withRobots(c.rules, Slow(time.Second, Titled(Tree(60)))))
			r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w, PerHost: c.perHost, Delay: c.delay, Concurrency: 4}, assets)
			equal(t, "pages and errors", []int{r.stats.Done, r.stats.Errors}, []int{60, 0})
			for host, requests := range map[string]int{"a.test": 240, "cdn.test": 180} {
				equal(t, host+": requests and peak", []int{len(w.starts[host]), w.peak[host]}, []int{requests, c.perHost})
				equal(t, host+": least gap", slices.Min(gaps(w.starts[host])), c.gap)
			}
		})
	}
	onFakeClock(t, "after a stop", func(t *testing.T) {
		w := newWeb(withRobots("", Slow(time.Second, Tree(60))))
		r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w, PerHost: 1}, assets, func(p *pipecrawl.Pipeline) error {
			time.AfterFunc(time.Second/2, p.Stop)
			return nil
		})
		equal(t, "seed", r.outcome("http://a.test/"), "OK")
		equal(t, "requests", len(w.starts["a.test"]), 4)
	})
	onFakeClock(t, "a body that is left open holds its place until the timeout", func(t *testing.T) {
		w := newWeb(withRobots("", Tree(2)))
		r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w, PerHost: 1, Timeout: time.Minute}, after("fetch", func(page *stage.Page) error {
			if page.Depth > 0 {
				return nil
			}
			_, err := get(context.Background(), page, "http://a.test/asset")
			return err
		}))
		equal(t, "errors", r.stats.Errors, 0)
		equal(t, "gaps", gaps(w.starts["a.test"]), []time.Duration{0, time.Minute})
	})
	onFakeClock(t, "a download that waits for the page's memory is not waited for for ever", func(t *testing.T) {
		w := newWeb(withRobots("", HTML(strings.Repeat(" ", 2<<20)))) // of unknown length, so each asks for all the memory
		cfg := pipecrawl.Config{Seeds: numbered("a.test/%d", 2), Transport: w, PerHost: 1, MaxBody: 1 << 30}
		r := crawl(t, cfg, after("fetch", func(page *stage.Page) error {
			time.Sleep(time.Second)
			resp, err := get(context.Background(), page, "http://a.test/asset")
			if err != nil {
				return err
			}
			return resp.Body.Close()
		}))
		equal(t, "first", fmt.Sprint(r.pages["http://a.test/0"].Error), "step mine: no request to a.test has ended in 1m0s, so there is no room for another")
		equal(t, "second", r.outcome("http://a.test/1"), "OK")
	})
}

func TestStagesObeyRobotsTxt(t *testing.T) {
	onFakeClock(t, "which is requested once for all", func(t *testing.T) {
		loads := 0
		w := newWeb(func(w http.ResponseWriter, r *http.Request) {
			if r.Host+r.URL.Path == "cdn.test/robots.txt" {
				loads++
			}
			Slow(time.Second, withRobots("User-agent: *\nDisallow: /3", Links()))(w, r)
		})
		r := crawl(t, pipecrawl.Config{Seeds: []string{"a.test"}, Transport: w}, requesting(numbered("http://cdn.test/%d", 4)...))
		equal(t, "error", fmt.Sprint(r.pages["http://a.test/"].Error), "step assets: robots.txt forbids it: line 2: Disallow: /3")
		equal(t, "requests for robots.txt, and others", []int{loads, len(w.starts["cdn.test"])}, []int{1, 3})
	})
}
