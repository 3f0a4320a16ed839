package ui

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/report"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxRows   = 1000        // kept in memory and in the page
	stopGrace = time.Second // for the requests in flight, after Stop
)

// A state is what the page shows of a crawl. The zero value is no crawl.
type state struct {
	ID        string `json:"id"`
	URL       string `json:"url"` // without a password
	Recursive bool   `json:"recursive"`
	Running   bool   `json:"running"`
	Status    string `json:"status"`
	Error     string `json:"error"`
	HasReport bool   `json:"hasReport"`
	Found     int    `json:"found"` // rows in all
	Rows      []row  `json:"rows"`  // a site's latest pages, or a page's first links
}

type row struct {
	URL     string `json:"url"`
	Outcome string `json:"outcome,omitempty"`
	Note    string `json:"note,omitempty"`
}

// A job is one crawl. Its records and its report are in files.
type job struct {
	id              string
	records, report *spool // to be read once it has finished
	cancel          context.CancelFunc
	done            chan struct{}

	mu       sync.Mutex
	pipeline *pipecrawl.Pipeline // nil once it has run
	stopped  bool
	state    state
}

func startJob(o Options, seed string, recursive bool) (*job, error) {
	url, err := urlx.Seed(seed)
	if err != nil {
		return nil, err
	}
	cfg := o.Config
	cfg.Seeds, cfg.MoreSeeds, cfg.Folders = []string{url}, nil, nil
	if !recursive { // the page may be wherever it redirects to
		cfg.MaxDepth, cfg.Scope, cfg.Prefixes, cfg.Sitemaps = new(0), urlx.ScopeAny, nil, false
	}
	j := &job{id: rand.Text(), done: make(chan struct{})}
	j.state = state{ID: j.id, Recursive: recursive, Running: true}
	j.state.URL, _, _ = urlx.CutUserinfo(url)
	if j.pipeline, err = o.New(cfg); err != nil {
		return nil, err
	}
	if j.records, err = newSpool(); err != nil {
		return nil, err
	}
	if j.report, err = newSpool(); err != nil {
		j.records.discard()
		return nil, err
	}
	var ctx context.Context
	ctx, j.cancel = context.WithCancel(context.Background())
	go j.run(ctx, o.Explain)
	return j, nil
}

func (j *job) run(ctx context.Context, explain func(error) string) {
	status, err := j.crawl(ctx)
	if _, nothing := errors.AsType[*frontier.Obstacle](err); nothing {
		status = ""
	} else if j.records.size > 0 {
		err = cmp.Or(err, j.writeReport())
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state.Running, j.state.Status, j.state.HasReport = false, status, j.report.size > 0
	if err != nil {
		j.state.Error = explain(err)
	}
	close(j.done)
}

// crawl runs the pipeline, and lets go of it and its memory.
func (j *job) crawl(ctx context.Context) (status string, err error) {
	out := pipecrawl.NDJSON(j.records)
	if err = j.pipeline.Run(ctx, out, frontier.OutputFunc(j.show)); errors.Is(err, context.Canceled) {
		err = out.Flush()
	}
	stats := j.pipeline.Stats()

	j.mu.Lock()
	defer j.mu.Unlock()
	j.pipeline, j.state.Status = nil, "Making the report…"
	if j.stopped && stats.End == "" {
		stats.End = frontier.EndStopped
	}
	if !j.state.Recursive && stats.End != frontier.EndStopped {
		return "Found " + watch.Count(j.state.Found, "link") + ".", err
	}
	return "Crawled " + watch.Count(stats.Done, "page") + ": " + watch.Ending(stats) + ".", err
}

func (j *job) writeReport() error {
	r, err := report.Read(j.records.reader(), func(*records.LineError) {}) // the report counts them
	if err != nil {
		return err
	}
	return r.WriteHTML(j.report)
}

// show adds the rows for a page.
func (j *job) show(p *stage.Page) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := &j.state
	if s.Recursive {
		r := row{p.URL, strconv.Itoa(p.Status), cmp.Or(p.Location, p.Title)}
		if p.Error != nil {
			r.Outcome, r.Note = string(p.Error.Kind), p.Error.Message
		}
		s.Found++
		s.Rows = append(s.Rows[max(len(s.Rows)+1-maxRows, 0):], r)
		return nil
	}
	if p.Error != nil { // its links may not be all
		s.Error = p.URL + ": " + p.Error.Message
	}
	for i := range p.Links {
		if l := &p.Links[i]; l.Listed() && p.IsHTML() {
			if s.Found++; s.Found <= maxRows {
				s.Rows = append(s.Rows, row{URL: l.URL})
			}
		}
	}
	return nil
}

// snapshot returns the state, without the rows among the first has.
func (j *job) snapshot(has int) state {
	j.mu.Lock()
	s, pipeline, stopped := j.state, j.pipeline, j.stopped
	before := 0
	if s.Recursive {
		before = s.Found - len(s.Rows)
	}
	s.Rows = slices.Clone(s.Rows[min(max(has, before)-before, len(s.Rows)):])
	j.mu.Unlock()

	if pipeline != nil && stopped {
		s.Status = "Stopping…"
	} else if pipeline != nil {
		stats := pipeline.Stats()
		s.Status = watch.Progress(stats, float64(stats.Done)/max(stats.Elapsed.Seconds(), 1))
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
