package frontier

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	// While the scheduler has other work, records wait this long at most to be
	// flushed, and pages to be committed to a durable store.
	tick = 50 * time.Millisecond

	maxFound = 1 << 14 // entries that a batch takes before it is committed
)

// droppedOutcome is that of a page that a stage dropped before its request.
const droppedOutcome = "dropped"

// The committer takes pages out of the pipeline. It alone changes the store.
type committer struct {
	*Config
	scheduler *scheduler
	outputs   outputs
	tally     *tally

	batch   Batch
	arrived []*stage.Page // since the last commit
	urgent  bool
	dirty   bool // there is something to flush or commit at the next tick

	// held are redirects whose records wait, by the key of the chain's end,
	// in case the chain sets a cookie and comes back. Their entries stay queued.
	held      map[urlx.Key][]*job
	newlyHeld []urlx.Key               // since the last tick
	returns   map[urlx.Key]stage.Chain // that have come back, by the page that they lead to
	durable   bool

	seeds   <-chan string // nil once they have ended
	seeding bool
	late    []urlx.Key // seeds in the batch that a link may have queued first
	widened bool       // the scope has grown since pages were judged by it
	begun   bool       // pages may have been judged
	roots   int        // in the scope
	revived []Entry
	// strays are where seeds redirect to outside the scope, while that may grow.
	// The store may have them from a link, one level too deep for MaxDepth.
	strays []Entry

	// With a shared store.
	shared    bool
	unwritten []*job
	committed time.Time
}

// run commits pages and seeds until the pages end.
func (c *committer) run(ctx context.Context, pages <-chan *stage.Page) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	c.begun = true
	for {
		var err error
		select {
		case p, ok := <-pages:
			if !ok {
				return nil
			}
			err = c.accept(p)
			if err == nil && (c.full() || len(pages) == 0 && (c.urgent || !c.outputs.durable && !c.shared)) {
				err = c.commit(ctx, false)
			}
		case seed, ok := <-c.seeds:
			err = c.takeSeeds(ctx, seed, ok)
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
	held, news := c.scheduler.needs()
	if held {
		if err := c.releaseHeld(); err != nil {
			return err
		}
	}
	if err := c.releaseSettled(ctx); err != nil {
		return err
	}
	if c.dirty || news || c.shared && time.Since(c.committed) > heartbeat {
		return c.commit(ctx, true)
	}
	return nil
}

func (c *committer) full() bool {
	return len(c.arrived) >= c.scheduler.window/2 || len(c.batch.Found) >= maxFound
}

// accept adds a page's links to the batch, and then the page, unless it has to wait.
func (c *committer) accept(p *stage.Page) error {
	j, urgent := c.scheduler.arrive(p)
	c.arrived, c.urgent, c.dirty = append(c.arrived, p), c.urgent || urgent, true
	if p.Stops() {
		c.scheduler.stop(EndStopped)
	}
	if j.again {
		p.Release()
		p.Links = nil
		return nil
	}
	if !p.Normalized() {
		c.Settle(p)
	}
	c.batch.Found = append(c.batch.Found, j.sitemaps...)
	return c.conclude(j, c.addLinks(j))
}

// addLinks returns the page's redirect, if it is to be followed.
func (c *committer) addLinks(j *job) (redirect *stage.Link) {
	p := j.page
	if len(p.Links) > maxFound { // growing step by step would copy so many several times
		c.batch.Found = slices.Grow(c.batch.Found, len(p.Links))
	}
	for i := range p.Links {
		l := &p.Links[i]
		if l.Seen() {
			continue
		}
		e := Entry{
			Key: l.Key(), URL: l.URL, Referrer: j.URL, Depth: p.LinkDepth(l), Reach: p.LinkReach(l.URL),
			Skip: l.Skip, Detail: l.Detail,
		}
		if l.Tag == stage.TagRedirect {
			if e.Chain = p.Onward(); l.Skip == "" {
				redirect = l
			} else if e.Depth == 0 {
				c.tally.skipped(&e)
			}
		}
		if j.roots != c.roots {
			c.Reconsider(&e)
		}
		if e.Depth == 0 && e.Skip == stage.SkipScope && c.seeds != nil && c.MaxDepth != Unlimited {
			c.strays = append(c.strays, e)
		}
		c.batch.Found = append(c.batch.Found, e)
	}
	return redirect
}

// finish writes the job's record, and adds it to the batch. So it does for the
// redirects that were waiting for the job.
func (c *committer) finish(j *job) error {
	done := Done{Entry: j.Entry}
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
	if c.shared {
		c.unwritten = append(c.unwritten, j)
	} else if err := c.write(j); err != nil {
		return err
	}
	return c.release(j.Key)
}

func (c *committer) write(j *job) error {
	if c.tally.add(j) {
		if err := c.outputs.eachFile((*File).claim); err != nil {
			return err
		}
	}
	return c.outputs.write(j.page)
}

// commit stores the batch, and starts the next.
func (c *committer) commit(ctx context.Context, flush bool) (err error) {
	var update Update
	c.batch.Level, c.batch.Pauses = c.scheduler.progress()
	if c.shared {
		update, err = c.commitShared(ctx)
	} else {
		update, err = c.commitAlone(ctx, flush)
	}
	if err != nil && !errors.Is(err, stage.ErrStop) {
		return err
	}
	if err := c.promoteSeeds(ctx); err != nil {
		return err
	}
	for _, p := range c.arrived {
		c.Dedup.Remember(p)
	}
	c.scheduler.committed(&update, len(c.arrived), c.roots, c.seeding || len(c.revived) > 0)

	clear(c.arrived)
	clear(c.batch.Found)
	clear(c.batch.Done)
	c.batch = Batch{Found: append(c.batch.Found[:0], c.revived...), Done: c.batch.Done[:0]}
	c.arrived, c.revived, c.urgent = c.arrived[:0], nil, false
	return err
}

// commitAlone commits to a store that is this run's alone. If that is durable,
// or flush is set, the records reach the outputs first, and the batch says how
// far those have come.
func (c *committer) commitAlone(ctx context.Context, flush bool) (_ Update, err error) {
	if flush || c.outputs.durable {
		if c.batch.Marks, err = c.outputs.marks(); err != nil {
			return Update{}, err
		}
		c.dirty = false
	}
	return c.Store.Commit(ctx, &c.batch)
}
