package frontier

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

// End says why a run ended.
type End string

// The ends of a run. A run that is under way, or has failed, has none.
const (
	EndComplete End = "complete" // nothing is left to request
	EndMaxDepth End = "max-depth"
	EndMaxPages End = "max-pages"
	EndMaxTime  End = "max-time"
	EndStopped  End = "stopped" // by Stop or by a stage
)

// reason says why a URL that is still queued at the end was not requested.
func (e End) reason(tooDeep bool) stage.Reason {
	switch {
	case tooDeep:
		return stage.SkipDepth
	case e == EndStopped:
		return stage.SkipStopped
	}
	return stage.SkipBudget
}

// maxWaits is the most hosts that [Stats] lists as waiting.
const maxWaits = 20

// Stats are a crawl's counts at one moment.
type Stats struct {
	// Counts are of the whole crawl, earlier runs included. Once the run has
	// ended, what is still queued is among the skips too.
	Counts
	End     End
	Elapsed time.Duration

	// These are of this run.
	Done    int // pages
	Errors  int // pages with an error, or a status of 400 or more
	Retries int
	Closed  int   // URLs skipped because their robots.txt was unavailable
	Bytes   int64 // downloaded

	Requests []Request // in flight, the oldest first
	Waiting  int       // hosts that wait out a delay or a back-off
	Waits    []Wait    // some of those
}

// A Request is one that is in flight.
type Request struct {
	URL   string
	Since time.Time
}

// A Wait is a host that has work, and may not be asked yet.
type Wait struct {
	Host  string
	Until time.Time
	Cause string
}

// Stats returns the counts. It may be called at any time, from any goroutine.
func (f *Frontier) Stats(ctx context.Context) (Stats, error) {
	t := f.tally
	t.mu.Lock()
	stats := t.Stats
	t.mu.Unlock()
	if stats.End == "" {
		stats.Elapsed = time.Since(t.started)
	}
	f.scheduler.describe(&stats)

	var err error
	if stats.Counts, err = f.committer.Store.Count(ctx); err == nil && stats.End != "" {
		for depth, n := range stats.Queued {
			stats.Skips[stats.End.reason(depth > f.committer.MaxDepth)] += n
		}
	}
	return stats, err
}

func (s *scheduler) describe(stats *Stats) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.Retries, stats.Waiting = s.retried, s.asleep.Len()
	for _, j := range s.jobs {
		if j.active {
			stats.Requests = append(stats.Requests, Request{j.URL, j.started})
		}
	}
	for origin, since := range s.loading {
		stats.Requests = append(stats.Requests, Request{origin + "/robots.txt", since})
	}
	slices.SortFunc(stats.Requests, func(a, b Request) int { return a.Since.Compare(b.Since) })
	for _, h := range s.asleep.hosts[:min(s.asleep.Len(), maxWaits)] {
		cause := "delay"
		switch {
		case h.robotsFailures > 0:
			cause = "robots.txt failed"
		case h.health != nil && h.health.streak > 0:
			cause = h.health.last.Message
		case len(h.retries) > 0:
			cause = "retry"
		}
		stats.Waits = append(stats.Waits, Wait{h.name, h.wake, cause})
	}
}

// A tally counts what the committer sees.
type tally struct {
	started time.Time

	mu sync.Mutex
	Stats
	crawled  bool      // some page, in this run or an earlier one, has answered well
	obstacle *Obstacle // the first thing that a seed ran into
}

func newTally(resumed bool) *tally { return &tally{started: time.Now(), crawled: resumed} }

// An Obstacle is the error of a run in which no seed could be crawled. It
// describes what the first one ran into.
type Obstacle struct {
	URL    string
	Status int          // what the URL answered,
	Err    *stage.Error // or how it failed,
	Skip   stage.Reason // or why it was not requested
	Detail string
	From   string // the seed, if URL is where it redirects to
}

func (o *Obstacle) Error() string {
	what := o.URL
	if o.From != "" {
		what = fmt.Sprintf("%s redirects to %s", o.From, o.URL)
	}
	why := o.Detail
	switch {
	case o.Err != nil:
		why = fmt.Sprintf("%s error: %s", o.Err.Kind, o.Err.Message)
	case o.Status != 0:
		why = strings.TrimSpace(fmt.Sprintf("status %d %s", o.Status, http.StatusText(o.Status)))
	case o.Skip == stage.SkipRobots && !strings.HasPrefix(why, stage.RobotsUnavailable):
		why = "robots.txt forbids it: " + why
	case why == "":
		why = "skipped: " + string(o.Skip)
	}
	return fmt.Sprintf("nothing could be crawled: %s: %s", what, why)
}

func (t *tally) blame(e *Entry, p *stage.Page) {
	if t.obstacle != nil {
		return
	}
	t.obstacle = &Obstacle{URL: e.URL, Skip: e.Skip, Detail: e.Detail}
	if p != nil && e.Skip == "" {
		t.obstacle.Status, t.obstacle.Err = p.Status, p.Error
	}
	if len(e.Chain.Via) > 0 {
		t.obstacle.From = e.Chain.Via[0]
	}
}

// skipped notes a seed, or a seed's redirect, that is not followed.
func (t *tally) skipped(e *Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.blame(e, nil)
}

func (t *tally) add(j *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := j.page
	failed := p.Error != nil || p.Status >= 400
	if j.Skip == "" {
		t.Done++
		t.Bytes += p.Downloaded()
		t.crawled = t.crawled || p.Status/100 == 2 && (p.Error == nil || p.Bytes > 0)
		if failed {
			t.Errors++
		}
	} else if strings.HasPrefix(j.Detail, stage.RobotsUnavailable) {
		t.Closed++
	}
	if failed || j.Skip != "" {
		t.blame(&j.Entry, p)
	}
}

// share takes note of what other workers have crawled.
func (t *tally) share(counts Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.crawled = t.crawled || counts.Pages["200"] > 0
}

func (t *tally) finish(end End) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.End, t.Elapsed = end, time.Since(t.started)
}

// Obstacle returns an [*Obstacle] if the run has ended with no seed crawled,
// and not because it was stopped. Otherwise it returns nil.
func (f *Frontier) Obstacle() error {
	t := f.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.crawled || t.obstacle == nil || t.End == EndStopped {
		return nil
	}
	return t.obstacle
}
