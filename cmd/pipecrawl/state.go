package main

import (
	"github.com/spf13/cobra"

	"github.com/pipecrawl/pipecrawl"
)

type stateFlags struct{}

func (f *stateFlags) define(*cobra.Command, *pipecrawl.Config) {}

func (f *stateFlags) apply(*crawl) error  { return nil }
func stateCommands(*app) []*cobra.Command { return nil }
