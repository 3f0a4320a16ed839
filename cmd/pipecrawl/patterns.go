package main

import (
	"context"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A crawl is long from so many pages, or from so few if a limit has ended it.
const longCrawl, longForALimit = 20_000, 100

func (c *crawl) countPattern(p *stage.Page) error {
	if p.Type == stage.TypePage && !c.quiet {
		c.crawled.Add(p.URL)
	}
	return nil
}

// patterns returns the summary's lines on the URLs that were cut as traps, in any
// run, and on those that took most of a long run.
func (c *crawl) patterns(s pipecrawl.Stats) string {
	var traps watch.Patterns
	if s.Skips[stage.SkipTrap] > 0 {
		for e, err := range c.Store.Unfinished(context.WithoutCancel(c.ctx)) {
			if err != nil || e.Skip == "" {
				break
			} else if e.Skip == stage.SkipTrap {
				traps.Add(e.URL)
			}
		}
	}
	limited := s.Skips[stage.SkipBudget] > 0 || s.End == frontier.EndStopped
	if s.Done < longForALimit || s.Done < longCrawl && !limited {
		return traps.Traps()
	}
	var seeds []string
	for _, seed := range c.Seeds {
		url, _ := urlx.Seed(seed) // the pipeline has accepted it
		seeds = append(seeds, urlx.Normalizer{}.Clean(url))
	}
	return traps.Traps() + c.crawled.Largest(seeds)
}
