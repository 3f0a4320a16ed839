package watch

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

func sample() pipecrawl.Stats {
	return pipecrawl.Stats{Stats: frontier.Stats{
		Counts: frontier.Counts{Pages: map[string]int{"200": 1199, "404": 1}, Skips: map[stage.Reason]int{}, Queued: map[int]int{2: 1}},
		End:    frontier.EndComplete, Elapsed: 2340 * time.Millisecond, Done: 1200, Errors: 1, Bytes: 5_000_000,
	}}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSummary(t *testing.T) {
	const pages = "  pages    200: 1,199   404: 1\n"
	s := sample()
	same(t, Summary(s), "Crawled 1,200 pages (5.0 MB) in 2.3s: complete.\n"+pages)
	s.Done, s.Retries = 1, 2
	same(t, Summary(s), "Crawled 1 page (5.0 MB) in 2.3s, 1,200 in all: complete.\n"+pages+"  retried  2 requests\n")
	s.Done, s.Retries, s.Skips = 0, 0, map[stage.Reason]int{"scope": 2, "own\x1b": 2, "trap": 3}
	same(t, Summary(s), "Nothing to add to the 1,200 pages crawled before: complete.\n"+pages+`  skipped  trap: 3   own\x1b: 2   scope: 2`+"\n")
}

func TestEnding(t *testing.T) {
	for want, change := range map[string]func(*pipecrawl.Stats){
		"incomplete, with 2 URLs unread (a.test: status 503)": func(s *pipecrawl.Stats) {
			s.End, s.Skips, s.Trouble = frontier.EndIncomplete, map[stage.Reason]int{stage.SkipUnavailable: 2}, []frontier.Wait{{Host: "a.test", Cause: "status 503"}}
		},
		"cut short by --max-pages-per-host, with 3 URLs left": func(s *pipecrawl.Stats) { s.Skips[stage.SkipBudget] = 3 },
		"cut short by --max-depth, with 1 URL left":           func(s *pipecrawl.Stats) { s.End = frontier.EndMaxDepth },
		"stopped, with 1 URL left":                            func(s *pipecrawl.Stats) { s.End = frontier.EndStopped },
		"broken off, with 1 URL left":                         func(s *pipecrawl.Stats) { s.End = "" },
	} {
		s := sample()
		change(&s)
		same(t, Ending(s), want)
	}
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const counts = "1,200 done, 1 queued, 12.5/s, 1 error"
		s := sample()
		s.Waits = []frontier.Wait{{Host: "a.test\n", Until: time.Now().Add(time.Minute), Cause: "delay"}}
		same(t, Progress(s, 12.5), counts+`; a.test\n waits 1m0s (delay)`)
		s.Requests = []frontier.Wait{{URL: "http://b.test/"}}
		same(t, Progress(s, 12.5), counts)
	})
}

func TestMetrics(t *testing.T) {
	s := sample()
	s.Steps = []pipecrawl.StepStats{{Name: "a\"b\\c\nd", Busy: 1500 * time.Millisecond}}
	w := httptest.NewRecorder()
	Metrics(func() pipecrawl.Stats { return s }).ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for _, want := range []string{
		"# TYPE pipecrawl_pages_total counter\n" + `pipecrawl_pages_total{outcome="200"} 1199`,
		"# TYPE pipecrawl_queued gauge\npipecrawl_queued 1",
		"pipecrawl_bytes_total 5000000",
		`pipecrawl_stage_busy_seconds_total{stage="a\"b\\c\nd"} 1.5`,
	} {
		if !strings.Contains(w.Body.String(), "\n"+want+"\n") {
			t.Errorf("want %q in:\n%s", want, w.Body)
		}
	}
}

func TestScreen(t *testing.T) {
	const erase = "\r\x1b[K"
	file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	s := NewScreen(file, file)
	s.Follow(nil)() // a file gets no progress, so the stats are never asked for

	long := strings.Repeat("x", 100)
	s.show(long)
	if _, err := io.WriteString(s.Stderr, "a warning\n"); err != nil {
		t.Fatal(err)
	}
	s.Close()
	s.show("too late")
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	same(t, string(got), "\r"+long[:79]+"\x1b[K"+erase+"a warning\n"+long[:79]+erase)
}
