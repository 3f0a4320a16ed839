package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage/mirror"
)

type mirrorFlags struct{ dir string }

func (f *mirrorFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Output", func(fs *pflag.FlagSet) {
		fs.StringVar(&f.dir, "mirror", "", "write a copy that opens from disk to `DIR`; implies --assets")
	})
}

func (f *mirrorFlags) apply(c *crawl) error {
	if !c.cmd.Flags().Changed("mirror") {
		return nil
	}
	if f.dir == "" || f.dir == "-" {
		return usagef("--mirror needs the name of a folder")
	}
	m := mirror.New(f.dir)
	c.Assets, c.outputs = true, append(c.outputs, m)
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error { return m.Install(p) })
	c.summaries = append(c.summaries, func() string {
		return fmt.Sprintf("  mirror   %s written; open %s\n", watch.Count(m.Written(), "file"), filepath.Join(f.dir, mirror.StartPage))
	})
	return nil
}
