package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

const (
	// While the scheduler has other work, records wait this long at most to be
	// flushed, and pages to be committed to a durable store.
	tick = 50 * time.Millisecond

	maxFound = 1 << 14 // entries that a batch takes before it is committed
)

// droppedOutcome is that of a page that a stage dropped before its request.
const droppedOutcome = "dropped"

// The committer takes pages out of the steps. It alone changes the store.
type committer struct {
	*Config
	steps     *steps
	scheduler *scheduler
	tally     *tally
	outputs   outputs
	ledger    ledger
	seeds     seeds
	redirects redirects

	durable, shared bool
	expecting       bool // the pages that steps expect have yet to be queued

	batch      frontier.Batch
	arrived    int           // pages, since the last commit
	linked     []*stage.Page // whose links are in the batch
	announcing []*job        // whose announcements are
	scratch    []*job
	urgent     bool
	dirty      bool // there is something to flush or commit at the next tick
}

func newCommitter(cfg *Config, e *Engine, saved *frontier.Saved, resumed bool) *committer {
	c := &committer{
		Config: cfg, steps: e.steps, scheduler: e.scheduler, tally: e.tally,
		durable: saved.Durable, shared: saved.Shared, expecting: len(e.steps.expected) > 0,
	}
	c.seeds, c.redirects, c.ledger = newSeeds(c, resumed), newRedirects(c), soleLedger{c}
	if saved.Shared {
		c.ledger = &sharedLedger{committer: c}
	}
	return c
}

// begin makes the first commits of a run.
func (c *committer) begin(ctx context.Context, saved *frontier.Saved, counts frontier.Counts) error {
	c.scheduler.committed(&saved.Update, 0, 0, true)
	c.seeds.addRoots(saved.Roots)
	for _, seed := range c.Seeds {
		if err := c.seeds.add(ctx, seed); err != nil {
			return err
		}
	}
	// The marks must say that a run is under way before the outputs change.
	if err := c.commit(ctx, true); err != nil {
		return err
	}
	if c.durable {
		if err := c.outputs.rewind(); err != nil {
			return err
		}
	}
	if counts.Unread()+counts.Skips[stage.SkipRobots] > 0 || c.FollowTraps {
		if err := c.requeueUnread(ctx); err != nil {
			return err
		}
	}
	return c.seeds.begin(ctx)
}

