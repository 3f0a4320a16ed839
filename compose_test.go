package pipecrawl_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/login"
	"github.com/pipecrawl/pipecrawl/urlx"
)

type edit = func(*pipecrawl.Pipeline) error

func plainly(do func(*stage.Page) error) stage.Stage {
	return stage.Func(func(_ context.Context, p *stage.Page) error { return do(p) })
}

func eachLink(do func(*stage.Link)) func(*stage.Page) error {
	return func(p *stage.Page) error {
		for i := range p.Links {
			do(&p.Links[i])
		}
		return nil
	}
}

// skipping marks the links that end in suffix.
func skipping(suffix string) func(*stage.Page) error {
	return eachLink(func(l *stage.Link) {
		if strings.HasSuffix(l.URL, suffix) {
			l.Skip = "mine"
		}
	})
}

func replacing(name string, s stage.Stage) edit {
	return func(p *pipecrawl.Pipeline) error { return p.Replace(name, s) }
}

func removing(name string) edit { return func(p *pipecrawl.Pipeline) error { return p.Remove(name) } }

// wrapping has the named step do something after its own stage.
func wrapping(name string, do func(*stage.Page) error) edit {
	return func(p *pipecrawl.Pipeline) error {
		step, err := p.Step(name)
		return errors.Join(err, p.Replace(name, stage.Func(func(ctx context.Context, page *stage.Page) error {
			if err := step.Stage.Process(ctx, page); err != nil {
				return err
			}
			return do(page)
		})))
	}
}

func before(name string, do func(*stage.Page) error) edit {
	return func(p *pipecrawl.Pipeline) error {
		return p.InsertBefore(name, stage.Step{Name: "before " + name, Stage: plainly(do)})
	}
}

// routed returns a crawl of routes on a.test, whose robots.txt forbids /no. Other URLs have a page with a title.
func routed(routes Routes) (pipecrawl.Config, *web) {
	w := newWeb(withRobots("User-agent: *\nDisallow: /no", func(w http.ResponseWriter, r *http.Request) {
		if route := routes[r.URL.Path]; route != nil && r.Host == "a.test" {
			route(w, r)
		} else {
			Titled(Links())(w, r)
		}
	}))
	return pipecrawl.Config{Seeds: []string{origin}, Transport: w}, w
}

func TestEveryStepCanBeReplacedWrappedAndRemoved(t *testing.T) {
	cfg, _ := routed(Routes{"/": Links("a", origin+"/B?utm=1", origin+"/no", "http://b.test/out")})
	cfg.DropParams, cfg.LinkDetails = []string{"utm"}, true
	const usual = "/ /B /a"
	madeUp := func(p *stage.Page) error {
		p.Status, p.ContentType = http.StatusOK, "text/html"
		p.SetBody([]byte(`<a href=/made-up></a>`))
		return nil
	}
	effects := map[string]struct {
		replacement       func(*stage.Page) error
		replaced, removed string // the pages of the crawl
	}{
		"fetch": {madeUp, "/ /made-up", ""},
		"parse": {func(p *stage.Page) error { p.Links = []stage.Link{{URL: "/parsed"}}; return nil }, "/ /parsed", "/"},
		"resolve": {eachLink(func(l *stage.Link) {
			if !urlx.IsHTTP(l.URL) {
				l.URL = origin + "/under/" + l.URL
			}
		}), "/ /B /under/a", "/ /B"},
		"normalize": {eachLink(func(l *stage.Link) { l.URL = strings.ToLower(l.URL) }), "/ /a /b?utm=1", "/ /B?utm=1 /a"},
		"scope":     {skipping("/a"), "/ /B http://b.test/out", usual + " http://b.test/out"},
		"dedup":     {skipping("/B"), "/ /a", usual}, // it is only a cache
		"robots":    {skipping("/a"), "/ /B /no", usual + " /no"},
		"traps":     {skipping("/B"), "/ /a", usual},                                               // traps_test.go has sites on which it counts
		"emit":      {on("/a", func(p *stage.Page) error { p.Drop(); return nil }), "/ /B", usual}, // outputs encode what it has not
	}
	pages := func(r result) string { return strings.Join(r.urls(origin), " ") }
	plain := crawl(t, cfg)
	equal(t, "with no edit", pages(plain), usual)
	for _, step := range mustNew(t, cfg).Steps() {
		onFakeClock(t, step.Name, func(t *testing.T) {
			c, ok := effects[step.Name]
			if !ok {
				t.Fatal("the step has no case")
			}
			equal(t, "replaced", pages(crawl(t, cfg, replacing(step.Name, plainly(c.replacement)))), c.replaced)

			r := crawl(t, cfg, wrapping(step.Name, func(p *stage.Page) error { p.Set("wrapped", step.Name); return nil }))
			equal(t, "wrapped", pages(r), usual)
			equal(t, "its skips", r.stats.Skips, plain.stats.Skips)
			for url, p := range r.pages {
				equal(t, url+" has the wrapper's field", strings.Contains(string(p.Line()), `"wrapped":"`+step.Name), true)
				equal(t, url+" is made with", p.MadeWith, []string{"--drop-param utm", "--with link-details"})
			}

			if step.Role == stage.Fetches {
				equal(t, "removing it is refused", mustNew(t, cfg).Remove(step.Name) != nil, true)
				return
			}
			r = crawl(t, cfg, removing(step.Name))
			equal(t, "removed", pages(r), c.removed)
			equal(t, "it ran", slices.ContainsFunc(r.stats.Steps, func(s pipecrawl.StepStats) bool { return s.Name == step.Name }), false)
		})
	}
}

