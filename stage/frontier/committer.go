package frontier

import (
	"context"
	"errors"
	"net/http"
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
	maxHeld  = 1 << 12 // redirects that wait for their targets
)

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
	held map[urlx.Key][]*job

	seeds   <-chan string // nil once they have ended
	seeding bool
	widened bool // the scope has grown since pages were judged by it
	begun   bool // pages may have been judged
	roots   int  // in the scope
	revived []Entry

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
			held, news := c.scheduler.needs()
			if held {
				err = c.releaseHeld()
			}
			if err == nil && (c.dirty || news || c.shared && time.Since(c.committed) > heartbeat) {
				err = c.commit(ctx, true)
			}
		}
		if err != nil {
			return err
		}
	}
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
	target := c.addLinks(j)

	chain := append(c.held[j.Key], j)
	delete(c.held, j.Key)
	if target != nil && mayReturn(p) && len(c.held) < maxHeld {
		c.held[target.Key()] = append(c.held[target.Key()], chain...)
		return nil
	}
	back := p.ReturnsTo()
	for _, link := range chain {
		if link.URL == back {
			onward := p.Onward()
			onward.Revisit = true
			link.page.Release()
			c.scheduler.revisit(link, onward)
		} else if err := c.finish(link); err != nil {
			return err
		}
	}
	return nil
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
		c.batch.Found = append(c.batch.Found, e)
	}
	return redirect
}

// mayReturn reports whether a redirect looks like the way to a login or consent
// page, rather than like a move.
func mayReturn(p *stage.Page) bool {
	permanent := p.Status == http.StatusMovedPermanently || p.Status == http.StatusPermanentRedirect
	return !p.Chain.Revisit && (!permanent || len(p.Chain.Via) > 0 || p.Onward().Cookie)
}

// finish writes the job's record, and adds it to the batch.
func (c *committer) finish(j *job) error {
	done := Done{Entry: j.Entry}
	switch p := j.page; {
	case j.Skip != "":
	case p.Error != nil:
		done.Outcome = string(p.Error.Kind)
	case p.Status == 0:
		done.Outcome = "dropped"
	default:
		done.Outcome = strconv.Itoa(p.Status)
	}
	c.batch.Done, c.dirty = append(c.batch.Done, done), true
	c.scheduler.finished(j)
	if c.shared {
		c.unwritten = append(c.unwritten, j)
		return nil
	}
	return c.write(j)
}

func (c *committer) write(j *job) error {
	c.tally.add(j)
	return c.outputs.write(j.page)
}

func (c *committer) releaseHeld() error {
	for key, chain := range c.held {
		delete(c.held, key)
		for _, j := range chain {
			if err := c.finish(j); err != nil {
				return err
			}
		}
	}
	return nil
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
