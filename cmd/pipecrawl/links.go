package main

import (
	"context"
	"fmt"
	"net/http"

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
	var output string
	flagGroup(cmd, "Links", func(fs *pflag.FlagSet) {
		fs.BoolVarP(&recursive, "recursive", "r", false, "crawl the site, and print the links of every page")
		fs.StringVarP(&output, "output", "o", "", "write the links to `FILE`, not stdout")
	})
	lacks(cmd, "it prints bare URLs; a crawl, pipecrawl SEED, takes that flag and has the links in its records",
		"state", "crawl", "since", "warc", "mirror", "exec", "with", "select", "each", "follow", "format", "content", "skips")
	features := []feature{new(seedFlags), new(replayFlags), new(reachFlags), new(paceFlags), new(identityFlags), new(urlFlags), new(renderFlags), new(watchFlags)}
	commonFlags(cmd, "recursive", "output", "input", "scope", "exclude", "max-pages", "render", "quiet")
	return crawlCommand(a, cmd, features, func(c *crawl) error {
		if err := c.stream(output, newLinks()); err != nil {
			return err
		}
		if recursive {
			return c.runAndSummarize()
		}
		return c.readSeeds()
	})
}

// readSeeds crawls the seeds alone, and fails if one of them could not be read.
func (c *crawl) readSeeds() error {
	if c.MaxDepth != nil || c.Sitemaps {
		return usagef("--max-depth and --sitemaps need --recursive")
	}
	c.MaxDepth, c.Scope, c.Prefixes = new(0), urlx.ScopeAny, nil // a page may be wherever it redirects to
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error {
		return p.InsertAfter("parse", stage.Step{Name: "html", Stage: stage.Func(onlyHTML)})
	})
	var failures []string
	c.Skips, c.outputs = true, append(c.outputs, frontier.OutputFunc(func(p *stage.Page) error {
		switch {
		case p.Error != nil:
			failures = append(failures, p.URL+": "+p.Error.Message)
		case p.Status >= http.StatusBadRequest:
			failures = append(failures, fmt.Sprintf("%s: status %d", p.URL, p.Status))
		case p.Reason == stage.SkipUnavailable:
			failures = append(failures, p.URL+": "+p.Detail)
		case p.Depth == 0 && p.Reason == stage.SkipRobots:
			failures = append(failures, p.URL+": skipped for robots.txt: "+p.Detail)
		}
		return nil
	}))
	if err := c.run(); err != nil || len(failures) == 0 {
		return err
	}
	for _, failure := range failures {
		c.say("%s", failure)
	}
	return exit{code: exitFailed}
}

// onlyHTML keeps a sitemap or a style sheet from passing for a page with links.
func onlyHTML(_ context.Context, p *stage.Page) error {
	if !p.IsHTML() && p.Location == "" {
		p.Links, p.LinkDetails = nil, nil
	}
	for i := range p.Links {
		if l := &p.Links[i]; l.Tag != stage.TagRedirect {
			l.Skip = stage.SkipDepth // or a page's own files would be fetched
		}
	}
	return nil
}

// newLinks returns an encoder of the links that no earlier page had.
func newLinks() func(*stage.Page) []byte {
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
