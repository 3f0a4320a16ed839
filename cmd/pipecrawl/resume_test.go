//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

// A keptCrawl is a command with --state and -o.
type keptCrawl struct {
	*testing.T
	state, output string
	args          []string
}

func newKeptCrawl(t *testing.T, args ...string) *keptCrawl {
	dir := t.TempDir()
	c := &keptCrawl{T: t, state: filepath.Join(dir, "state"), output: filepath.Join(dir, "crawl.ndjson")}
	c.args = append(args, "--state", c.state, "-o", c.output)
	return c
}

func (c *keptCrawl) start(more ...string) *process {
	return launch(c.T, slices.Concat(c.args, more)...)
}

func (c *keptCrawl) written() []byte {
	data, err := os.ReadFile(c.output)
	if err != nil {
		c.Fatal(err)
	}
	return data
}

// records returns the output's lines, sorted and without what depends on when they were made.
func (c *keptCrawl) records() []string {
	timed := regexp.MustCompile(`,"(elapsed_ms":\d+|etag":"\\"[^"]*""|last_modified":"[^"]*")`)
	return slices.Sorted(strings.Lines(timed.ReplaceAllString(string(c.written()), "")))
}

func (c *keptCrawl) equals(clean *keptCrawl, records int) {
	c.Helper()
	want := clean.records()
	if diff := cmp.Diff(want, c.records()); diff != "" || len(want) != records {
		c.Errorf("against the clean run's %d records, which should be %d: %s", len(want), records, diff)
	}
}

// killAtRandom starts and kills the crawl until one run ends by itself. The
// runs get longer, so that this happens on a machine of any speed.
func (c *keptCrawl) killAtRandom(afterEach func(), more ...string) {
	r := rand.New(rand.NewPCG(1, 2))
	for kills, span := 0, 10*time.Millisecond; ; kills, span = kills+1, span*9/8 {
		p := c.start(more...)
		timer := time.AfterFunc(time.Duration(r.Int64N(int64(span))), func() { _ = p.Process.Kill() })
		code := exitCodeOf(p.Wait())
		timer.Stop()
		if afterEach(); code == 0 && kills >= 5 {
			return
		} else if code > 0 {
			c.Fatalf("exit code %d after %d kills\n%s", code, kills, &p.stderr)
		}
	}
}

func TestKilledAtRandom(t *testing.T) {
	t.Parallel()
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Slow(4*time.Millisecond, sitetest.Tree(300))})
	args := []string{site.URL, "--skips", "--exclude", "/29.$"}
	clean, killed := newKeptCrawl(t, args...), newKeptCrawl(t, args...)
	clean.start().exits(0)
	killed.killAtRandom(func() {})
	killed.equals(clean, 300)
}

func TestUpdateKilledAtRandom(t *testing.T) {
	t.Parallel()
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Slow(4*time.Millisecond, sitetest.Tree(200))})
	first := newKeptCrawl(t, site.URL)
	first.start().exits(0)
	earlier := first.written()
	clean := newKeptCrawl(t, site.URL, "--exclude", "/19.$")
	clean.start("--since", first.output).exits(0)

	for _, withState := range []bool{true, false} {
		c := newKeptCrawl(t, site.URL, "--exclude", "/19.$")
		if !withState {
			c.args = slices.DeleteFunc(c.args, func(arg string) bool { return arg == "--state" || arg == c.state })
		}
		if err := os.WriteFile(c.output, earlier, 0o600); err != nil {
			t.Fatal(err)
		}
		c.killAtRandom(func() {
			if !bytes.Equal(c.written(), earlier) {
				c.equals(clean, 200)
				if !withState { // or the next run would compare with this one
					_ = os.WriteFile(c.output, earlier, 0o600)
				}
			}
		}, "--since", c.output)
	}
}

func TestSecondProcessIsRefused(t *testing.T) {
	t.Parallel()
	site, release := heldSite(t)
	c := newKeptCrawl(t, site.URL)
	first := c.start()
	eventually(t, "requests in flight", func() bool { return len(site.Fetched()) == 3 })
	if second := c.start().exits(1); !strings.Contains(second.stderr.String(), "in use by another crawl") {
		t.Errorf("the second process says %q", &second.stderr)
	}
	release()
	if first.exits(0); len(c.records()) != 100 {
		t.Errorf("%d records, want 100", len(c.records()))
	}
}

func TestBackOffSurvivesAKill(t *testing.T) {
	t.Parallel()
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.InTurn(sitetest.Status(429, "Retry-After", "3"), sitetest.Links())})
	c := newKeptCrawl(t, site.URL)
	p := c.start()
	eventually(t, "the first request", func() bool { return len(site.Fetched()) == 1 })
	time.Sleep(time.Second) // many times what a pause takes to be committed
	_ = p.Process.Kill()
	p.exits(-1)
	c.start().exits(0)
	if times := site.Times(); len(times) != 2 || times[1].Sub(times[0]) < 2900*time.Millisecond {
		t.Errorf("requests at %v, want two that are 3s apart", times)
	}
}

// A limit on the size of files stands in for a full disk.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Tree(300)})
	clean, c := newKeptCrawl(t, site.URL), newKeptCrawl(t, site.URL)
	clean.start().exits(0)
	for _, blocks := range []int{0, 1, 0, 8, 16, 1, 64} {
		script := fmt.Sprintf(`ulimit -f %d && exec pipecrawl "$@"`, blocks)
		out, err := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, "sh"}, c.args...)...).CombinedOutput()
		if exitCodeOf(err) != 1 || !bytes.Contains(out, []byte("file too large")) || bytes.Count(out, []byte("\n")) != 1 {
			t.Fatalf("with room for %d blocks: %v\n%s", blocks, err, out)
		}
	}
	c.start().exits(0)
	c.equals(clean, 300)
}

// The folder was left by: pipecrawl site --state state -o crawl.ndjson --exclude secret -n 1, and then -n 2.
func TestResumeFormat1(t *testing.T) {
	t.Parallel()
	const kept = "../../testdata/state-v1"
	args := []string{kept + "/site", "--exclude", "secret", "--skips"}
	clean, c := newKeptCrawl(t, args...), newKeptCrawl(t, args...)
	clean.start().exits(0)
	if err := os.CopyFS(filepath.Dir(c.state), os.DirFS(kept)); err != nil {
		t.Fatal(err)
	}
	before := c.written()
	if p := c.start().exits(0); !strings.Contains(p.stderr.String(), "Crawled 4 pages") || !bytes.HasPrefix(c.written(), before) {
		t.Errorf("the crawl did not go on from its 2 pages:\n%s", &p.stderr)
	}
	c.equals(clean, 7)
}
