package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/warc"
)

type warcFlags struct{ path string }

func (f *warcFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Output", func(fs *pflag.FlagSet) {
		fs.StringVar(&f.path, "warc", "", "archive the requests and responses in `FILE`, such as site.warc.gz")
	})
}

func (f *warcFlags) apply(c *crawl) error {
	if !c.cmd.Flags().Changed("warc") {
		return nil
	}
	if f.path == "" || f.path == "-" {
		return usagef("--warc needs the name of a file, such as site.warc.gz")
	}
	file, err := warc.File(f.path, pipecrawl.DefaultUserAgent)
	if err != nil {
		return err
	}
	c.KeepWire, c.outputs = true, append(c.outputs, file)
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error {
		return p.InsertAfter("fetch", warc.Stage{}.Step())
	})
	return c.willWrite("--warc", f.path)
}

type replayFlags struct{ path string }

func (f *replayFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Seeds", func(fs *pflag.FlagSet) {
		fs.StringVar(&f.path, "replay", "", "take the responses from a WARC `FILE`, and make no request")
	})
}

func (f *replayFlags) apply(c *crawl) error {
	if !c.cmd.Flags().Changed("replay") {
		return nil
	}
	if f.path == "" || f.path == "-" {
		return usagef("--replay needs the name of a file, such as site.warc.gz")
	}
	archive, err := warc.Open(f.path)
	if err != nil {
		return fmt.Errorf("--replay: %w", err)
	}
	if archive.Cut {
		c.say("--replay %s: the file ends within a record; the ones before that are used", f.path)
	}
	c.Replay, c.closers, c.reads = archive, append(c.closers, archive), append(c.reads, f.path)
	return nil
}
