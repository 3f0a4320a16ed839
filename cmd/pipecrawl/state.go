package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/overview"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/disk"
	"github.com/pipecrawl/pipecrawl/stage/frontier/postgres"
)

type stateFlags struct {
	given       []string
	where, name string // shared sets where
}

func (f *stateFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "State", func(fs *pflag.FlagSet) {
		fs.StringArrayVar(&f.given, "state", nil, "keep the crawl in `PLACE`: a folder to resume it, or a postgres:// URL to share it")
		fs.StringVar(&f.name, "crawl", "", "the crawl's `NAME`, to keep several in one database")
	})
}

// shared reports whether the state is in PostgreSQL. Its errors do not repeat
// the flag, which may hold a password.
func (f *stateFlags) shared() (bool, error) {
	if len(f.given) > 0 {
		f.where = f.given[0]
	}
	switch {
	case len(f.given) > 1:
		return false, usagef("--state can be given once: a crawl is kept either in one folder or in PostgreSQL")
	case len(f.given) == 1 && f.where == "":
		return false, usagef("--state is empty; name a folder, or a postgres:// URL")
	case strings.HasPrefix(f.where, "postgres://"), strings.HasPrefix(f.where, "postgresql://"):
		return true, nil
	case strings.Contains(f.where, "://"), strings.HasPrefix(f.where, "postgres:"), strings.Contains(f.where, "password="):
		return false, usagef("--state is neither a folder nor like postgres://user:password@host/database")
	case f.name != "":
		return false, usagef("--crawl needs --state postgres://...; a folder holds one crawl")
	}
	return false, nil
}

func (f *stateFlags) apply(c *crawl) error {
	shared, err := f.shared()
	if err != nil || f.where == "" {
		return err
	}
	c.seedless = true
	if !shared {
		c.stateDir = f.where
		c.openStore = func() (store, error) { return disk.Open(f.where) }
		return nil
	}
	for flag, why := range map[string]string{
		"warc":   "a worker that dies would leave pages that are in no archive",
		"mirror": "each worker would have only a part of the copy",
		"since":  "no one worker could tell which pages are gone",
	} {
		if c.cmd.Flags().Changed(flag) {
			return usagef("--%s does not work with a crawl in PostgreSQL: %s; use --state with a folder", flag, why)
		}
	}
	c.openStore = func() (store, error) {
		s, err := postgres.Open(c.ctx, f.where, postgres.Options{Crawl: f.name, Logger: c.Logger})
		if err == nil && len(c.Seeds) == 0 && c.MoreSeeds == nil && !c.quiet {
			c.say("joining without seeds; if no other worker has brought any, this one waits")
		}
		return s, err
	}
	return nil
}

func exportCommand(a *app) *cobra.Command {
	var state stateFlags
	var opts postgres.ExportOptions
	var format formatFlags
	cmd := &cobra.Command{
		Use:     "export --state URL [flags]",
		Short:   "Write the records of a crawl in PostgreSQL",
		Example: "  pipecrawl export --state postgres://db.example.com/crawls --follow | jq -r .url",
		Args:    needArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if shared, err := state.shared(); err != nil {
				return err
			} else if !shared {
				return usagef("export needs --state postgres://...; a crawl in a folder writes its records to --output")
			}
			out, err := format.converter(a.Stdout)
			if err != nil {
				return err
			}
			reader, err := postgres.OpenReader(cmd.Context(), state.where, postgres.Options{Crawl: state.name, Logger: a.warnings()})
			if err != nil {
				return err
			}
			end, err := reader.Export(cmd.Context(), out, opts)
			if err == nil && end == "" {
				a.say("the crawl is not over, so these are its records so far; --follow waits for the rest")
			}
			if err = errors.Join(err, reader.Close()); err == nil && end == frontier.EndIncomplete {
				return exit{exitIncomplete, errors.New("the crawl is incomplete, as a host was in trouble; run a worker again to get the rest")}
			}
			return err
		},
	}
	state.define(cmd, nil)
	flagGroup(cmd, "Output", func(fs *pflag.FlagSet) {
		format.define(fs)
		fs.BoolVarP(&opts.Follow, "follow", "f", false, "go on until the crawl is over")
		fs.BoolVar(&opts.Skips, "skips", false, "if it is over, end with a record for each URL not requested")
	})
	return cmd
}

func statusCommand(a *app) *cobra.Command {
	var state stateFlags
	cmd := &cobra.Command{
		Use:     "status --state PLACE [flags]",
		Short:   "Show the progress of a crawl that has --state",
		Example: "  pipecrawl status --state crawl.state",
		Args:    needArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			shared, err := state.shared()
			if err != nil {
				return err
			}
			status, err := state.status(cmd, shared)
			if err == nil {
				_, err = io.WriteString(a.Stdout, describe(status, shared))
			}
			return err
		},
	}
	state.define(cmd, nil)
	return cmd
}

func (f *stateFlags) status(cmd *cobra.Command, shared bool) (overview.Status, error) {
	switch {
	case f.where == "":
		return overview.Status{}, usagef("usage: %s", cmd.UseLine())
	case !shared:
		return disk.Status(f.where)
	}
	reader, err := postgres.OpenReader(cmd.Context(), f.where, postgres.Options{Crawl: f.name})
	if err != nil {
		return overview.Status{}, err
	}
	status, err := reader.Status(cmd.Context())
	return status, errors.Join(err, reader.Close())
}

// describe names workers only for a shared crawl: a folder does not know of any.
func describe(s overview.Status, shared bool) string {
	workers := []string{"", watch.Count(len(s.Workers), "worker") + " running"}
	for _, w := range s.Workers {
		ago := max(time.Since(w.Seen), 0).Round(time.Second)
		workers = append(workers, fmt.Sprintf("  %s\t%s\tseen %v ago", plain.Line(w.Name), watch.Count(w.Hosts, "host"), ago))
	}
	hosts := []string{"", "Busiest hosts\tqueued\tdone"}
	for _, h := range s.Hosts {
		hosts = append(hosts, fmt.Sprintf("  %s\t%s\t%s", plain.Line(h.Name), watch.Comma(h.Queued), watch.Comma(h.Pages)))
	}
	text := fmt.Sprintf("%s done, %s queued\n", watch.Count(s.TotalPages(), "page"), watch.Comma(s.TotalQueued()+s.Unread())) + watch.Tallies(s.Counts)
	if shared {
		text += watch.Table(workers)
	}
	return text + watch.Table(hosts)
}
