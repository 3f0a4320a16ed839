package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/render"
)

const (
	// renderConcurrency is the default with --render. The pages that are fetched
	// ahead of the tabs all have to be rendered before a Ctrl-C ends the crawl.
	renderConcurrency = 16
)

type renderFlags struct {
	on bool
	render.Options
}

func (f *renderFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Rendering", func(fs *pflag.FlagSet) {
		fs.BoolVar(&f.on, "render", false, "run pages' scripts in headless Chromium, and read the DOM")
		fs.StringVar(&f.WaitFor, "wait-for", "", "wait until this `CSS` selector matches, not until the page is idle")
		fs.StringVar(&f.Browser, "browser", "", "use the Chromium or Chrome at `PATH`")
	})
}

func (f *renderFlags) apply(c *crawl) error {
	given := c.cmd.Flags().Changed
	if !f.on {
		if given("wait-for") || given("browser") {
			return usagef("--wait-for and --browser need --render")
		}
		return nil
	}
	if given("wait-for") && f.WaitFor == "" {
		return usagef(`--wait-for "" is %w`, render.ErrSelector)
	}
	if f.MaxBody, f.Images = c.MaxBody, c.KeepWire; given("timeout") {
		f.Wait = c.Timeout
	}
	if c.Routes = true; !given("concurrency") {
		c.Concurrency = renderConcurrency
	}
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error {
		s, err := render.New(c.ctx, f.Options)
		if errors.Is(err, render.ErrSelector) {
			return usagef("--wait-for %w", err)
		} else if err != nil {
			return err
		}
		c.closers = append(c.closers, s) // in case the pipeline never runs
		return p.InsertBefore("parse", s.Step())
	})
	return nil
}
