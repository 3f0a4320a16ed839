package engine

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A tally counts what the committer sees.
type tally struct {
	started time.Time
	resumed bool

	mu sync.Mutex
	frontier.Stats
	crawled  bool               // some page has answered well, in any run
	obstacle *frontier.Obstacle // the first thing that a seed ran into
}

func newTally(earlier frontier.Counts) *tally {
	return &tally{started: time.Now(), crawled: anyCrawled(earlier), resumed: earlier.TotalPages() > 0}
}

// anyCrawled reports whether some page has got as far as a good answer.
func anyCrawled(c frontier.Counts) bool {
	for outcome := range c.Pages {
		switch stage.Kind(outcome) {
		case stage.KindStage, stage.KindBody, stage.KindTooLarge, stage.KindTooManyLinks, droppedOutcome:
			return true
		}
		if strings.HasPrefix(outcome, "2") {
			return true
		}
	}
	return false
}

func (t *tally) anyCrawled() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.crawled
}

func (t *tally) blame(e *frontier.Entry, status int, err *stage.Error) {
	if t.obstacle != nil {
		return
	}
	t.obstacle = &frontier.Obstacle{URL: e.URL, Status: status, Err: err, Skip: e.Skip, Detail: e.Detail}
	if len(e.Chain.Via) > 0 {
		t.obstacle.From = e.Chain.Via[0]
	}
}

// skipped notes a seed, or a seed's redirect, that is not followed.
func (t *tally) skipped(e *frontier.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.blame(e, 0, nil)
}

// add counts a job, and reports whether any page has been crawled.
func (t *tally) add(j *job) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if j.Skip != "" {
		t.blame(&j.Entry, j.symptom.status, j.symptom.err)
		known := func(w frontier.Wait) bool { return w.Host == j.host.name }
		if j.Skip == stage.SkipUnavailable && len(t.Trouble) < maxWaits && !slices.ContainsFunc(t.Trouble, known) {
			t.Trouble = append(t.Trouble, frontier.Wait{Host: j.host.name, URL: j.URL, Cause: j.Detail, Login: j.symptom.login})
		}
		return t.crawled
	}
	p := j.page
	t.Done++
	t.Bytes += p.Downloaded()
	t.crawled = t.crawled || p.Status/100 == 2 && (p.Error == nil || p.Bytes > 0)
	if p.Error != nil || p.Status >= 400 {
		t.Errors++
		t.blame(&j.Entry, p.Status, p.Error)
	}
	return t.crawled
}

// share takes note of what other workers have crawled.
func (t *tally) share(counts frontier.Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.crawled = t.crawled || anyCrawled(counts)
}

func (t *tally) finish(end frontier.End) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.End, t.Elapsed = end, time.Since(t.started)
}

func (t *tally) snapshot() frontier.Stats {
	t.mu.Lock()
	defer t.mu.Unlock()
	stats := t.Stats
	if stats.Trouble = slices.Clone(stats.Trouble); stats.End == "" {
		stats.Elapsed = time.Since(t.started)
	}
	return stats
}

// failure returns the obstacle of a run that has crawled nothing, or nil.
func (t *tally) failure(shared bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.crawled || t.End == frontier.EndStopped:
	case t.obstacle != nil:
		return t.obstacle
	case t.resumed && t.End == frontier.EndComplete && !shared:
		return &frontier.Obstacle{URL: "in an earlier run", Detail: "every page failed, and counts as done; to try again, use a new state"}
	}
	return nil
}
