// Package engine is the two ends of a crawl: the scheduler that sends pages into
// the steps, and the committer that takes them out. docs/architecture.md has the
// states of a URL and of a host.
//
// A job is a queued URL, from its dispatch to its commit. An attempt is one
// request for it. An attempt is an answer if it tells what is at the URL, which
// one that meets an outage or a wall does not; only an answer finishes a job. A wall
// is what a site gives in place of all its pages, such as a login form. A probe
// tells a wall from a closed section, by asking again for a witness: a page that
// has answered well.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// keysSetting says how a crawl makes keys of URLs. One begun in format 1 lacks it.
const keysSetting = "keys"

// lastCommit is how long a cancelled run waits for its store.
const lastCommit = 5 * time.Second

// Config is what an [Engine] needs. It has no defaults: package pipecrawl
// describes the limits, and fills in every field.
type Config struct {
	Steps    []stage.Step
	Store    frontier.Store
	Settings frontier.Settings // besides those of the steps
	Outputs  []frontier.Output
	frontier.Limits
	Paces map[string]Pace // of the hosts that have their own

	Seeds     []string
	MoreSeeds <-chan string     // may be nil
	Sites     *urlx.Scope       // the seeds are added to it
	Client    *transport.Client // is told the seeds' origins and credentials
	Sitemaps  bool              // read those of the seeds' origins that are among the Sites,
	Prefixed  bool              // or of all, since the seeds do not make the Sites

	Overflow        bool // requests that are overdue do not count against the fetch step's workers
	Replay          bool // every attempt is an answer, and tells nothing of a host
	FollowTraps     bool // queue what earlier runs skipped as such
	Retries         int
	MaxPagesPerHost int           // or 0
	Timeout         time.Duration // of a request
	Patience        time.Duration
	Allowed         urlx.Zone // see stage.Page

	OnError func(*stage.Page) // may be nil
	Logger  *slog.Logger
}

// A Pace is how many requests a host may get at once, and the least time between two.
type Pace struct {
	PerHost int // 0 is as many as its response times allow
	Delay   time.Duration
}

func (c *Config) paceOf(host string) Pace {
	if own, ok := c.Paces[host]; ok {
		return own
	}
	return Pace{c.PerHost, c.Delay}
}

// An Engine is one run of a crawl. Call Schedule, pass the pages through its
// Steps, and hand them to Commit. Then call Finish, and in any case Close.
type Engine struct {
	steps     *steps
	scheduler *scheduler
	committer *committer
	tally     *tally
	ended     bool // all has been written
}

