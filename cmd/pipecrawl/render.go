package main

import (
	"github.com/spf13/cobra"

	"github.com/pipecrawl/pipecrawl"
)

type renderFlags struct{}

func (f *renderFlags) define(*cobra.Command, *pipecrawl.Config) {}

func (f *renderFlags) apply(*crawl) error { return nil }
