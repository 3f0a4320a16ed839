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
	// A larger body may have a share of the bytes in flight, and the target's
	// download could wait for that for ever.
	maxHeldBody = 256 << 10
)

// conclude decides on a job and on the redirects that were held for it. They wait
// on for target, or they are finished, apart from one that the job leads back to.
func (c *committer) conclude(j *job, target *stage.Link) error {
	p := j.page
	chain := append(c.held[j.Key], j)
	delete(c.held, j.Key)
	if target != nil && mayReturn(p) && len(c.held) < maxHeld {
		c.held[target.Key()] = append(c.held[target.Key()], chain...)
		c.newlyHeld = append(c.newlyHeld, target.Key())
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

// mayReturn reports whether a redirect looks like the way to a login or consent
// page, rather than like a move.
func mayReturn(p *stage.Page) bool {
	permanent := p.Status == http.StatusMovedPermanently || p.Status == http.StatusPermanentRedirect
	return !p.Chain.Revisit && p.Downloaded() <= maxHeldBody && (!permanent || len(p.Chain.Via) > 0 || p.Onward().Cookie)
}

// release finishes the redirects that wait for a target.
func (c *committer) release(target urlx.Key) error {
	chain := c.held[target]
	delete(c.held, target)
	for _, j := range chain {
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
			if err := c.release(target); err != nil {
				return err
			}
		}
	}
	return nil
}
