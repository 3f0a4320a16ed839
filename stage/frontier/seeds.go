package frontier

import (
	"context"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// seedLull is how long a resumed crawl waits for its list of seeds to go on.
const seedLull = 200 * time.Millisecond

// A Seed is an entry at depth 0, and the root of its share of the scope.
type Seed struct {
	Entry
	Root string
}

func (c *committer) addSeed(seed Seed) {
	if seed.Skip != "" {
		c.tally.skipped(&seed.Entry)
	}
	c.batch.Found = append(c.batch.Found, seed.Entry)
	if c.begun && c.MaxDepth == Unlimited { // with a limit, the store moves it up
		c.late = append(c.late, seed.Key)
	}
	if seed.Root != "" && c.addRoots([]string{seed.Root}) {
		c.batch.Roots = append(c.batch.Roots, seed.Root)
		c.widened = c.widened || c.begun
	}
}

// promoteSeeds tells the scheduler of the committed seeds that are queued as
// links. The store leaves those as they are, since they may have been taken.
func (c *committer) promoteSeeds(ctx context.Context) error {
	if len(c.late) == 0 {
		return nil
	}
	standings, err := c.Store.Lookup(ctx, c.late)
	for i, standing := range standings {
		if standing.State == Queued && standing.Depth > 0 {
			c.scheduler.promote(c.late[i])
		}
	}
	c.late = nil
	return err
}

// promote makes a seed of a queued entry, when its turn comes.
func (s *scheduler) promote(key urlx.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.promoted[key] = true
}

// addRoots reports whether any of the roots is new.
func (c *committer) addRoots(roots []string) bool {
	before := c.roots
	for _, root := range roots {
		if c.AddRoot(root) {
			c.roots++
		}
	}
	return c.roots > before
}

// takeSeeds commits a seed from the list, along with those that are right behind it.
func (c *committer) takeSeeds(ctx context.Context, seed string, ok bool) error {
	for ok {
		if c.addSeed(c.ParseSeed(seed)); len(c.seeds) == 0 || c.full() {
			return c.commit(ctx, false)
		}
		seed, ok = <-c.seeds
	}
	return c.endSeeds(ctx)
}

// catchUp reads what the list of seeds has ready. A resumed crawl does that
// before any request, since the list holds credentials that the store does not.
func (c *committer) catchUp(ctx context.Context) error {
	for c.seeds != nil {
		select {
		case seed, ok := <-c.seeds:
			if err := c.takeSeeds(ctx, seed, ok); err != nil {
				return err
			}
		case <-time.After(seedLull):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// endSeeds queues the links that later seeds have brought into the scope, so
// that the crawl does not depend on when a seed was read.
func (c *committer) endSeeds(ctx context.Context) error {
	c.seeds = nil
	if c.widened {
		if err := c.commit(ctx, false); err != nil {
			return err
		}
		for _, e := range c.strays {
			c.revive(e)
		}
		for e, err := range c.Store.Unfinished(ctx) {
			if err != nil {
				return err
			}
			if e.Skip == "" {
				break
			}
			c.revive(e)
		}
		c.batch.Found, c.revived = append(c.batch.Found, c.revived...), nil
	}
	c.seeding, c.strays = false, nil
	return c.commit(ctx, false)
}
