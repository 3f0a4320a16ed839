package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A feature is a group of flags, and what they do to a crawl.
type feature interface {
	// define adds the flags to cmd. Those that are a field of cfg set it directly.
	define(cmd *cobra.Command, cfg *pipecrawl.Config)
	// apply is called with the flags parsed, in the order of the features.
	apply(c *crawl) error
}

// A crawl is what a command's features put together.
type crawl struct {
	*app
	*pipecrawl.Config
	cmd    *cobra.Command
	args   []string
	ctx    context.Context
	cancel context.CancelCauseFunc

	edits     []func(*pipecrawl.Pipeline) error // made in order
	workers   []stepWorkers
	openStore func() (store, error) // called last, as it leaves traces
	outputs   []frontier.Output
	summaries []func() string // further lines of the summary
	closers   []io.Closer     // closed last to first, when the command ends

	folders    []folder
	reads      []string // files, which no output may overwrite
	writes     []string
	outputPath string
	stateDir   string
	toStdout   bool // records go to stdout as the crawl runs
	quiet      bool
	metrics    string
	seedless   bool // the store may have the seeds
	badSeeds   atomic.Int64

	store    struct{ frontier.Store } // lets the pipeline be built before its store is open
	pipeline *pipecrawl.Pipeline
	crawled  watch.Patterns // of this run's pages
}

type store interface {
	frontier.Store
	io.Closer
}

// sparing is an output like a [frontier.File].
type sparing interface {
	Path() string
	Spared() bool
}

type stepWorkers struct {
	step string
	n    int
}

// crawlCommand makes cmd a command that puts a crawl together, and hands it to do.
func crawlCommand(a *app, cmd *cobra.Command, features []feature, do func(*crawl) error) *cobra.Command {
	cfg := new(pipecrawl.Config)
	for _, f := range features {
		f.define(cmd, cfg)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c := &crawl{app: a, Config: cfg, cmd: cmd, args: args}
		c.ctx, c.cancel = context.WithCancelCause(cmd.Context())
		defer c.cancel(nil)
		defer func() {
			for _, closer := range slices.Backward(c.closers) {
				err = cmp.Or(err, closer.Close())
			}
		}()
		a.config.apply(c)
		for _, f := range features {
			if err := f.apply(c); err != nil {
				return err
			}
		}
		return do(c)
	}
	return cmd
}

// build makes the pipeline.
func (c *crawl) build() (err error) {
	if len(c.Seeds) == 0 && c.MoreSeeds == nil && !c.seedless {
		return usagef("no seed: name a URL, a folder, or - for a list on stdin; see %s --help", c.cmd.CommandPath())
	}
	if c.Store = frontier.NewMemory(); c.openStore != nil {
		c.Store = &c.store
	}
	if c.pipeline, err = pipecrawl.New(*c.Config); err != nil {
		return exit{exitUsage, err}
	}
	for _, edit := range c.edits {
		if err := edit(c.pipeline); err != nil {
			return err
		}
	}
	for _, w := range c.workers {
		if err := c.pipeline.SetWorkers(w.step, w.n); err != nil {
			return usagef("--workers: %w", err)
		}
	}
	return nil
}

// run builds the pipeline and runs it, where the user can watch and stop it.
func (c *crawl) run() error {
	if err := c.build(); err != nil {
		return err
	}
	c.hintAtScope()
	if err := c.serveMetrics(); err != nil {
		return err
	}
	if c.openStore != nil {
		s, err := c.openStore()
		if err != nil {
			return err
		}
		c.store.Store, c.closers = s, append(c.closers, s)
	}
	if !c.quiet {
		defer c.Follow(c.pipeline.Stats)()
	}
	interrupted := c.handleSignals()
	err := c.pipeline.Run(c.ctx, append(c.outputs, frontier.OutputFunc(c.countPattern))...)
	for _, out := range c.outputs {
		if f, ok := out.(sparing); ok && f.Spared() {
			c.say("%s is left as it was", f.Path())
		}
	}
	if errors.Is(err, context.Canceled) {
		err = context.Cause(c.ctx)
	}
	if interrupted() && (err == nil || errors.Is(err, context.Canceled) || isClosedPipe(err)) {
		return errInterrupted
	}
	return err
}

// runAndSummarize is run, with a summary of a crawl that has not failed. That it
// is incomplete is said even with --quiet.
func (c *crawl) runAndSummarize() error {
	err := c.run()
	if err != nil && !errors.Is(err, errInterrupted) {
		return err
	}
	stats := c.pipeline.Stats()
	if !c.quiet {
		c.print(watch.Summary(stats) + c.patterns(stats))
		for _, line := range c.summaries {
			c.print(line())
		}
		if n := int(c.badSeeds.Load()); n > 0 {
			c.print("  ignored  " + watch.Count(n, "bad line") + " of seeds\n")
		}
		if err != nil && c.openStore != nil && stats.TotalQueued() > 0 {
			c.print("Run the same command again to go on.\n")
		}
		c.hintAtEnd(stats)
	}
	if err == nil && stats.Unread() > 0 {
		return exit{exitIncomplete, errors.New(c.explainUnread(stats))}
	}
	return err
}
