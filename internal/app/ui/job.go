package ui

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/advice"
	"github.com/pipecrawl/pipecrawl/internal/app/report"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const stopGrace = time.Second // for the requests in flight, after Stop

// A job is one crawl. Its records and its report are in files.
type job struct {
	id, url         string
	records, report *spool // to be read once it has finished
	cancel          context.CancelFunc
	done            chan struct{}

	mu       sync.Mutex
	pipeline *pipecrawl.Pipeline // nil once it has run
	stopped  bool
	state    state
}

func startJob(o Options, seed string, c choices) (*job, error) {
	url, err := urlx.Seed(seed)
	if err != nil {
		return nil, err
	}
	j := &job{id: rand.Text(), done: make(chan struct{})}
	j.url, _, _ = urlx.CutUserinfo(url)
	j.state = state{ID: j.id, URL: j.url, Choices: c, Running: true}
	if j.records, err = newSpool(); err != nil {
		return nil, err
	}
	if j.report, err = newSpool(); err != nil {
		j.records.discard()
		return nil, err
	}
	if j.pipeline, err = c.pipeline(o, url); err != nil {
		j.records.discard()
		j.report.discard()
		return nil, err
	}
	var ctx context.Context
	ctx, j.cancel = context.WithCancel(context.Background())
	go j.run(ctx)
	return j, nil
}

func (j *job) run(ctx context.Context) {
	status, unrecorded, err := j.crawl(ctx)
	if _, nothing := errors.AsType[*frontier.Obstacle](err); nothing {
		status = ""
	} else if j.records.size > 0 {
		err = cmp.Or(err, j.writeReport(unrecorded))
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.Running, j.state.Status, j.state.HasReport = false, status, j.report.size > 0
	if err != nil {
		j.state.Error = err.Error() + advice.ForPage(err)
	}
	close(j.done)
}

// crawl runs the pipeline, and lets go of it and its memory. It returns why a
// linked URL may have no record: a crawl that is broken off writes no skips.
func (j *job) crawl(ctx context.Context) (status string, unrecorded stage.Reason, err error) {
	out := pipecrawl.NDJSON(j.records)
	unrecorded = report.SkipNoRecord
	if err = j.pipeline.Run(ctx, out, frontier.OutputFunc(j.show)); err != nil {
		unrecorded = stage.SkipStopped
	}
	if errors.Is(err, context.Canceled) {
		err = out.Flush()
	}
	stats := j.pipeline.Stats()

	j.mu.Lock()
	defer j.mu.Unlock()
	j.pipeline, j.state.Status = nil, "Making the report…"
	if j.stopped && stats.End == "" {
		stats.End = frontier.EndStopped
	}
	if !j.state.Choices.Recursive && stats.End != frontier.EndStopped {
		return "Found " + watch.Count(j.state.Found, "link") + ".", unrecorded, err
	}
	summary := "Crawled " + watch.Count(stats.Done, "page") + ": " + watch.Ending(stats) + "."
	if n := stats.Skips[stage.SkipAction]; n > 0 { // too risky for a box
		summary += " " + watch.Count(n, "URL") + " not requested, as that may change something; to lift this, start pipecrawl ui with --follow-actions."
	}
	return summary, unrecorded, err
}

func (j *job) writeReport(unrecorded stage.Reason) error {
	r, err := report.Read(j.records.reader(), report.Options{Unrecorded: unrecorded, GetSitemaps: `tick "recursive" and "read sitemaps"`})
	if err != nil {
		return err
	}
	return r.WriteHTML(j.report)
}

func (j *job) show(p *stage.Page) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.add(p)
	return nil
}

// snapshot returns the state, without the rows among the first has.
func (j *job) snapshot(has int) state {
	j.mu.Lock()
	s, pipeline, stopped := j.state.since(has), j.pipeline, j.stopped
	j.mu.Unlock()

	if pipeline != nil && stopped {
		s.Status = "Stopping…"
	} else if pipeline != nil {
		s.Status = progress(j.url, pipeline.Stats())
	}
	return s
}

func (j *job) finished() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// stop ends the crawl in good order, but does not wait long for a slow page.
func (j *job) stop() {
	j.mu.Lock()
	pipeline := j.pipeline
	j.stopped = true
	j.mu.Unlock()
	if pipeline != nil {
		pipeline.Stop()
		time.AfterFunc(stopGrace, j.cancel)
	}
}

// discard ends the crawl or the making of its report at once, and removes both.
func (j *job) discard() {
	j.cancel()
	j.records.discard()
	j.report.discard()
	<-j.done
}
