package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/since"
)

type sinceFlags struct{ path string }

func (f *sinceFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "State", func(fs *pflag.FlagSet) {
		fs.StringVar(&f.path, "since", "", "download only what has changed since the crawl in `FILE`, and give each record a \"change\"; -o may name the same file")
	})
}

func (f *sinceFlags) apply(c *crawl) error {
	if !c.cmd.Flags().Changed("since") {
		return nil
	}
	if f.path == "" || f.path == "-" {
		return usagef("--since needs the name of a file with an earlier crawl's records")
	}
	if slices.ContainsFunc(c.writes, func(path string) bool { return path != c.outputPath && sameFile(path, f.path) }) {
		return usagef("--since %s names a file that another flag would overwrite", f.path)
	}
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error {
		closer, err := f.install(c, p)
		if _, missing := os.Stat(f.path); err != nil && errors.Is(missing, fs.ErrNotExist) {
			return fmt.Errorf("--since %s: no such file; make it with a first crawl that has -o %[1]s and no --since", f.path)
		} else if err != nil {
			return fmt.Errorf("--since: %w", err)
		}
		c.closers = append(c.closers, closer) // in case the pipeline never runs
		return nil
	})
	summarizeChanges(c)
	return nil
}

// summarizeChanges adds a line to the summary.
func summarizeChanges(c *crawl) {
	counts := map[string]int{}
	c.outputs = append(c.outputs, frontier.OutputFunc(func(p *stage.Page) error {
		counts[p.Change]++
		return nil
	}))
	c.summaries = append(c.summaries, func() string {
		line := "  changes"
		for _, change := range []string{since.New, since.Changed, since.Gone, since.Unchanged} {
			line += fmt.Sprintf("  %s: %s ", change, watch.Comma(counts[change]))
		}
		if c.stateDir != "" {
			line += "  (in this run)"
		}
		return strings.TrimRight(line, " ") + "\n"
	})
}

func (f *sinceFlags) install(c *crawl, p *pipecrawl.Pipeline) (io.Closer, error) {
	if c.outputPath == "" || !sameFile(f.path, c.outputPath) {
		return since.Install(p, f.path, c.outputPath)
	}
	outputs, closer, err := since.Update(p, f.path, c.stateDir)
	c.outputs = slices.Replace(c.outputs, 0, 1, outputs...) // the first is --output's
	return closer, err
}
