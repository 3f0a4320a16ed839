package main

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
)

type watchFlags struct {
	quiet, verbose bool
	metrics        string
}

func (f *watchFlags) define(cmd *cobra.Command, _ *pipecrawl.Config) {
	flagGroup(cmd, "Watching", func(fs *pflag.FlagSet) {
		fs.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress and no summary")
		fs.BoolVarP(&f.verbose, "verbose", "v", false, "log each request to stderr")
		fs.StringVar(&f.metrics, "metrics", "", "serve Prometheus metrics at `ADDR`, such as localhost:9090")
	})
}

func (f *watchFlags) apply(c *crawl) error {
	c.quiet, c.metrics = f.quiet, f.metrics
	if f.verbose {
		c.Logger = slog.New(slog.NewTextHandler(c.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	} else if !f.quiet {
		c.Logger = c.warnings()
	}
	return nil
}

func (a *app) warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(a.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func (c *crawl) serveMetrics() error {
	if c.metrics == "" {
		return nil
	}
	listener, err := net.Listen("tcp", c.metrics)
	if err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	server := &http.Server{Handler: watch.Metrics(c.pipeline.Stats), ReadHeaderTimeout: 10 * time.Second}
	c.closers = append(c.closers, server)
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	if !c.quiet {
		c.say("metrics at http://%s/metrics", listener.Addr())
	}
	return nil
}
