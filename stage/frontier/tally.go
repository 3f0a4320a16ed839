package frontier

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

// A tally counts what the committer sees.
type tally struct {
	started time.Time
	resumed bool

	mu sync.Mutex
	Stats
	crawled  bool      // some page has answered well, in any run
	obstacle *Obstacle // the first thing that a seed ran into
}

func newTally(earlier Counts) *tally {
	return &tally{started: time.Now(), crawled: earlier.anyCrawled(), resumed: earlier.TotalPages() > 0}
}

// anyCrawled reports whether some page has got as far as a good answer.
func (c Counts) anyCrawled() bool {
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

// add counts a job, and reports whether any page has been crawled.
func (t *tally) add(j *job) bool {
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
	} else if j.Closed() {
		t.Closed++
	}
	if failed || j.Skip != "" {
		t.blame(&j.Entry, p)
	}
	return t.crawled
}

// share takes note of what other workers have crawled.
func (t *tally) share(counts Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.crawled = t.crawled || counts.anyCrawled()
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
	switch {
	case t.crawled || t.End == EndStopped:
	case t.obstacle != nil:
		return t.obstacle
	case t.resumed && t.End == EndComplete && !f.committer.shared:
		return &Obstacle{URL: "in an earlier run", Detail: "every page failed, and counts as done; to try again, use a new state"}
	}
	return nil
}
