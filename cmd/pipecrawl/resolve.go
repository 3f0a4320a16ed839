package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func resolveCommand(a *app) *cobra.Command {
	var aboveRoot choice
	cmd := &cobra.Command{
		Use:     "resolve [flags] BASE REF...",
		Short:   "Resolve references as a browser would, with no network",
		Example: `  pipecrawl resolve example.com/a/b/ ../c '?q=1' //other.test/x#top`,
		Args:    needArgs(2, -1),
		RunE: func(_ *cobra.Command, args []string) error {
			url, err := urlx.Seed(args[0])
			if err != nil && strings.Contains(args[0], "://") {
				url, err = urlx.Parse(args[0]) // a base may have any scheme
			}
			if err != nil {
				return usagef("%w", err)
			}
			base := urlx.NewBase(url)
			base.SkipAboveRoot = aboveRoot.word == "skip"
			var failure error
			for _, ref := range args[1:] {
				if resolved, err := base.Resolve(ref); err != nil {
					a.say("invalid reference %q: %v", ref, err)
					failure = exit{code: exitFailed}
				} else if _, err := fmt.Fprintln(a.Stdout, resolved); err != nil {
					return err
				}
			}
			return failure
		},
	}
	flagGroup(cmd, "URLs", func(fs *pflag.FlagSet) { defineAboveRoot(fs, &aboveRoot) })
	return cmd
}
