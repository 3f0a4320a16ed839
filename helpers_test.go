package pipecrawl_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A result is what a crawl gave, by URL.
type result struct {
	pages map[string]*stage.Page
	skips map[string]*stage.Page
	stats pipecrawl.Stats
	err   error
}

// crawl runs a crawl with skip records, and fails if a URL gets two records.
func crawl(t *testing.T, cfg pipecrawl.Config, edits ...func(*pipecrawl.Pipeline) error) result {
	t.Helper()
	cfg.Skips = true
	p, err := pipecrawl.New(cfg)
	for _, edit := range edits {
		err = errors.Join(err, edit(p))
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Hour) // only a fake clock gets there
	defer cancel()
	r := result{pages: map[string]*stage.Page{}, skips: map[string]*stage.Page{}}
	r.err = p.Run(ctx, frontier.OutputFunc(func(page *stage.Page) error {
		earlier := r.pages[page.URL] // one that is carried over from an earlier crawl has a skip record too
		if earlier != nil && (earlier.Reason == "" || page.Type != stage.TypeSkip) || r.skips[page.URL] != nil {
			t.Errorf("a second record for %s", page.URL)
		}
		if page.Type == stage.TypeSkip {
			r.skips[page.URL] = page
		} else {
			r.pages[page.URL] = page
		}
		return nil
	}))
	r.stats = p.Stats()
	return r
}

// urls returns the URLs that have a page record, less a prefix.
func (r result) urls(prefix string) (urls []string) {
	for _, url := range slices.Sorted(maps.Keys(r.pages)) {
		urls = append(urls, strings.TrimPrefix(url, prefix))
	}
	return urls
}

// outcome returns the URL's error kind, else its status text, else why it was skipped.
func (r result) outcome(url string) string {
	switch p := r.pages[url]; {
	case p != nil && p.Error != nil:
		return string(p.Error.Kind)
	case p != nil:
		return http.StatusText(p.Status)
	case r.skips[url] != nil:
		return "skip " + string(r.skips[url].Reason)
	}
	return "no record"
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func sorted(list ...string) []string { return slices.Sorted(slices.Values(list)) }

func after(name string, do func(*stage.Page) error) func(*pipecrawl.Pipeline) error {
	return func(p *pipecrawl.Pipeline) error {
		return p.InsertAfter(name, stage.Step{Name: "mine", Stage: stage.Func(func(_ context.Context, page *stage.Page) error { return do(page) })})
	}
}

// A web is a transport that answers from handlers, with no network, so that it
// can run on a fake clock. A handler that writes nothing has lost the connection.
type web struct {
	handler http.HandlerFunc

	mu           sync.Mutex
	starts       map[string][]time.Time // by host, robots.txt aside
	active, peak map[string]int         // by host, and under "" for all
}

func newWeb(handler http.HandlerFunc) *web {
	return &web{handler: handler, starts: map[string][]time.Time{}, active: map[string]int{}, peak: map[string]int{}}
}

func (w *web) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Path != "/robots.txt" {
		w.count(req.Host, 1)
		defer w.count(req.Host, -1)
	}
	recorder := httptest.NewRecorder()
	recorder.Code = 0
	w.handler(recorder, req)
	switch {
	case req.Context().Err() != nil:
		return nil, req.Context().Err()
	case recorder.Code == 0:
		return nil, io.ErrUnexpectedEOF
	}
	return recorder.Result(), nil
}

func (w *web) count(host string, n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if n > 0 {
		w.starts[host] = append(w.starts[host], time.Now())
	}
	for _, name := range []string{host, ""} {
		w.active[name] += n
		w.peak[name] = max(w.peak[name], w.active[name])
	}
}

func gaps(times []time.Time) (gaps []time.Duration) {
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i].Sub(times[i-1]))
	}
	return gaps
}
