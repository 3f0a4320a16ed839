package pipecrawl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

const origin = "http://a.test"

func tree(pages int) pipecrawl.Config {
	return pipecrawl.Config{Seeds: []string{origin}, Transport: newWeb(withRobots("User-agent: *\nDisallow: /no", Tree(pages)))}
}

func mustNew(t *testing.T, cfg pipecrawl.Config) *pipecrawl.Pipeline {
	t.Helper()
	p, err := pipecrawl.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// on does something to one page.
func on(path string, do func(*stage.Page) error) func(*stage.Page) error {
	return func(p *stage.Page) error {
		if p.URL != origin+path {
			return nil
		}
		return do(p)
	}
}

// Wherever a stage stands, the links that it adds are treated like any others.
func TestStageAddsLinks(t *testing.T) {
	for _, step := range mustNew(t, tree(1)).Steps() {
		r := crawl(t, tree(1), after(step.Name, on("/", func(p *stage.Page) error {
			p.Links = append(p.Links, stage.Link{URL: "x/../added#f"}, stage.Link{URL: "/no"}, stage.Link{URL: "//b.test"})
			return nil
		})))
		equal(t, "pages after "+step.Name, r.urls(origin), []string{"/", "/added"})
		equal(t, "skips after "+step.Name, r.stats.Skips, map[stage.Reason]int{"robots": 1, "scope": 1})
		equal(t, "the record lists it", strings.Contains(string(r.pages[origin+"/"].Line()), `"http://a.test/added"`), true)
	}
}

func TestLateTwinOfSkippedLinkIsJudged(t *testing.T) {
	cfg := pipecrawl.Config{Seeds: []string{origin}, Transport: newWeb(Links("//b.test/"))}
	r := crawl(t, cfg, after("robots", func(p *stage.Page) error {
		p.Links = append(p.Links, stage.Link{URL: "//b.test/#again"})
		return nil
	}))
	equal(t, "outcome", r.outcome("http://b.test/"), "skip scope")
}

func TestStageChangesLinks(t *testing.T) {
	r := crawl(t, tree(4), after("robots", on("/", func(p *stage.Page) error {
		p.Links[1].Skip = "mine"
		p.Links[2].URL += "?changed"
		return nil
	})))
	equal(t, "pages", r.urls(origin), []string{"/", "/2?changed", "/3"})
	equal(t, "the marked link", r.outcome(origin+"/1"), "skip mine")
}

func TestStageDropsPages(t *testing.T) {
	drop := on("/1", func(p *stage.Page) error { p.Drop(); return nil })
	r := crawl(t, tree(5), after("fetch", drop))
	equal(t, "its links are followed", r.urls(origin), []string{"/", "/2", "/3", "/4"})

	r = crawl(t, tree(5), func(p *pipecrawl.Pipeline) error {
		return p.InsertBefore("fetch", stage.Step{Name: "mine", Stage: stage.Func(func(_ context.Context, p *stage.Page) error { return drop(p) })})
	})
	equal(t, "before the fetch", r.urls(origin), []string{"/", "/2", "/3"})
}

func TestStageFails(t *testing.T) {
	mine := errors.New("my error")
	for want, do := range map[string]func(*stage.Page) error{
		"step mine: my error":                               func(*stage.Page) error { return mine },
		"step mine: panic: oops":                            func(*stage.Page) error { panic("oops") },
		"step emit: json: unsupported type: chan struct {}": func(p *stage.Page) error { p.Set("x", make(chan struct{})); return nil }, //nolint:unparam // the table sets its type
	} {
		var told []string
		cfg := tree(5)
		cfg.OnError = func(p *stage.Page) { told = append(told, fmt.Sprint(p.URL, " ", p.Error.Kind, " ", p.Error)) }
		r := crawl(t, cfg, after("parse", on("/1", do)))
		equal(t, "told", told, []string{origin + "/1 stage " + want})
		equal(t, "the crawl went on", len(r.pages), 5)
		equal(t, "the cause is kept", errors.Is(r.pages[origin+"/1"].Error, mine), strings.Contains(want, "my error"))
	}
}

func TestStageEndsTheRun(t *testing.T) {
	cfg := tree(100_000)
	r := crawl(t, cfg, after("parse", on("/1", func(*stage.Page) error { return stage.ErrStop })))
	equal(t, "end", fmt.Sprint(r.err, r.stats.End, r.outcome(origin+"/1")), "<nil>stoppedOK")
	equal(t, "a record for each request", len(r.pages), len(cfg.Transport.(*web).starts["a.test"]))

	mine := errors.New("my error")
	cfg = tree(20)
	cfg.Store = frontier.NewMemory()
	r = crawl(t, cfg, after("parse", on("/1", func(*stage.Page) error { return stage.Fatal(mine) })))
	equal(t, "a fatal error", errors.Is(r.err, mine) && r.pages[origin+"/1"] == nil, true)
	equal(t, "pages, with those of a second run", len(r.pages)+len(crawl(t, cfg).pages), 20)
}

func TestResumingAFailedCrawlFails(t *testing.T) {
	cfg := pipecrawl.Config{Seeds: []string{origin}, Transport: newWeb(Status(404)), Store: frontier.NewMemory()}
	for _, want := range []string{"status 404", "use a new state"} {
		if err := crawl(t, cfg).err; !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestBadEdits(t *testing.T) {
	p, step := mustNew(t, tree(1)), stage.Step{Name: "parse", Stage: stage.Emit{}}
	for want, err := range map[string]error{
		`no step "prase"; the steps are fetch, parse,`: p.InsertAfter("prase", step),
		`a step "parse" already`:                       p.InsertBefore("emit", step),
		"a name and a stage":                           p.InsertBefore("emit", stage.Step{}),
		"not removed":                                  p.Remove("fetch"),
		"at least one worker":                          p.SetWorkers("parse", 0),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for want, cfg := range map[string]pipecrawl.Config{
		"ftp://a.test":        {Seeds: []string{"ftp://a.test"}},
		"PerHost is negative": {PerHost: -1},
		"galaxy":              {Scope: "galaxy"},
		"[":                   {DropParams: []string{"["}},
	} {
		if _, err := pipecrawl.New(cfg); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	p := mustNew(t, pipecrawl.Config{})
	equal(t, "no seeds", errors.Is(p.Run(t.Context()), pipecrawl.ErrNoSeeds), true)
	equal(t, "a second run fails", p.Run(t.Context()) != nil, true)
}

// A fake clock's bubble also fails a test that leaves a goroutine behind.
func TestEnding(t *testing.T) {
	onFakeClock(t, "leaving the loop", func(t *testing.T) {
		cfg := tree(300)
		cfg.Store = frontier.NewMemory()
		seen := map[string]int{}
		for range 2 {
			for p, err := range mustNew(t, cfg).Pages(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				if seen[p.URL]++; len(seen) == 40 {
					break
				}
			}
		}
		for url, n := range seen {
			equal(t, url, n, 1)
		}
		equal(t, "pages of both runs", len(seen), 300)
	})
	onFakeClock(t, "a panic in the loop", func(t *testing.T) {
		defer func() { equal(t, "recovered", recover(), any("mine")) }()
		for _, err := range mustNew(t, tree(300)).Pages(t.Context()) {
			equal(t, "error", err, nil)
			panic("mine")
		}
	})
	onFakeClock(t, "a cancelled context", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		p := mustNew(t, pipecrawl.Config{Seeds: []string{origin}, Transport: newWeb(withRobots("", Slow(time.Hour, nil)))})
		for page, err := range p.Pages(ctx) {
			equal(t, "only the error", page == nil && errors.Is(err, context.DeadlineExceeded), true)
		}
		equal(t, "still queued", p.Stats().TotalQueued(), 1)
	})
	onFakeClock(t, "an output that fails", func(t *testing.T) {
		r, w := io.Pipe()
		_ = r.Close()
		equal(t, "error", errors.Is(mustNew(t, tree(300)).Run(t.Context(), pipecrawl.NDJSON(w)), io.ErrClosedPipe), true)
	})
	onFakeClock(t, "a slow reader slows the crawl", func(t *testing.T) {
		cfg, pages := tree(5000), 0
		p := mustNew(t, cfg)
		ahead := pipecrawl.DefaultConcurrency // pages that may wait, beside one for each worker
		for _, step := range p.Steps() {
			ahead += step.Workers
		}
		for _, err := range p.Pages(t.Context()) {
			equal(t, "error", err, nil)
			if pages++; pages == 500 {
				synctest.Wait()
				break
			}
		}
		if requests := len(cfg.Transport.(*web).starts["a.test"]); requests > 500+ahead {
			t.Errorf("%d requests for 500 pages", requests)
		}
	})
}

func TestBodiesThatWereAskedForAreKept(t *testing.T) {
	cfg := pipecrawl.Config{Seeds: numbered(origin+"/%d", 300), Transport: newWeb(func(w http.ResponseWriter, r *http.Request) { HTML(r.URL.Path)(w, r) })}
	bodies := map[string][]byte{}
	for p, err := range mustNew(t, cfg).Pages(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if len(p.URL)%2 == 0 {
			bodies[p.URL] = p.Body()
		}
	}
	equal(t, "some were kept", len(bodies) > 50, true)
	for url, body := range bodies {
		equal(t, "body", origin+string(body), url)
	}
}
