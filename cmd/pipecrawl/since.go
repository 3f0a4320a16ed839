package main

import (
	"github.com/spf13/cobra"

	"github.com/pipecrawl/pipecrawl"
)

type sinceFlags struct{}

func (f *sinceFlags) define(*cobra.Command, *pipecrawl.Config) {}

func (f *sinceFlags) apply(*crawl) error { return nil }
