//go:build unix

package main

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

// faultyCheck returns the arguments of a check of a tree in which each page has
// a broken link and a broken anchor of its own, and some that all pages share.
func faultyCheck(t *testing.T, pages int) (args []string, problems int) {
	other := sitetest.Serve(t, sitetest.Routes{"/robots.txt": sitetest.Text("User-agent: *\nDisallow: /shy"), "/": sitetest.HTML("<p id=a>")})
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Slow(4*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" || r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		sitetest.Tree(pages)(w, r)
		for _, ref := range []string{"?lost", "#lost", "http://a b/", other.URL + "/#a", other.URL + "/#b", other.URL + "/shy"} {
			_, _ = w.Write([]byte(`<a href="` + ref + `">x</a>`))
		}
	})})
	return []string{"check", site.URL, "--format", "json", "--fail-on", "none"}, 2*pages + 3
}

func sameProblems(t *testing.T, want, got string, problems int) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" || strings.Count(want, "\n") != problems {
		t.Errorf("against a plain check's %d problems, which should be %d: %s", strings.Count(want, "\n"), problems, diff)
	}
}

func TestCheckKilledAtRandom(t *testing.T) {
	t.Parallel()
	args, problems := faultyCheck(t, 100)
	want := launch(t, args...).exits(0).stdout.String()
	killed := newKeptCrawl(t, args...)
	killed.killAtRandom(func() {})
	sameProblems(t, want, string(killed.written()), problems)
	if said := killed.start().exits(0).stderr.String(); !strings.Contains(said, "to check the site again, use a new state") {
		t.Errorf("a run with nothing to do said: %s", said)
	}
}

func TestCheckGivesEveryWorkerTheWholeResult(t *testing.T) {
	t.Parallel()
	args, problems := faultyCheck(t, 60)
	want := launch(t, args...).exits(0).stdout.String()
	args = append(args, "--state", pgtest.ForTest(t).URL)
	launch(t, append(args, "--max-pages", "10")...).exits(exitFailed)
	for _, worker := range []*process{launch(t, args...), launch(t, args...), launch(t, args...)} {
		sameProblems(t, want, worker.exits(0).stdout.String(), problems)
	}
}

func TestCheckRefusesAnotherState(t *testing.T) {
	t.Parallel()
	site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.Tree(5)})
	try := func(t *testing.T, state func(name string) []string) {
		crawl, check := append(state("crawl"), site.URL), append(state("check"), site.URL)
		launch(t, crawl...).exits(0)
		launch(t, append([]string{"check"}, check...)...).exits(0)
		for want, args := range map[string][]string{
			`started without "pipecrawl check"`: slices.Concat([]string{"check"}, crawl),
			`started with "pipecrawl check"`:    check,
			"without --offline":                 slices.Concat([]string{"check", "--offline"}, check),
			"--anchors all":                     slices.Concat([]string{"check", "--anchors", "none"}, check),
			"with the seeds":                    slices.Concat([]string{"check", site.URL + "/2"}, check),
		} {
			if said := launch(t, args...).exits(exitFailed).stderr.String(); !strings.Contains(said, want) {
				t.Errorf("%v: want %q in: %s", args, want, said)
			}
		}
	}
	t.Run("folder", func(t *testing.T) {
		dir := t.TempDir()
		try(t, func(name string) []string { return []string{"--state", filepath.Join(dir, name)} })
	})
	t.Run("postgres", func(t *testing.T) {
		db := pgtest.ForTest(t)
		try(t, func(name string) []string { return []string{"--state", db.URL, "--crawl", name} })
	})
}

func TestCheckThatIsShutOut(t *testing.T) {
	t.Parallel()
	walls := map[string]http.HandlerFunc{
		"status 503": sitetest.Status(http.StatusServiceUnavailable),
		"/login":     sitetest.Redirect(http.StatusFound, "/login"),
		"challenge":  sitetest.HTML("<title>Just a moment...</title>"),
	}
	try := func(t *testing.T, cause string, state ...string) {
		var requests atomic.Int64
		var mended atomic.Bool
		site := sitetest.Serve(t, sitetest.Routes{"/robots.txt": http.NotFound, "/login": sitetest.HTML("<title>Log in</title><input type=password>"),
			"*": func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) > 20 && !mended.Load() {
					walls[cause](w, r)
					return
				}
				sitetest.Tree(100)(w, r)
				_, _ = w.Write([]byte(`<a id="end" href="/60#end">x</a>`))
			}})
		args := append([]string{"check", site.URL, "-H", "Cookie: id=1", "--patience", "100ms", "--retries", "0", "--format", "json"}, state...)
		first := launch(t, args...).exits(exitFailed)
		said, found := first.stderr.String(), first.stdout.String()
		if n := strings.Count(found, "\n"); n == 0 || n != strings.Count(found, `"verdict":"unverified","reason":"unavailable"`) {
			t.Errorf("want only unavailable links, got:\n%s", found)
		}
		if !regexp.MustCompile(`incomplete: .* could not be read: .*` + cause).MatchString(said) {
			t.Errorf("want the cause %q in: %s", cause, said)
		}
		mended.Store(true)
		if second := launch(t, args...).exits(0); second.stdout.String() != "" || !strings.Contains(second.stderr.String(), "on 100 pages") {
			t.Errorf("the next run gave:\n%s%s", &second.stdout, &second.stderr)
		}
	}
	for cause := range walls {
		t.Run("folder", func(t *testing.T) {
			t.Parallel()
			try(t, cause, "--state", t.TempDir())
		})
	}
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		try(t, "status 503", "--state", pgtest.ForTest(t).URL)
	})
}