func TestTheInstalledStepsAreTheOnlyCopy(t *testing.T) {
	t.Run("a link that is added late passes the installed scope", func(t *testing.T) {
		for _, place := range []string{"normalize", "scope", "robots", "emit"} {
			cfg, _ := routed(nil)
			r := crawl(t, cfg, replacing("scope", plainly(skipping("/shop"))), after(place, on("/", func(p *stage.Page) error {
				p.Links = append(p.Links, stage.Link{URL: "shop"}, stage.Link{URL: "news"})
				return nil
			})))
			equal(t, "pages after "+place, r.urls(origin), []string{"/", "/news"})
			equal(t, "the link after "+place, r.outcome(origin+"/shop"), "skip mine")
		}
	})
	t.Run("a seed passes the installed normalize", func(t *testing.T) {
		cfg, w := routed(Routes{"/Docs/": Links("/Docs/", "/docs")})
		cfg.Seeds = []string{origin + "/Docs/"}
		crawl(t, cfg, replacing("normalize", stage.Normalize{Normalizer: urlx.Normalizer{Loose: true}}))
		equal(t, "requests", len(w.starts["a.test"]), 1)
	})
	t.Run("a seed passes the installed robots", func(t *testing.T) {
		cfg, _ := routed(nil)
		cfg.Seeds = []string{origin + "/no", origin + "/a"}
		r := crawl(t, cfg, replacing("robots", plainly(skipping("/a"))))
		equal(t, "outcomes", []string{r.outcome(origin + "/no"), r.outcome(origin + "/a")}, []string{"OK", "skip mine"})
	})
	t.Run("robots.txt comes through the installed fetch", func(t *testing.T) {
		offline := transportFunc(func(r *http.Request) (*http.Response, error) {
			t.Errorf("%s went to the network", r.URL)
			return nil, errors.ErrUnsupported
		})
		r := crawl(t, pipecrawl.Config{Seeds: []string{origin}, Transport: offline}, replacing("fetch", plainly(func(p *stage.Page) error {
			p.Status, p.ContentType = http.StatusOK, "text/html"
			if p.SetBody([]byte(`<a href=/no></a>`)); p.URL == origin+"/robots.txt" {
				p.SetBody([]byte("User-agent: *\nDisallow: /no"))
			}
			return nil
		})))
		equal(t, "outcome", r.outcome(origin+"/no"), "skip robots")
	})
	t.Run("a Fetch of your own has the crawl's connections and login", func(t *testing.T) {
		cfg, _ := routed(Routes{"/": func(w http.ResponseWriter, r *http.Request) { HTML("<title>"+r.Header.Get("X-Key")+"</title>")(w, r) }})
		cfg.Header = http.Header{"X-Key": {"ours"}}
		own := &stage.Fetch{KeepWire: true}
		if err := mustNew(t, cfg).Replace("fetch", own); err != nil || own.Client == nil {
			t.Fatalf("it would use the real network (%v)", err)
		}
		p := crawl(t, cfg, replacing("fetch", &stage.Fetch{KeepWire: true})).pages[origin+"/"]
		equal(t, "title", p.Title, "ours")

		cfg.Login = &login.Form{URL: origin + "/no-form", Fields: map[string]string{"password": "1"}}
		if err := crawl(t, cfg, replacing("fetch", new(stage.Fetch))).err; !strings.Contains(fmt.Sprint(err), "/no-form") {
			t.Errorf("it did not try to log in: %v", err)
		}
	})
}

