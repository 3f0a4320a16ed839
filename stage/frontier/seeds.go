package frontier

import (
	"context"
	"time"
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
	if seed.Root != "" && c.addRoots([]string{seed.Root}) {
		c.batch.Roots = append(c.batch.Roots, seed.Root)
		c.widened = c.widened || c.begun
	}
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
