package frontier_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/disk"
)

// A keptCrawl is one with a state folder and an output file.
type keptCrawl struct {
	*testing.T
	cfg           pipecrawl.Config
	state, output string
}

func newKeptCrawl(t *testing.T, seed string) *keptCrawl {
	dir := t.TempDir()
	cfg := pipecrawl.Config{Seeds: []string{seed}, Skips: true, Exclude: []*regexp.Regexp{regexp.MustCompile(`/1[12]$`)}}
	return &keptCrawl{t, cfg, filepath.Join(dir, "state"), filepath.Join(dir, "crawl.ndjson")}
}

func (c *keptCrawl) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *keptCrawl) run() error { return c.runWith(nil, pipecrawl.NDJSONFile(c.output)) }

func (c *keptCrawl) runWith(crash *crashPlan, outputs ...frontier.Output) error {
	store, err := disk.Open(c.state)
	c.must(err)
	defer func() { c.must(store.Close()) }()
	if c.cfg.Store = store; crash != nil {
		crash.Store, c.cfg.Store = store, crash
	}
	p, err := pipecrawl.New(c.cfg)
	c.must(err)
	return p.Run(c.Context(), outputs...)
}

func (c *keptCrawl) written() []byte {
	data, err := os.ReadFile(c.output)
	if !errors.Is(err, os.ErrNotExist) {
		c.must(err)
	}
	return data
}

func (c *keptCrawl) write(data []byte) { c.must(os.WriteFile(c.output, data, 0o600)) }

// records returns the output's lines, sorted and without their timings.
func (c *keptCrawl) records() []string {
	return slices.Sorted(strings.Lines(regexp.MustCompile(`"elapsed_ms":\d+,`).ReplaceAllString(string(c.written()), "")))
}

var errCrash = errors.New("crash")

// A crashPlan is a store and an output, which fail for good from the nth time
// that the crawl comes to a step.
type crashPlan struct {
	frontier.Store
	step string
	n    int
}

func (c *crashPlan) at(step string) error {
	if step == c.step {
		c.n--
	}
	if c.n <= 0 {
		return errCrash
	}
	return nil
}

func (c *crashPlan) Write(*stage.Page) error { return c.at("buffered") }
func (c *crashPlan) Flush() error            { return c.at("appended") }

func (c *crashPlan) Commit(ctx context.Context, b *frontier.Batch) (frontier.Update, error) {
	if err := c.at("synced"); err != nil {
		return frontier.Update{}, err
	}
	update, err := c.Store.Commit(ctx, b)
	return update, errors.Join(err, c.at("committed"))
}

func TestCrashAtEachStepOfACommit(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Tree(16), "/9": sitetest.Redirect(302, "/moved"), "/moved": sitetest.Links()})
	clean := newKeptCrawl(t, site.URL)
	clean.must(clean.run())
	want := clean.records()
	if len(want) != 17 {
		t.Fatalf("the clean run has %d records, want 15 pages and 2 skips", len(want))
	}

	for _, step := range []string{"buffered", "appended", "torn", "synced", "committed"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			for n := 1; ; n++ {
				c := newKeptCrawl(t, site.URL)
				crashed := false
				for range 2 { // the second crash is in a resumed run
					plan := &crashPlan{step: strings.Replace(step, "torn", "appended", 1), n: n}
					before := c.written()
					err := c.runWith(plan, pipecrawl.NDJSONFile(c.output), plan)
					if !errors.Is(err, errCrash) {
						c.must(err)
						break
					}
					if crashed = true; step == "torn" && !bytes.Equal(before, c.written()) {
						c.write(append(c.written(), `{"type":"pa`...))
					}
				}
				c.must(c.run())
				if diff := cmp.Diff(want, c.records()); diff != "" {
					t.Fatalf("after a crash at time %d: %s", n, diff)
				}
				if !crashed {
					if n < 4 {
						t.Errorf("the crawl came to the step only %d times", n-1)
					}
					return
				}
			}
		})
	}
}

func TestOutputRefusals(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Tree(10)})
	c := newKeptCrawl(t, site.URL)
	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("error %v, want one with %q", err, want)
		}
	}
	refusedWith := func(content []byte, want string) {
		t.Helper()
		c.write(content)
		if refused(c.run(), want); !bytes.Equal(c.written(), content) {
			t.Fatalf("the refusal with %q changed the file", want)
		}
	}

	refusedWith([]byte("precious\n"), "was not written by this crawl")
	c.write(nil)
	c.cfg.MaxPages, c.cfg.Skips = 4, false
	c.must(c.run())
	good := c.written()
	c.cfg.MaxPages = 0

	refusedWith(good[:len(good)-1], "is shorter")
	refusedWith(bytes.Replace(good, []byte("page"), []byte("PAGE"), 1), "has been edited")
	refusedWith(append(slices.Clip(good), "{}\n"...), "has been edited")
	c.must(os.Remove(c.output))
	refused(c.run(), "is missing")
	refused(c.runWith(nil), "started with --output")
	c.write(good)
	refused(c.runWith(nil, pipecrawl.NDJSONFile(c.output), frontier.NewFile("--warc", c.output+".warc", nil)), "started without --warc")
	c.cfg.Assets = true
	refusedWith(good, "cannot go on with --assets")

	c.cfg.Assets = false
	c.must(c.run())
	if n := len(c.records()); n != 10 || len(site.Fetched()) != 10 || !bytes.HasPrefix(c.written(), good) {
		t.Errorf("%d records of %d requests, want 10 that go on from the first run's", n, len(site.Fetched()))
	}
}

// A crawl that has committed no record has only the file's name to go by.
func TestEmptyMarkSparesAnotherFile(t *testing.T) {
	c := newKeptCrawl(t, sitetest.Serve(t, sitetest.Routes{"*": sitetest.Tree(1)}).URL)
	if err := c.runWith(&crashPlan{step: "committed", n: 1}, pipecrawl.NDJSONFile(c.output)); !errors.Is(err, errCrash) {
		t.Fatal(err)
	}
	c.output += ".other"
	c.write([]byte("precious\n"))
	if err := c.run(); err == nil || string(c.written()) != "precious\n" {
		t.Errorf("error %v, and the other file holds %q", err, c.written())
	}
}

func TestResumeToADevice(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Tree(4)})
	c := newKeptCrawl(t, site.URL)
	c.output = os.DevNull
	for c.cfg.MaxPages = 2; c.cfg.MaxPages <= 4; c.cfg.MaxPages += 2 {
		c.must(c.run())
	}
	if got := site.Fetched(); len(got) != 4 {
		t.Errorf("fetched %v, want 4 pages", got)
	}
}
