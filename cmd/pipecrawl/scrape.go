package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

// scrapeFlags come before the content's, whose selectors --each takes for its items.
type scrapeFlags struct {
	content *contentFlags
	each    string
	follow  []string
}

func (f *scrapeFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Content", func(fs *pflag.FlagSet) {
		fs.StringVar(&f.each, "each", "", "make an item of each match of this `CSS` selector, with --select within it")
	})
	flagGroup(cmd, "Reach", func(fs *pflag.FlagSet) {
		fs.StringArrayVar(&f.follow, "follow", nil, "follow only the links that match `CSS`, or lie in a match; repeatable")
	})
}

func (f *scrapeFlags) apply(c *crawl) error {
	if len(f.follow) > 0 {
		s, err := extract.NewFollow(f.follow...)
		if err != nil {
			return usagef("--follow %w", err)
		}
		c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error { return p.InsertBefore("normalize", s.Step()) })
	}
	if !c.cmd.Flags().Changed("each") {
		return nil
	}
	if len(f.content.selectors) == 0 {
		return usagef("--each needs a --select for each column, such as --select name=h2")
	}
	s, err := extract.NewItems(f.each, f.content.selectors...)
	if err != nil {
		return usagef("--each and --select: %w", err)
	}
	f.content.selectors = nil
	c.addContentStep(s.Step())
	return nil
}
