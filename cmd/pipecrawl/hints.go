package main

import (
	"path"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// hintAtScope points out a seed that looks like a directory, and is not read as one.
func (c *crawl) hintAtScope() {
	if c.quiet || c.Scope != urlx.ScopePath || len(c.Prefixes) > 0 || len(c.Seeds) != 1 {
		return
	}
	seed, _ := urlx.Seed(c.Seeds[0]) // the pipeline has accepted it
	if dir, name := path.Split(urlx.Path(seed)); name != "" && !strings.Contains(name, ".") {
		c.say("the scope is %s; to stay under %s/, end the seed with a slash", dir, dir+name)
	}
}

// hintAtEnd says why a crawl may have got no further than its seed.
func (c *crawl) hintAtEnd(s pipecrawl.Stats) {
	switch {
	case s.End != frontier.EndComplete || s.Pages["200"] != 1 || s.Done == 0 || c.MaxDepth != nil:
	case s.Skips[stage.SkipNoFollow] > 0:
		c.say("only one page was read, as it says nofollow; if the site is your own, use --ignore-robots")
	case len(c.Include) > 0 && s.Skips[stage.SkipExcluded] > 0:
		c.say("only one page was read; --include must also match the pages that lead to those you want")
	case s.TotalPages() == 1 && len(s.Skips) == 0 && !c.cmd.Flags().Changed("render"):
		c.say("the seed has no links to other pages; if scripts make them, use --render")
	}
}

// explainUnread says why a crawl is incomplete, and what to do.
func (c *crawl) explainUnread(s pipecrawl.Stats) string {
	text := "the crawl is incomplete, with " + watch.Unread(s) + "; "
	if slices.ContainsFunc(s.Trouble, func(w frontier.Wait) bool { return w.Login }) {
		text += "use --login, or log in anew and renew --cookies or --header, then "
	} else {
		text += "when the trouble is over, "
	}
	if c.openStore != nil {
		return text + "run the same command again to get the rest"
	}
	return text + "crawl again (with --state, a second run gets only the rest; --patience sets the wait)"
}
