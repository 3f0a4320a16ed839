package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/pipe"
)

const withFields = "headers, body, text, markdown, chunks, meta, link-details"

type contentFlags struct {
	with, without, selectors, commands []string
	content                            string
	chunkSize                          int
}

func (f *contentFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Content", func(fs *pflag.FlagSet) {
		fs.StringSliceVar(&f.with, "with", nil, "add these `FIELDS` to the records, with commas between: "+withFields)
		fs.StringArrayVar(&f.selectors, "select", nil, "add elements' text as `NAME=CSS`, or an attribute as NAME=CSS@ATTR; repeatable")
		fs.StringVar(&f.content, "content", "", "take the main content from what this `CSS` selector matches; body takes everything")
		fs.StringArrayVar(&f.without, "without", nil, "leave what this `CSS` selector matches out of the main content; repeatable")
		fs.IntVar(&f.chunkSize, "chunk-size", extract.DefaultChunkSize, "make chunks of at most `N` characters")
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
		c.summaries = append(c.summaries, func() string { return neverMatched("--select", s.NeverMatched()...) })
	}
	if len(f.with) > 0 || c.cmd.Flags().Changed("select") {
		failures := new(watch.FailedFields)
		c.edits = append(c.edits, func(*pipecrawl.Pipeline) error { // after the outputs of the flags
			c.outputs = append(c.outputs, frontier.OutputFunc(failures.Count))
			return nil
		})
		c.summaries = append(c.summaries, failures.String)
	}
	return f.applyExec(c)
}

func (f *contentFlags) applyWith(c *crawl) error {
	for i, field := range f.with {
		f.with[i] = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(field)), "_", "-")
	}
	var content extract.Content
	for _, field := range slices.Compact(slices.Sorted(slices.Values(f.with))) {
		switch field {
		case "headers":
			c.addContentStep(extract.Headers{}.Step())
		case "body":
			c.alsoDownload(extract.IsText)
			c.addContentStep(extract.Body{}.Step())
		case "text":
			content.Text = true
		case "markdown":
			content.Markdown = true
		case "chunks":
			content.ChunkSize = f.chunkSize
		case "meta":
			content.Meta = true
		case "link-details":
			c.LinkDetails = true
		default:
			return usagef("--with %q: want some of %s", field, withFields)
		}
	}
	return f.applyContent(c, content)
}

func (f *contentFlags) applyContent(c *crawl, content extract.Content) (err error) {
	const leastChunk = 50
	given := c.cmd.Flags().Changed
	switch wanted := content.Text || content.Markdown || content.Meta || content.ChunkSize > 0; {
	case f.chunkSize < leastChunk:
		return usagef("--chunk-size %d: want %d or more", f.chunkSize, leastChunk)
	case given("chunk-size") && content.ChunkSize == 0:
		return usagef("--chunk-size needs --with chunks")
	case !wanted && given("content"):
		return usagef("--content needs --with text, markdown, chunks or meta")
	case !wanted && given("without"):
		return usagef("--without needs --with text, markdown, chunks or meta")
	case !wanted:
		return nil
	}
	if given("content") {
		if content.Main, err = extract.NewMain(f.content); err != nil {
			return usagef("--content %w", err)
		}
	}
	for _, css := range f.without {
		if content.Main, err = content.Main.Without(css); err != nil {
			return usagef("--without %w", err)
		}
	}
	if content.Text || content.Markdown || content.ChunkSize > 0 {
		c.alsoDownload(extract.IsDocument)
	}
	collectLess()
	c.addContentStep(content.Step())
	c.summaries = append(c.summaries, func() string {
		if content.Main.NeverMatched() {
			return neverMatched("--content", f.content)
		}
		return ""
	})
	return nil
}

// neverMatched returns a line of the summary for each value of a flag.
func neverMatched(flag string, values ...string) (lines string) {
	for _, value := range values {
		lines += fmt.Sprintf("  unused   %s %q never matched\n", flag, value)
	}
	return lines
}

func (c *crawl) alsoDownload(wanted func(*stage.Page) bool) {
	others := c.Download
	c.Download = func(p *stage.Page) bool { return wanted(p) || others != nil && others(p) }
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
