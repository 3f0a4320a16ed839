package frontier

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// lastCommit is how long a cancelled run waits for its store.
const lastCommit = 5 * time.Second

// Config is what a [Frontier] needs. It has no defaults: package pipecrawl
// describes the limits, and fills in every field.
type Config struct {
	Store    Store
	Settings Settings
	Shape    []string // each record's MadeWith
	Outputs  []Output
	Limits

	Seeds     []Seed
	MoreSeeds <-chan string // may be nil
	ParseSeed func(string) Seed
	// AddRoot adds a seed's root to the scope, and reports whether it is new.
	AddRoot func(root string) bool
	// Reconsider judges again, by today's scope, an entry that was outside it.
	Reconsider func(*Entry)
	// Settle judges the links that a step added after the normalize step.
	Settle func(*stage.Page)
	// Sitemaps, if set, reports whether the sitemaps of a seed's origin are wanted.
	Sitemaps func(url string) bool

	Concurrency, Retries int
	Workers              int           // of the steps other than the fetch, together
	MaxPagesPerHost      int           // or 0
	Timeout              time.Duration // of a request

	Allowed    urlx.Zone // see stage.Page
	Normalizer urlx.Normalizer
	Dedup      *stage.Dedup
	Robots     *stage.Robots
	Logger     *slog.Logger
}

// A Frontier is one run of a crawl, apart from its steps. Call Schedule, pass
// the pages through the steps, of which one is wrapped by Pace, and hand them to
// Commit. Then call Finish, and in any case Close.
type Frontier struct {
	scheduler *scheduler
	committer *committer
	tally     *tally
}

// Open loads the store, checks that the settings and files fit what it holds,
// and commits the seeds. If they do not fit, it has changed nothing.
func Open(ctx context.Context, cfg Config) (_ *Frontier, err error) {
	saved, err := cfg.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	counts, err := cfg.Store.Count(ctx)
	if err != nil {
		return nil, err
	}
	resumed := counts.TotalPages() > 0
	if resumed || counts.TotalQueued() > 0 {
		if err := cfg.Settings.Check(saved.Settings); err != nil {
			return nil, err
		}
	}
	f := &Frontier{scheduler: newScheduler(&cfg, &saved, counts.TotalPages()), tally: newTally(counts)}
	c := &committer{
		Config: &cfg, scheduler: f.scheduler, tally: f.tally, held: map[urlx.Key][]*job{}, returns: map[urlx.Key]stage.Chain{},
		seeds: cfg.MoreSeeds, seeding: true, durable: saved.Durable, shared: saved.Shared, begun: resumed || saved.Shared,
		widened: resumed && cfg.MoreSeeds != nil, // an earlier run may have died before the list ended
	}
	f.committer = c
	defer func() {
		if err != nil {
			err = errors.Join(err, f.Close())
		}
	}()
	if err := c.outputs.open(cfg.Outputs, &saved, counts.TotalPages()); err != nil {
		return nil, err
	}

	f.scheduler.apply(&saved.Update, time.Now())
	c.addRoots(saved.Roots)
	for _, seed := range cfg.Seeds {
		c.addSeed(seed)
	}
	if !saved.Shared && counts.Skips[stage.SkipRobots] > 0 {
		if err := c.reopen(ctx); err != nil {
			return nil, err
		}
	}
	// The marks must say that a run is under way before the files change.
	c.batch.Settings = cfg.Settings
	if err := c.commit(ctx, true); err != nil {
		return nil, err
	}
	if err := c.outputs.eachFile((*File).cut); err != nil {
		return nil, err
	}
	switch {
	case c.seeds == nil:
		return f, c.endSeeds(ctx)
	case resumed:
		return f, c.catchUp(ctx)
	}
	return f, nil
}

// reopen queues what earlier runs skipped only because robots.txt was unavailable.
func (c *committer) reopen(ctx context.Context) error {
	for e, err := range c.Store.Unfinished(ctx) {
		if err != nil || e.Skip == "" {
			return err
		}
		if e.Closed() {
			e.Skip, e.Detail = "", ""
			c.batch.Found = append(c.batch.Found, e)
		}
	}
	return nil
}

