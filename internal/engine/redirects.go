package engine

import (
	"context"
	"slices"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxHeld = 1 << 12 // targets that redirects wait for
	maxLeft = 16      // those that a run which ends at a budget leaves to the next
)

// redirects is the committer's part that holds the record of a redirect until its
// target has been fetched, in case the chain sets a cookie and comes back. Then
// the URL is requested again, and has only the second record.
type redirects struct {
	c       *committer
	held    map[urlx.Key][]*job      // by the key of the chain's end; their entries stay queued
	fresh   []urlx.Key               // held since the last tick
	returns map[urlx.Key]stage.Chain // that have come back, by the page that they lead to
}

func newRedirects(c *committer) redirects {
	return redirects{c: c, held: map[urlx.Key][]*job{}, returns: map[urlx.Key]stage.Chain{}}
}

// conclude decides on a job and on the redirects that were held for it. They wait
// on, for target or for the page that the job leads back to, or they are finished.
func (r *redirects) conclude(ctx context.Context, j *job, target *stage.Link) error {
	if r.revisit(j) {
		return nil
	}
	p := j.page
	chain := append(r.held[j.Key], j)
	delete(r.held, j.Key)
	if back := (frontier.Entry{URL: p.ReturnsTo()}); back.URL != "" && j.Skip == "" {
		if err := r.c.steps.name(ctx, &back); err != nil {
			return err
		}
		r.returns[back.Key] = p.Onward()
		// Cookies are not stored, so a later run would need all of the chain again.
		if chain = slices.DeleteFunc(chain, r.revisit); r.hold(back.Key, chain, p) {
			return nil
		}
	} else if target != nil && mayReturn(p) && r.hold(target.Key(), chain, p) {
		return nil
	}
	return r.finish(chain)
}

// hold makes a chain that ends in p wait for a target, if there is room. A large body
// may have a share of the bytes in flight, for which the target would wait for ever.
func (r *redirects) hold(target urlx.Key, chain []*job, p *stage.Page) bool {
	if len(chain) == 0 || len(r.held) >= maxHeld || p.Downloaded() > maxWall {
		return false
	}
	r.held[target], r.fresh = append(r.held[target], chain...), append(r.fresh, target)
	return true
}

// revisit reports whether j is a redirect that its chain has come back to, and
// then has it requested again. In a resumed crawl the chain's end may come first.
func (r *redirects) revisit(j *job) bool {
	chain, back := r.returns[j.Key]
	if !back {
		return false
	}
	delete(r.returns, j.Key)
	if j.page.Location == "" || j.Chain.Revisit || j.Skip != "" {
		return false
	}
	chain.Revisit = true
	j.page.Release()
	r.c.scheduler.revisit(j, chain)
	return true
}

// mayReturn reports whether a redirect looks like the way to a login or consent
// page, rather than like a move.
func mayReturn(p *stage.Page) bool {
	return !p.Chain.Revisit && !p.Request.Sends() && (!permanent(p.Status) || len(p.Chain.Via) > 0 || p.Onward().Cookie)
}

// finish finishes a chain, and the redirects that wait for its members.
func (r *redirects) finish(chain []*job) error {
	for _, j := range chain {
		if r.revisit(j) {
			continue
		}
		if err := r.c.finish(j); err != nil {
			return err
		}
		if err := r.release(j.Key); err != nil {
			return err
		}
	}
	return nil
}

// release finishes the redirects that wait for a target.
func (r *redirects) release(target urlx.Key) error {
	chain := r.held[target]
	delete(r.held, target)
	return r.finish(chain)
}

func (r *redirects) releaseAll() error {
	for target := range r.held {
		if err := r.release(target); err != nil {
			return err
		}
	}
	return nil
}

// releaseSettled finishes the redirects whose targets will not come, because they
// were done before. Otherwise those would gather until the end of the crawl.
func (r *redirects) releaseSettled(ctx context.Context) error {
	targets := slices.DeleteFunc(r.fresh, func(target urlx.Key) bool { return r.held[target] == nil })
	if r.fresh = nil; len(targets) == 0 {
		return nil
	}
	if err := r.c.commit(ctx, false); err != nil { // the store must know of the batch
		return err
	}
	standings, err := r.c.Store.Lookup(ctx, targets)
	if err != nil {
		return err
	}
	for i, target := range targets {
		if standings[i].State != frontier.Queued {
			delete(r.returns, target)
			if err := r.release(target); err != nil {
				return err
			}
		}
	}
	return nil
}

// end deals with the redirects that still wait when a run ends. If the crawl can
// be resumed they stay queued, as their pages may yet be had. But a budget is not
// spent on many of those: run after run might get no further.
func (r *redirects) end(ctx context.Context, end frontier.End) error {
	if err := r.releaseSettled(ctx); err != nil {
		return err
	}
	if !r.c.durable || end != frontier.EndStopped && end != "" && len(r.held) > maxLeft {
		return r.releaseAll()
	}
	r.drop()
	return nil
}

// drop leaves the held redirects queued, with no record.
func (r *redirects) drop() {
	for _, chain := range r.held {
		for _, j := range chain {
			j.page.Release()
		}
	}
	clear(r.held)
}
