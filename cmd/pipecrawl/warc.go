package main

import (
	"github.com/spf13/cobra"

	"github.com/pipecrawl/pipecrawl"
)

type warcFlags struct{}

func (f *warcFlags) define(*cobra.Command, *pipecrawl.Config) {}

func (f *warcFlags) apply(*crawl) error { return nil }