func TestAStepBeforeFetch(t *testing.T) {
	to := func(url string) func(*stage.Page) error {
		return func(p *stage.Page) error { p.URL = url; return nil }
	}
	for name, c := range map[string]struct {
		do       func(*stage.Page) error
		url      string // of the record
		outcome  string
		title    string
		requests int
	}{
		"fails the page":              {func(*stage.Page) error { return errors.New("no") }, "/a", "stage", "", 0},
		"rewrites the URL":            {to(origin + "/b"), "/b", "OK", "Page /b", 1},
		"rewrites to a forbidden URL": {to(origin + "/no"), "/a", "skip robots", "", 0},
		"rewrites to no URL":          {to("http://["), "/a", "skip invalid", "", 0},
		"sets only a body":            {func(p *stage.Page) error { p.SetBody([]byte("<title>Mine</title>")); return nil }, "/a", "OK", "Page /a", 1},
		"answers the page": {func(p *stage.Page) error {
			p.Status, p.ContentType = http.StatusOK, "text/html"
			p.SetBody([]byte("<title>Mine</title>"))
			return nil
		}, "/a", "OK", "Mine", 0},
	} {
		onFakeClock(t, name, func(t *testing.T) {
			cfg, w := routed(Routes{"/": Links("/a")})
			r := crawl(t, cfg, before("fetch", on("/a", c.do)))
			equal(t, "outcome", r.outcome(origin+c.url), c.outcome)
			equal(t, "requests besides the seed's", len(w.starts["a.test"])-1, c.requests)
			if p := r.pages[origin+c.url]; p != nil {
				equal(t, "title", p.Title, c.title)
			}
		})
	}
}

// What a stage sees of a link does not depend on whether an earlier page had it too.
func TestRepeatedLinks(t *testing.T) {
	chain := Routes{"/": Links("/1", "/no", "//b.test/"), "/1": Links("/2", "/no", "//b.test/"), "/2": Links("/no", "//b.test/")}
	for _, page := range []string{"/", "/2"} {
		t.Run("a stage clears a skip on "+page, func(t *testing.T) {
			cfg, _ := routed(chain)
			r := crawl(t, cfg, after("dedup", on(page, eachLink(func(l *stage.Link) { l.Skip = "" }))))
			equal(t, "outcomes", []string{r.outcome("http://b.test/"), r.outcome(origin + "/no")}, []string{"OK", "skip robots"})
		})
	}
	t.Run("a forbidden link is marked on every page", func(t *testing.T) {
		cfg, _ := routed(chain)
		var marks []stage.Reason
		crawl(t, cfg, after("robots", eachLink(func(l *stage.Link) {
			if l.URL == origin+"/no" {
				marks = append(marks, l.Skip)
			}
		})))
		equal(t, "marks", marks, slices.Repeat([]stage.Reason{stage.SkipRobots}, 3))
	})
}

