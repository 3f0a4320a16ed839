package frontier

import (
	"context"
	"slices"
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
