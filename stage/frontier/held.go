package frontier

import (
	"context"
	"net/http"
	"slices"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxHeld = 1 << 12 // targets that redirects wait for
	maxLeft = 16      // those that a run which ends at a budget leaves to the next
	// A larger body may have a share of the bytes in flight, and the target's
	// download could wait for that for ever.
	maxHeldBody = 256 << 10
)

// conclude decides on a job and on the redirects that were held for it. They wait
// on, for target or for the page that the job leads back to, or they are finished.
func (c *committer) conclude(j *job, target *stage.Link) error {
	if c.revisit(j) {
		return nil
	}
	p := j.page
	chain := append(c.held[j.Key], j)
	delete(c.held, j.Key)
	if back := p.ReturnsTo(); back != "" {
		key := c.Normalizer.Key(back)
		c.returns[key] = p.Onward()
		// Cookies are not stored, so a later run would need all of the chain again.
		if chain = slices.DeleteFunc(chain, c.revisit); c.hold(key, chain, p) {
			return nil
		}
	} else if target != nil && mayReturn(p) && c.hold(target.Key(), chain, p) {
		return nil
	}
	return c.finishAll(chain)
}

// hold makes a chain that ends in p wait for a target, if there is room.
func (c *committer) hold(target urlx.Key, chain []*job, p *stage.Page) bool {
	if len(chain) == 0 || len(c.held) >= maxHeld || p.Downloaded() > maxHeldBody {
		return false
	}
	c.held[target] = append(c.held[target], chain...)
	c.newlyHeld = append(c.newlyHeld, target)
	return true
}

// revisit reports whether j is a redirect that its chain has come back to, and
// then has it requested again. In a resumed crawl the chain's end may come first.
func (c *committer) revisit(j *job) bool {
	chain, back := c.returns[j.Key]
	if !back {
		return false
	}
	delete(c.returns, j.Key)
	if j.page.Location == "" || j.Chain.Revisit {
		return false
	}
	chain.Revisit = true
	j.page.Release()
	c.scheduler.revisit(j, chain)
	return true
}

// mayReturn reports whether a redirect looks like the way to a login or consent
// page, rather than like a move.
func mayReturn(p *stage.Page) bool {
	permanent := p.Status == http.StatusMovedPermanently || p.Status == http.StatusPermanentRedirect
	return !p.Chain.Revisit && (!permanent || len(p.Chain.Via) > 0 || p.Onward().Cookie)
}

// release finishes the redirects that wait for a target.
func (c *committer) release(target urlx.Key) error {
	chain := c.held[target]
	delete(c.held, target)
	return c.finishAll(chain)
}

func (c *committer) finishAll(chain []*job) error {
	for _, j := range chain {
		if c.revisit(j) {
			continue
		}
		if err := c.finish(j); err != nil {
			return err
		}
	}
	return nil
}

func (c *committer) releaseHeld() error {
	for target := range c.held {
		if err := c.release(target); err != nil {
			return err
		}
	}
	return nil
}

// endHeld deals with the redirects that still wait when a run ends. If the crawl
// can be resumed they stay queued, as their pages may yet be had. But a budget
// is not spent on many of those: run after run might get no further.
func (c *committer) endHeld(ctx context.Context, end End) error {
	if err := c.releaseSettled(ctx); err != nil {
		return err
	}
	if !c.durable || end != EndStopped && len(c.held) > maxLeft {
		return c.releaseHeld()
	}
	for _, chain := range c.held {
		for _, j := range chain {
			j.page.Release()
		}
	}
	return nil
}

// releaseSettled finishes the redirects whose targets will not come, because they
// were done before. Otherwise those would gather until the end of the crawl.
func (c *committer) releaseSettled(ctx context.Context) error {
	targets := slices.DeleteFunc(c.newlyHeld, func(target urlx.Key) bool { return c.held[target] == nil })
	if c.newlyHeld = nil; len(targets) == 0 {
		return nil
	}
	if err := c.commit(ctx, false); err != nil { // the store must know of the batch
		return err
	}
	standings, err := c.Store.Lookup(ctx, targets)
	if err != nil {
		return err
	}
	for i, target := range targets {
		if standings[i].State != Queued {
			delete(c.returns, target)
			if err := c.release(target); err != nil {
				return err
			}
		}
	}
	return nil
}
