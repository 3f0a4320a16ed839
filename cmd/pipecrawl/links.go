package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func linksCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "links [flags] SEED...",
		Short: "Print a page's links, or a whole site's",
		Long:  "Print a page's links: absolute, one a line, in document order, each once, without fragments.",
		Example: `  pipecrawl links example.com/about
  pipecrawl links --recursive example.com | grep '\.pdf$'`,
	}
	var recursive bool
	flagGroup(cmd, "Links", func(fs *pflag.FlagSet) {
		fs.BoolVarP(&recursive, "recursive", "r", false, "crawl the site, and print the links of every page")
	})
	lacks(cmd, "it prints bare URLs to stdout; a crawl, pipecrawl SEED, takes that flag and has the links in its records",
		"output", "state", "crawl", "since", "warc", "exec", "with", "select", "content", "skips")
	features := []feature{new(seedFlags), new(reachFlags), new(paceFlags), new(identityFlags), new(urlFlags), new(renderFlags), new(watchFlags)}
	return crawlCommand(a, cmd, features, func(c *crawl) error {
		c.outputs, c.toStdout = append(c.outputs, frontier.NewStream(c.Stdout, newLinks())), true
		var failed []*stage.Page
		c.OnError = func(p *stage.Page) { failed = append(failed, p) }
		if recursive {
			c.OnError = nil
			err := c.run()
			c.summarize(err)
			return err
		}
		if c.MaxDepth != nil || c.Sitemaps {
			return usagef("--max-depth and --sitemaps need --recursive")
		}
		c.MaxDepth, c.Scope, c.Prefixes = new(0), urlx.ScopeAny, nil // the page may be wherever it redirects to
		c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error {
			return p.InsertAfter("parse", stage.Step{Name: "html", Stage: stage.Func(onlyHTML)})
		})
		if err := c.run(); err != nil || len(failed) == 0 {
			return err
		}
		for _, p := range failed {
			c.say("%s: %v", p.URL, p.Error)
		}
		return exit{code: exitFailed}
	})
}

// onlyHTML keeps a sitemap or a style sheet from passing for a page with links.
func onlyHTML(_ context.Context, p *stage.Page) error {
	if !p.IsHTML() && p.Location == "" {
		p.Links, p.LinkDetails = nil, nil
	}
	return nil
}

// newLinks returns an encoder of the links that no earlier page had.
func newLinks() frontier.Encoder {
	printed := map[urlx.Key]struct{}{}
	var lines []byte
	return func(p *stage.Page) []byte {
		lines = lines[:0]
		for i := range p.Links {
			l := &p.Links[i]
			if _, again := printed[l.Key()]; l.Listed() && !again {
				printed[l.Key()] = struct{}{}
				lines = append(append(lines, plain.Line(l.URL)...), '\n')
			}
		}
		return lines
	}
}
