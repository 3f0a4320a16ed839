package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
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
	tally := &itemTally{app: c.app, filled: map[string]bool{}}
	c.outputs, c.summaries = append(c.outputs, frontier.OutputFunc(tally.count)), append(c.summaries, tally.String)
	return nil
}

// An itemTally tells what --each has found in this run, since a table does not show what it lacks.
type itemTally struct {
	*app
	items, pages int
	filled       map[string]bool // by key: some item has a value for it
}

func (t *itemTally) count(p *stage.Page) error {
	if why := p.Failed["items"]; why != "" {
		t.say("the items of %s are missing: %s", p.URL, why)
	}
	t.items, t.pages = t.items+len(p.Items), t.pages+min(len(p.Items), 1)
	for _, item := range p.Items {
		for key, value := range item {
			all, isList := value.([]string)
			t.filled[key] = t.filled[key] || value != nil && (!isList || len(all) > 0)
		}
	}
	return nil
}

// String returns the line of the summary.
func (t *itemTally) String() string {
	line := fmt.Sprintf("  items    %s on %s", watch.Comma(t.items), watch.Count(t.pages, "page"))
	for _, key := range slices.Sorted(maps.Keys(t.filled)) {
		if !t.filled[key] {
			line += fmt.Sprintf("; none has a value for %q", key)
		}
	}
	return line + "\n"
}
