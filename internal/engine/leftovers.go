package engine

import (
	"context"
	"iter"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// requeueUnread queues what earlier runs left unread.
func (c *committer) requeueUnread(ctx context.Context) error {
	for e, err := range c.Store.Unfinished(ctx) {
		if err != nil || e.Skip == "" {
			return err
		}
		format1 := e.Skip == stage.SkipRobots && strings.HasPrefix(e.Detail, "robots.txt is unavailable")
		if e.Skip == stage.SkipUnavailable || format1 || e.Skip == stage.SkipTrap && c.FollowTraps {
			e.Skip, e.Detail = "", ""
			if err := c.queue(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// queueExpected queues the pages that steps expect, and that no link has led to. Each
// may go where a link from the host of its referrer may.
func (c *committer) queueExpected(ctx context.Context) error {
	c.expecting, c.seeds.open = false, true
	for _, expected := range c.steps.expected {
		for p, err := range expected(c.why(ctx, frontier.EndComplete)) {
			if err != nil {
				return err
			} else if p.Reason != stage.SkipUnreached {
				continue
			}
			from := &stage.Page{Record: stage.Record{URL: p.URL}, Allowed: c.Allowed}
			if p.Referrer != "" {
				from.URL = p.Referrer
			}
			from.Zone = c.scheduler.zoneOf(from.URL)
			e := frontier.Entry{URL: p.URL, Referrer: p.Referrer, Depth: p.Depth, Reach: from.LinkReach(p.URL)}
			if err = c.steps.judge(ctx, &e); err == nil {
				err = c.queue(ctx, e)
			}
			if err != nil {
				return err
			}
		}
	}
	c.seeds.open = false
	return c.commit(ctx, false)
}

// unrequested leaves out the pages that a store of format 1 has finished under keys
// of its own, which a step cannot know.
func (c *committer) unrequested(ctx context.Context, pages iter.Seq2[*stage.Page, error]) iter.Seq2[*stage.Page, error] {
	if !c.steps.literalKeys {
		return pages
	}
	return func(yield func(*stage.Page, error) bool) {
		for p, err := range pages {
			standings := make([]frontier.Standing, 1)
			if err == nil {
				e := frontier.Entry{URL: p.URL}
				if err = c.steps.name(ctx, &e); err == nil {
					standings, err = c.Store.Lookup(ctx, []urlx.Key{e.Key})
				}
			}
			if (err != nil || standings[0].State != frontier.Finished) && !yield(p, err) {
				return
			}
		}
	}
}

// why returns what tells a step why keys have no page, in a crawl that has come to end.
// One that has crawled nothing has not shown any page to be ruled out or unlinked.
func (c *committer) why(ctx context.Context, end frontier.End) func([]urlx.Key) ([]stage.Reason, error) {
	crawled := c.tally.anyCrawled()
	return func(keys []urlx.Key) ([]stage.Reason, error) {
		standings, err := c.Store.Lookup(ctx, keys)
		reasons := make([]stage.Reason, len(standings))
		for i, s := range standings {
			switch {
			case s.State == frontier.Finished:
			case s.State == frontier.Queued:
				reasons[i] = end.Reason(s.Depth > c.MaxDepth)
			case s.State == frontier.Unknown && end != frontier.EndComplete:
				reasons[i] = end.Reason(end == frontier.EndMaxDepth)
			case s.State == frontier.Unknown:
				reasons[i] = stage.SkipUnreached
			case !crawled:
				reasons[i] = stage.SkipUnavailable
			default:
				reasons[i] = s.Skip
			}
		}
		return reasons, err
	}
}
