package check

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestCache(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{
		"/good": sitetest.HTML("<p id=a><p id=b>"), "/half": sitetest.HTML("<p id=a>"), "/moved": sitetest.Redirect(301, "/end"), "/end": sitetest.HTML(""),
		"/dying": sitetest.InTurn(sitetest.HTML("<p id=a>"), sitetest.Status(404)),
	})
	site := sitetest.Serve(t, sitetest.Routes{"/own": sitetest.HTML("")})
	o, cache := other.URL, Cache{}
	check := func(maxAge time.Duration, opts Options, refs ...string) (problems int, requests string) {
		t.Helper()
		var file bytes.Buffer
		err := cache.Write(&file)
		if err == nil {
			opts.Cache, err = ReadCache(&file, maxAge)
		}
		if err != nil {
			t.Fatal(err)
		}
		before := len(other.Log())
		home := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Links(append(refs, site.URL+"/own")...)})
		c := crawl(t, pipecrawl.Config{Seeds: []string{home.URL, site.URL + "/own"}, PerHost: 1}, opts)
		for _, r := range other.Log()[before:] {
			requests += r.Target + " "
		}
		cache = c.Cache()
		return len(c.Result().Problems), strings.TrimSpace(strings.TrimPrefix(requests, "/robots.txt"))
	}
	step := func(wantProblems int, wantRequests string) func(int, string) {
		return func(problems int, requests string) {
			t.Helper()
			same(t, wantProblems, problems)
			same(t, wantRequests, requests)
		}
	}
	all := []string{o + "/good#a", o + "/half#a", o + "/half#b", o + "/lost", o + "/dying", o + "/moved"}
	step(2, "/good /half /lost /dying /moved /end")(check(time.Hour, Options{}, all...))
	step(2, "/half /lost")(check(time.Hour, Options{}, all...))
	step(0, "/good")(check(time.Hour, Options{}, o+"/good#a", o+"/good#b"))
	step(1, "/moved /end")(check(time.Hour, Options{Redirects: true}, o+"/good#b", o+"/moved"))
	step(1, "/dying")(check(time.Hour, Options{}, o+"/dying#a"))
	step(1, "/dying")(check(time.Hour, Options{}, o+"/dying"))
	step(0, "/good")(check(0, Options{Anchors: AnchorsNone}, o+"/good#c"))
	step(1, "/good")(check(time.Hour, Options{}, o+"/good#c"))
	same(t, 1, len(cache))
}

func TestMovedLinks(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/":  sitetest.Links("/a#x", "/a", "/c", "/dead"),
		"/a": sitetest.Redirect(301, "/b"), "/b": sitetest.Redirect(308, "/c"), "/c": sitetest.Redirect(302, "/d"), "/d": sitetest.HTML("<p id=x>"),
		"/dead": sitetest.Redirect(301, "/lost"),
	})
	cfg := pipecrawl.Config{Seeds: []string{site.URL}}
	r := run(t, cfg, Options{Redirects: true, FailOn: FailOnUnverified})
	expect(t, r, map[string]string{site.URL + "/a": "moved permanent_redirect", site.URL + "/dead": "broken not_found"})
	same(t, site.URL+"/c", r.Problems[1].Location)
	same(t, []int{2, 1}, []int{len(r.Problems[1].Referrers), r.Failures()})

	baseline, err := ReadBaseline(bytes.NewReader(r.JSON()))
	same(t, nil, err)
	same(t, Baseline{site.URL + "/dead": Broken}, baseline)
}
