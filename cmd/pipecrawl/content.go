package main

import (
	"github.com/spf13/cobra"

	"github.com/pipecrawl/pipecrawl"
)

type contentFlags struct{}

func (f *contentFlags) define(*cobra.Command, *pipecrawl.Config) {}

func (f *contentFlags) apply(*crawl) error { return nil }