// Open loads the store, checks that the settings and outputs fit what it holds,
// and commits the seeds. If they do not fit, it has changed nothing.
func Open(ctx context.Context, cfg Config) (_ *Engine, err error) {
	saved, err := cfg.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	counts, err := cfg.Store.Count(ctx)
	if err != nil {
		return nil, err
	}
	if cfg.Replay {
		cfg.Delay, cfg.Paces = 0, nil
	}
	e := &Engine{steps: newSteps(cfg.Steps), tally: newTally(counts)}
	settings := e.steps.settings(cfg.Settings)
	resumed := counts.TotalPages() > 0
	begun := resumed || counts.TotalQueued()+counts.Unread() > 0
	if e.steps.literalKeys = begun && saved.Settings[keysSetting] == ""; !e.steps.literalKeys {
		settings[keysSetting] = "2"
	}
	if resumed || counts.TotalQueued() > 0 {
		if err := settings.Check(saved.Settings); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(cfg.Steps, func(s stage.Step) bool { return s.Expected != nil }); i >= 0 && saved.Shared {
		return nil, fmt.Errorf("step %q cannot work in a shared crawl, as no one worker could tell which pages are missing", cfg.Steps[i].Name)
	}
	e.scheduler = newScheduler(&cfg, e.steps, &saved, counts.TotalPages())
	c := newCommitter(&cfg, e, &saved, resumed)
	e.committer = c
	defer func() {
		if err != nil {
			err = errors.Join(err, e.Close())
		}
	}()
	if err := c.outputs.open(cfg.Outputs, &saved, counts.TotalPages()); err != nil {
		return nil, err
	}
	c.batch.Settings = settings
	return e, c.begin(ctx, &saved, counts)
}

// Steps returns the steps to run the pages through. Those that fetch and parse
// tell the scheduler how each attempt went. One that will be repeated at once is
// dropped, so later steps do not see it.
func (e *Engine) Steps() []stage.Step {
	steps := slices.Clone(e.steps.all)
	for i := range steps {
		switch step := &steps[i]; step.Role {
		case stage.Fetches:
			step.Stage, step.Workers = stage.Func(e.scheduler.attempt), e.scheduler.flights.most()
		case stage.Parses:
			step.Stage = stage.Func(func(ctx context.Context, p *stage.Page) error {
				defer e.scheduler.examine(p)
				return e.steps.all[i].Apply(ctx, p)
			})
		}
	}
	return steps
}

// Schedule starts the scheduler in g, and returns the pages to be fetched. The
// channel is closed when the crawl is over and every page has been committed.
func (e *Engine) Schedule(ctx context.Context, g *errgroup.Group) <-chan *stage.Page {
	pages := make(chan *stage.Page, e.scheduler.backlog.window+maxOverdue)
	g.Go(func() error { return e.scheduler.run(ctx, pages) })
	return pages
}

// Commit writes and commits pages until the channel is closed. It calls the
// outputs on the calling goroutine. Pages that come out of the steps are
// finished, so it commits them even if ctx is done.
func (e *Engine) Commit(ctx context.Context, pages <-chan *stage.Page) error {
	e.scheduler.watch(pages)
	ctx, cancel := outlast(ctx, lastCommit)
	defer cancel()
	err := e.committer.run(ctx, pages)
	if errors.Is(err, stage.ErrStop) {
		e.tally.finish(frontier.EndStopped)
	} else if err != nil {
		return err
	}
	return cmp.Or(e.committer.commit(ctx, true), err)
}

// outlast returns a context that is done a while after ctx is.
func outlast(ctx context.Context, while time.Duration) (context.Context, func()) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(while):
			cancel(context.Cause(ctx))
		case <-later.Done():
		}
	})
	return later, func() { stop(); cancel(nil) }
}

// Stop lets the pages in flight finish, and starts no more.
func (e *Engine) Stop(why frontier.End) { e.scheduler.stop(why) }

// Finish writes the closing records: those that steps expected, and the skips.
// Only now is it known which URLs no link has brought into the crawl.
func (e *Engine) Finish(ctx context.Context) error {
	c := e.committer
	counts, err := c.Store.Count(ctx)
	if err != nil {
		return err
	}
	end := e.scheduler.ended()
	e.tally.finish(end.Given(counts))
	if c.shared { // the closing records are the crawl's, and no one worker's
		e.tally.share(counts)
		e.ended = true
		return nil
	}
	if e.Obstacle() == nil && e.tally.Done > 0 { // redirects alone, for one
		if err := c.outputs.rewind(); err != nil {
			return err
		}
	}
	var closing []iter.Seq2[*stage.Page, error]
	for _, expected := range e.steps.expected {
		closing = append(closing, c.unrequested(ctx, expected(c.why(ctx, end))))
	}
	if c.Skips {
		closing = append(closing, end.Skips(c.Store.Unfinished(ctx), c.MaxDepth))
	}
	marks, err := c.outputs.finish(closing)
	if err == nil && len(marks) > 0 {
		_, err = c.Store.Commit(ctx, &frontier.Batch{Marks: marks})
	}
	e.ended = err == nil
	return err
}

// Close closes the outputs that take part in commits.
func (e *Engine) Close() error { return e.committer.outputs.close(e.ended) }

// Seeded reports whether the crawl has been given a seed, in this run or before.
func (e *Engine) Seeded() bool { return len(e.committer.seeds.roots) > 0 }

// Obstacle returns a [*frontier.Obstacle] if the run has ended with no seed
// crawled, and not because it was stopped. Otherwise it returns nil.
func (e *Engine) Obstacle() error { return e.tally.failure(e.committer.shared) }

// Stats returns the counts. It may be called at any time, from any goroutine.
func (e *Engine) Stats(ctx context.Context) (stats frontier.Stats, err error) {
	stats = e.tally.snapshot()
	e.scheduler.describe(&stats)
	if stats.Counts, err = e.committer.Store.Count(ctx); err == nil && stats.End != "" {
		for depth, n := range stats.Queued {
			stats.Skips[stats.End.Reason(depth > e.committer.MaxDepth)] += n
		}
	}
	return stats, err
}
