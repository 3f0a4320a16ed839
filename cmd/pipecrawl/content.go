package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
	"github.com/pipecrawl/pipecrawl/stage/pipe"
)

const withFields = "headers, body, text, markdown, meta, link-details"

type contentFlags struct {
	with, selectors, commands []string
	content                   string
}

func (f *contentFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Content", func(fs *pflag.FlagSet) {
		fs.StringSliceVar(&f.with, "with", nil, "add these `FIELDS` to the records, with commas between: "+withFields)
		fs.StringArrayVar(&f.selectors, "select", nil, "add elements' text as `NAME=CSS`, or an attribute as NAME=CSS@ATTR; repeatable")
		fs.StringVar(&f.content, "content", "", "take text and markdown from what this `CSS` selector matches")
		fs.StringArrayVar(&f.commands, "exec", nil, "send each record through a shell `COMMAND`, a line in and a line out")
	})
	fields := cobra.FixedCompletions(strings.Split(withFields, ", "), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("with", fields) // the flag is there, once
}

func (f *contentFlags) apply(c *crawl) error {
	if err := f.applyWith(c); err != nil {
		return err
	}
	if len(f.selectors) > 0 {
		s, err := extract.NewSelect(f.selectors...)
		if err != nil {
			return usagef("--select %w", err)
		}
		c.addContentStep(s.Step())
	}
	return f.applyExec(c)
}

func (f *contentFlags) applyWith(c *crawl) (err error) {
	for i, field := range f.with {
		f.with[i] = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(field)), "_", "-")
	}
	var content extract.Main
	if c.cmd.Flags().Changed("content") {
		if !slices.Contains(f.with, "text") && !slices.Contains(f.with, "markdown") {
			return usagef("--content needs --with text or --with markdown")
		}
		if content, err = extract.NewMain(f.content); err != nil {
			return usagef("--content %w", err)
		}
	}
	for _, field := range slices.Compact(slices.Sorted(slices.Values(f.with))) {
		switch field {
		case "headers":
			c.addContentStep(extract.Headers{}.Step())
		case "body":
			others := c.Download
			c.Download = func(p *stage.Page) bool { return extract.IsText(p) || others != nil && others(p) }
			c.addContentStep(extract.Body{}.Step())
		case "text":
			c.addContentStep(extract.Text{Main: content}.Step())
		case "markdown":
			c.addContentStep(extract.Markdown{Main: content}.Step())
		case "meta":
			c.addContentStep(extract.Meta{}.Step())
		case "link-details":
			c.LinkDetails = true
		default:
			return usagef("--with %q: want some of %s", field, withFields)
		}
	}
	return nil
}

func (c *crawl) addContentStep(step stage.Step) {
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error { return p.InsertBefore("resolve", step) })
}

func (f *contentFlags) applyExec(c *crawl) error {
	switch {
	case len(f.commands) == 0:
		return nil
	case len(f.commands) > 1:
		return usagef("--exec can be given once; join programs with | in one command")
	case strings.TrimSpace(f.commands[0]) == "":
		return usagef("--exec needs a command")
	}
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error {
		program := pipe.Command(c.ctx, f.commands[0])
		program.Timeout, program.Stderr = c.Timeout, c.Stderr
		return p.InsertBefore("scope", program.Step())
	})
	return nil
}