func TestAStepAddsAMediaType(t *testing.T) {
	cfg, _ := routed(Routes{
		"/":          Links("/lists/all", "/data", "/image"),
		"/lists/all": Reply(200, "text/uri-list; charset=utf-8", "one\n/no\nhttp://b.test/"),
		"/data":      Reply(200, "application/json", strings.Repeat(" ", 100<<10)),
		"/image":     Reply(200, "image/png", strings.Repeat(" ", 100<<10)),
	})
	equal(t, "without it", crawl(t, cfg).urls(origin), []string{"/", "/data", "/image", "/lists/all"})

	r := crawl(t, cfg, func(p *pipecrawl.Pipeline) error {
		return p.InsertAfter("parse", stage.Step{
			Name: "sizes", Stage: plainly(func(p *stage.Page) error { p.Set("size", len(p.Body())); return nil }),
			Media: stage.Media{"application/json": nil, "text/uri-list": func(_ stage.Parse, p *stage.Page) error {
				lines := bufio.NewScanner(bytes.NewReader(p.Body()))
				for lines.Scan() {
					p.Links = append(p.Links, stage.Link{URL: lines.Text()})
				}
				return lines.Err()
			}},
		})
	})
	equal(t, "pages", r.urls(origin), []string{"/", "/data", "/image", "/lists/all", "/lists/one"})
	equal(t, "skips", r.stats.Skips, map[stage.Reason]int{"robots": 1, "scope": 1})
	equal(t, "bodies", []any{r.pages[origin+"/data"].Fields["size"], r.pages[origin+"/image"].Fields["size"]}, []any{100 << 10, 0})
}

func TestAStageAsksForARetry(t *testing.T) {
	// failing has a page tried again until its nth attempt in all.
	failing := func(n int64, wait time.Duration) func(*stage.Page) error {
		var attempts atomic.Int64
		return on("/a", func(p *stage.Page) error {
			if attempt := attempts.Add(1); attempt < n {
				p.Links = append(p.Links, stage.Link{URL: fmt.Sprint("/from-attempt-", attempt)})
				return stage.Retry(errors.New("not ready"), wait)
			}
			p.Set("attempt", p.Attempt)
			return nil
		})
	}
	for place, insert := range map[string]func(string, func(*stage.Page) error) edit{"before fetch": before, "after fetch": after, "after parse": after, "after emit": after} {
		_, step, _ := strings.Cut(place, " ")
		onFakeClock(t, place, func(t *testing.T) {
			cfg, _ := routed(Routes{"/": Links("/a", "/b")})
			cfg.OnError = func(p *stage.Page) { t.Errorf("%s has failed: %v", p.URL, p.Error) }
			r := crawl(t, cfg, insert(step, failing(3, time.Minute)))
			equal(t, "pages", r.urls(origin), []string{"/", "/a", "/b"})
			equal(t, "attempt and retries", []any{r.pages[origin+"/a"].Fields["attempt"], r.stats.Retries}, []any{3, 2})
			within(t, "time", r.stats.Elapsed, 2*time.Minute, 2*time.Minute+time.Second)
		})
	}
	withEachStore(t, func(t *testing.T, stores *stores) {
		onFakeClock(t, "when the retries are used up, the next run gets the page", func(t *testing.T) {
			mine := after("parse", failing(4, 0))
			run := func() (r result) {
				cfg, _ := routed(Routes{"/": Links("/a", "/b")})
				stores.use(t, func(store frontier.Store) { cfg.Store = store; r = crawl(t, cfg, mine) })
				return r
			}
			first := run()
			equal(t, "pages", first.urls(origin), []string{"/", "/b"})
			equal(t, "end and cause", fmt.Sprint(first.stats.End, ": ", first.stats.Trouble[0].Cause), "incomplete: not ready")
			equal(t, "pages of the next run", run().urls(origin), []string{"/a"})
		})
	})
}