// run commits pages and seeds until the pages end.
func (c *committer) run(ctx context.Context, pages <-chan *stage.Page) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		var err error
		select {
		case p, ok := <-pages:
			if !ok {
				return c.end(ctx)
			}
			err = c.accept(ctx, p)
			if err == nil && (c.full() || len(pages) == 0 && (c.urgent || !c.durable)) {
				err = c.commit(ctx, false)
			}
		case seed, ok := <-c.seeds.list:
			err = c.seeds.take(ctx, seed, ok)
		case <-ticker.C:
			err = c.onTick(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// onTick flushes and commits what has been waiting.
func (c *committer) onTick(ctx context.Context) error {
	if err := c.conclude(ctx, c.scheduler.review(false, c.scratch)); err != nil {
		return err
	}
	redirects, news := c.scheduler.needs()
	if redirects && len(c.batch.Found) == 0 { // or the batch may have their targets
		if err := c.redirects.releaseAll(); err != nil {
			return err
		}
	}
	if err := c.redirects.releaseSettled(ctx); err != nil {
		return err
	}
	if c.dirty || news || c.ledger.due() {
		return c.commit(ctx, true)
	}
	return nil
}

// end deals with the jobs that are still held when the pages have ended.
func (c *committer) end(ctx context.Context) error {
	if err := c.conclude(ctx, c.scheduler.review(true, c.scratch)); err != nil {
		return err
	}
	if len(c.announcing) > 0 {
		if err := c.commit(ctx, false); err != nil {
			return err
		}
	}
	for _, e := range c.scheduler.unsent() {
		c.batch.Done = append(c.batch.Done, skipped(e, stage.SkipUnavailable, "the run ended before it was sent"))
	}
	return c.redirects.end(ctx, c.scheduler.ended())
}

func (c *committer) full() bool {
	return c.arrived >= c.scheduler.backlog.window/2 || len(c.batch.Found) >= maxFound
}

// accept takes a page that has come through the steps.
func (c *committer) accept(ctx context.Context, p *stage.Page) error {
	if p.Stops() {
		c.scheduler.stop(frontier.EndStopped)
	}
	finished, urgent := c.scheduler.arrive(p, c.scratch)
	c.arrived, c.urgent, c.dirty = c.arrived+1, c.urgent || urgent, true
	return c.conclude(ctx, finished)
}

// conclude adds each job's links to the batch, and then the job, unless it is a redirect that has to wait.
func (c *committer) conclude(ctx context.Context, jobs []*job) error {
	defer func() { clear(jobs); c.scratch = jobs[:0] }()
	for _, j := range jobs {
		if j.announcing {
			c.batch.Done = append(c.batch.Done, skipped(j.Entry, stage.SkipUnconfirmed, "it may have been sent, and may not be repeated"))
			c.announcing, c.urgent = append(c.announcing, j), true
			continue
		}
		c.batch.Found, c.dirty = append(c.batch.Found, j.sitemaps...), true
		redirect, err := c.addLinks(ctx, j)
		if err == nil {
			err = c.redirects.conclude(ctx, j, redirect)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addLinks returns the page's redirect, if it is to be followed.
func (c *committer) addLinks(ctx context.Context, j *job) (redirect *stage.Link, err error) {
	p := j.page
	if len(p.Links) > maxFound { // growing step by step would copy so many several times
		c.batch.Found = slices.Grow(c.batch.Found, len(p.Links))
	}
	c.linked = append(c.linked, p)
	for i := range p.Links {
		l := &p.Links[i]
		if l.Seen() {
			continue
		}
		e := entryOf(p, l)
		if l.Tag == stage.TagRedirect && l.Skip == "" {
			redirect = l
		} else if l.Tag == stage.TagRedirect && e.Depth+e.Nesting == 0 {
			c.tally.skipped(&e)
		}
		if e.Skip == stage.SkipScope {
			if e, err = c.seeds.outside(ctx, e, j.roots); err != nil {
				return nil, err
			}
		}
		c.batch.Found = append(c.batch.Found, e)
	}
	return redirect, nil
}

// finish adds a job to the batch, and sees to its record.
func (c *committer) finish(j *job) error {
	done := frontier.Done{Entry: j.Entry}
	switch p := j.page; {
	case j.Skip != "":
	case p.Error != nil:
		done.Outcome = string(p.Error.Kind)
	case p.Status == 0:
		done.Outcome = droppedOutcome
	default:
		done.Outcome = strconv.Itoa(p.Status)
	}
	c.batch.Done, c.dirty = append(c.batch.Done, done), true
	c.scheduler.finished(j)
	return c.ledger.record(j)
}

func (c *committer) write(j *job) error {
	if c.tally.add(j) {
		if err := c.outputs.rewind(); err != nil {
			return err
		}
	}
	if err := c.outputs.archive(c.scheduler.takeExchanges()); err != nil {
		return err
	}
	return c.outputs.write(j.page)
}

// commit stores the batch, and starts the next. With flush, the outputs are flushed too.
func (c *committer) commit(ctx context.Context, flush bool) error {
	c.batch.Level, c.batch.Pauses = c.scheduler.news()
	update, err := c.ledger.commit(ctx, flush)
	if err != nil && !errors.Is(err, stage.ErrStop) {
		return err
	}
	if err := c.seeds.promote(ctx); err != nil {
		return err
	}
	for _, committed := range c.steps.committed {
		for _, p := range c.linked {
			committed(p)
		}
	}
	if len(c.announcing) > 0 {
		c.scheduler.announced(c.announcing)
		c.announcing = nil
	}
	dry := c.expecting && update.Lowest == frontier.Unlimited && !c.seeds.open && !c.scheduler.pending()
	c.scheduler.committed(&update, c.arrived, len(c.seeds.roots), c.seeds.open || len(c.seeds.revived) > 0 || dry)

	clear(c.linked)
	clear(c.batch.Found)
	clear(c.batch.Done)
	c.batch = frontier.Batch{Found: append(c.batch.Found[:0], c.seeds.revived...), Done: c.batch.Done[:0]}
	c.arrived, c.linked, c.seeds.revived, c.urgent = 0, c.linked[:0], nil, false
	if dry && err == nil {
		return c.queueExpected(ctx)
	}
	return err
}

// queue adds an entry to the batch, and commits that if it is full.
func (c *committer) queue(ctx context.Context, e frontier.Entry) error {
	if c.batch.Found = append(c.batch.Found, e); c.full() {
		return c.commit(ctx, false)
	}
	return nil
}