// Schedule starts the scheduler in g, and returns the pages to be fetched. The
// channel is closed when the crawl is over and every page has been committed.
func (f *Frontier) Schedule(ctx context.Context, g *errgroup.Group) <-chan *stage.Page {
	pages := make(chan *stage.Page, f.scheduler.window)
	g.Go(func() error { return f.scheduler.run(ctx, pages) })
	return pages
}

// Pace wraps the stage that makes a page's request. Through it the scheduler
// learns when the host is free again and how it is doing. An attempt that will
// be repeated is dropped, so later steps see only the last.
func (f *Frontier) Pace(fetch stage.Stage) stage.Stage {
	return stage.Func(func(ctx context.Context, p *stage.Page) error { return f.scheduler.pace(ctx, p, fetch) })
}

// Commit writes and commits pages until the channel is closed. It calls the
// outputs on the calling goroutine. Pages that come out of the steps are
// finished, so it commits them even if ctx is done.
func (f *Frontier) Commit(ctx context.Context, pages <-chan *stage.Page) error {
	f.scheduler.mu.Lock()
	f.scheduler.finishedPages = pages
	f.scheduler.mu.Unlock()
	err := f.committer.run(ctx, pages)
	if err == nil && ctx.Err() == nil {
		err = f.committer.endHeld(ctx, f.scheduler.ended())
	}
	if errors.Is(err, stage.ErrStop) {
		f.tally.finish(EndStopped)
	} else if err != nil {
		return err
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastCommit)
		defer cancel()
	}
	return cmp.Or(f.committer.commit(ctx, true), err)
}

// Stop lets the pages in flight finish, and starts no more.
func (f *Frontier) Stop(why End) { f.scheduler.stop(why) }

// An Epilogue is a stage that has records of its own to add at the end of a
// run. A resumed crawl takes them out of its files, and asks for them again.
type Epilogue interface {
	// Epilogue is told why the run ended, and may ask the store about keys.
	Epilogue(ctx context.Context, end End, store Store) iter.Seq2[*stage.Page, error]
}

// Finish writes the closing records: the epilogues' and the skips. Only now is
// it known which URLs no link has brought into the crawl.
func (f *Frontier) Finish(ctx context.Context, epilogues ...Epilogue) error {
	c := f.committer
	end := f.scheduler.ended()
	f.tally.finish(end)
	if c.shared { // the closing records are the crawl's, and no one worker's
		counts, err := c.Store.Count(ctx)
		f.tally.share(counts)
		return err
	}

	if f.Obstacle() == nil && f.tally.Done > 0 { // redirects alone, for one
		if err := c.outputs.eachFile((*File).claim); err != nil {
			return err
		}
	}
	marks, err := c.outputs.marks()
	if err != nil {
		return err
	}
	var closing []iter.Seq2[*stage.Page, error]
	for _, e := range epilogues {
		closing = append(closing, e.Epilogue(ctx, end, c.Store))
	}
	if c.Skips {
		closing = append(closing, SkipRecords(c.Store.Unfinished(ctx), end, c.MaxDepth))
	}
	for _, records := range closing {
		for p, err := range records {
			if err != nil {
				return err
			}
			if err := c.outputs.write(p); err != nil {
				return err
			}
		}
	}
	ends, err := c.outputs.marks()
	if err != nil || len(marks) == 0 {
		return err
	}
	for name, mark := range marks {
		mark.End = new(ends[name].Size)
		marks[name] = mark
	}
	_, err = c.Store.Commit(ctx, &Batch{Marks: marks})
	return err
}

// SkipRecords yields a skip record for each unfinished entry of a crawl that
// ended as it did.
func SkipRecords(unfinished iter.Seq2[Entry, error], end End, maxDepth int) iter.Seq2[*stage.Page, error] {
	return func(yield func(*stage.Page, error) bool) {
		for e, err := range unfinished {
			if e.Skip == "" {
				e.Skip = end.reason(e.Depth > maxDepth)
			}
			record := stage.Record{Type: stage.TypeSkip, URL: e.URL, Depth: e.Depth, Referrer: e.Referrer, Reason: e.Skip, Detail: e.Detail}
			if !yield(&stage.Page{Record: record}, err) {
				return
			}
		}
	}
}

// Close closes the files among the outputs.
func (f *Frontier) Close() error { return f.committer.outputs.close() }
