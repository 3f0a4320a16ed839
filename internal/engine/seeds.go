package engine

import (
	"context"
	"errors"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// seedLull is how long a resumed crawl waits for its list of seeds to go on.
const seedLull = 200 * time.Millisecond

// seeds is the committer's part that takes seeds, also while the crawl runs. Each
// adds a root to the scope, and the crawl must not depend on when that happened.
type seeds struct {
	c       *committer
	list    <-chan string // nil once it has ended
	open    bool          // more may come
	resumed bool
	begun   bool // pages may have been judged
	widened bool // the scope has grown since

	roots   map[urlx.Key]struct{}
	late    []urlx.Key       // seeds in the batch that a link may have queued first
	revived []frontier.Entry // for the next batch: links that the scope has grown to hold
	// offsite are where seeds redirect to outside the scope, while that may grow.
	// The store may have them from a link, one level too deep for MaxDepth.
	offsite []frontier.Entry
}

func newSeeds(c *committer, resumed bool) seeds {
	return seeds{
		c: c, list: c.MoreSeeds, open: true, resumed: resumed, begun: resumed || c.shared, roots: map[urlx.Key]struct{}{},
		widened: resumed && c.MoreSeeds != nil, // an earlier run may have died before the list ended
	}
}

// SeedURL returns the URL of a seed. It leaves its credentials with the client, and nowhere else.
func SeedURL(text string, client *transport.Client) (string, error) {
	url, err := urlx.Seed(text)
	if err != nil {
		return "", err
	}
	if len(url) > bound.URLLength {
		return "", errors.New("a seed is longer than the limit of 8 KiB")
	}
	url, user, password := urlx.CutUserinfo(url)
	client.Trust(url, user, password)
	return url, nil
}

// add puts a seed in the batch. A bad one becomes a skip; its text may hold a
// password, so only the error, which hides that, is kept.
func (s *seeds) add(ctx context.Context, text string) error {
	c := s.c
	url, err := SeedURL(text, c.Client)
	e := frontier.Entry{URL: url, Reach: urlx.Anywhere}
	if err != nil {
		e = frontier.Entry{Key: urlx.KeyOf("invalid " + err.Error()), URL: "about:invalid", Skip: stage.SkipInvalid, Detail: err.Error()}
		if c.OnError != nil {
			failure := &stage.Error{Kind: stage.Kind(e.Skip), Message: e.Detail}
			c.OnError(&stage.Page{Record: stage.Record{Type: stage.TypeSkip, URL: e.URL, Reason: e.Skip, Error: failure}})
		}
	} else if err := c.steps.name(ctx, &e); err != nil {
		return err
	}
	if c.batch.Found = append(c.batch.Found, e); e.Skip != "" {
		c.tally.skipped(&e)
		return nil
	}
	if s.begun && c.MaxDepth == frontier.Unlimited { // with a limit, the store moves it up
		s.late = append(s.late, e.Key)
	}
	if root := c.Sites.Root(e.URL); s.addRoots([]string{root}) {
		c.batch.Roots, s.widened = append(c.batch.Roots, root), s.widened || s.begun
	}
	return nil
}

// addRoots reports whether any of the roots is new.
func (s *seeds) addRoots(roots []string) bool {
	before := len(s.roots)
	for _, root := range roots {
		key := urlx.KeyOf(root)
		if _, known := s.roots[key]; !known {
			s.roots[key] = struct{}{}
			s.c.Sites.Add(root)
			s.c.Client.Trust(root, "", "")
		}
	}
	return len(s.roots) > before
}

// promote tells the scheduler of the committed seeds that are queued as links.
// The store leaves those as they are, since they may have been taken.
func (s *seeds) promote(ctx context.Context) error {
	if len(s.late) == 0 {
		return nil
	}
	standings, err := s.c.Store.Lookup(ctx, s.late)
	for i, standing := range standings {
		if standing.State == frontier.Queued && standing.Depth > 0 {
			s.c.scheduler.promote(s.late[i])
		}
	}
	s.late = nil
	return err
}

// begin is called before the first request. A resumed crawl reads what the list
// has ready by then, since that holds credentials which the store does not.
func (s *seeds) begin(ctx context.Context) error {
	defer func() { s.begun = true }()
	if s.list == nil {
		return s.end(ctx)
	}
	for s.resumed && s.list != nil {
		select {
		case seed, ok := <-s.list:
			if err := s.take(ctx, seed, ok); err != nil {
				return err
			}
		case <-time.After(seedLull):
			return s.c.commit(ctx, false)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// take commits a seed from the list, along with those that are right behind it.
func (s *seeds) take(ctx context.Context, seed string, ok bool) error {
	for ; ok; seed, ok = <-s.list {
		if err := s.add(ctx, seed); err != nil {
			return err
		}
		if len(s.list) == 0 || s.c.full() {
			return s.c.commit(ctx, false)
		}
	}
	return s.end(ctx)
}

// outside takes a link that was outside the scope when that had so many roots,
// and returns it as it is to be stored.
func (s *seeds) outside(ctx context.Context, e frontier.Entry, roots int) (_ frontier.Entry, err error) {
	if roots != len(s.roots) {
		err = s.c.steps.judge(ctx, &e)
	}
	if e.Depth == 0 && e.Skip == stage.SkipScope && s.list != nil && s.c.MaxDepth != frontier.Unlimited {
		s.offsite = append(s.offsite, e)
	}
	return e, err
}

// revive queues an entry with the next batch, if the scope has grown to hold it.
func (s *seeds) revive(ctx context.Context, e frontier.Entry) error {
	if e.Skip != stage.SkipScope {
		return nil
	}
	err := s.c.steps.judge(ctx, &e)
	if e.Skip == "" {
		s.revived = append(s.revived, e)
	}
	return err
}

// end queues the links that later seeds have brought into the scope.
func (s *seeds) end(ctx context.Context) error {
	c := s.c
	if s.list = nil; s.widened {
		if err := c.commit(ctx, false); err != nil {
			return err
		}
		for _, e := range s.offsite {
			if err := s.revive(ctx, e); err != nil {
				return err
			}
		}
		for e, err := range c.Store.Unfinished(ctx) {
			if err == nil && e.Skip == "" {
				break
			} else if err == nil {
				err = s.revive(ctx, e)
			}
			if err != nil {
				return err
			}
		}
		c.batch.Found, s.revived = append(c.batch.Found, s.revived...), nil
	}
	s.open, s.offsite = false, nil
	return c.commit(ctx, false)
}
