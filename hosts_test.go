package pipecrawl_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipecrawl/pipecrawl"
)

type roundTripper func(*http.Request) *http.Response

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

// linking answers every page with links, after it has told see of the request.
func linking(links []string, see func(*http.Request)) http.RoundTripper {
	return roundTripper(func(r *http.Request) *http.Response {
		w := httptest.NewRecorder()
		if r.URL.Path != "/robots.txt" {
			see(r)
			_, _ = w.WriteString("<html><title>" + r.URL.String() + "</title><a href=" + strings.Join(links, "></a><a href=") + "></a>")
		}
		return w.Result()
	})
}

func TestHostsHaveTheirOwnPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		starts := map[string][]time.Time{}
		r := crawl(t, pipecrawl.Config{
			Seeds: []string{"usual.test", "slow.test", "single.test"}, Delay: 2 * time.Second,
			Hosts: map[string]pipecrawl.Host{"SLOW.test": {Delay: new(5 * time.Second)}, "single.test": {PerHost: 1, Delay: new(time.Duration(0))}},
			Transport: linking([]string{"/a", "/b", "/c"}, func(r *http.Request) {
				mu.Lock()
				starts[r.Host] = append(starts[r.Host], time.Now())
				mu.Unlock()
				if r.Host == "single.test" {
					time.Sleep(time.Second)
				}
			}),
		})
		equal(t, "pages", len(r.pages), 12)
		for host, gap := range map[string]time.Duration{"usual.test": 2 * time.Second, "slow.test": 5 * time.Second, "single.test": time.Second} {
			equal(t, host, gaps(starts[host]), []time.Duration{gap, gap, gap})
		}
	})
}

func TestHostsHaveTheirOwnHeaders(t *testing.T) {
	var mu sync.Mutex
	got := map[string]string{}
	own := func(value string) pipecrawl.Host { return pipecrawl.Host{Header: http.Header{"x-key": {value}}} }
	want := map[string]string{
		"https://seed.test": "seed", "http://seed.test": "", "http://plain.test": "all", "http://api.test": "api", "https://api.test": "api",
		"http://api.test:81": "", "http://sub.api.test": "", "https://tls.test": "tls", "http://tls.test": "",
	}
	var links []string
	for origin := range want {
		links = append(links, origin)
	}
	crawl(t, pipecrawl.Config{
		Seeds: []string{"https://seed.test", "plain.test"}, Scope: "any", Header: http.Header{"X-Key": {"all"}},
		Hosts: map[string]pipecrawl.Host{"seed.test": own("seed"), "api.test": own("api"), "https://tls.test": own("tls")},
		Transport: linking(links, func(r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			got[r.URL.Scheme+"://"+r.Host] = strings.Join(r.Header["X-Key"], ",")
		}),
	})
	equal(t, "keys", got, want)

	for _, name := range []string{"a.test/path", "*.a.test", "me:pw@a.test", ""} {
		if _, err := pipecrawl.New(pipecrawl.Config{Hosts: map[string]pipecrawl.Host{name: {}}}); err == nil {
			t.Errorf("%q passed for a host", name)
		}
	}
}
