package main

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/watch"
)

// lastChance is how long a crawl has to end its child processes, after a second Ctrl-C.
const lastChance = 500 * time.Millisecond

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

// handleSignals acts on signals until the function that it returns is called.
// That reports whether the user has interrupted the crawl.
func (c *crawl) handleSignals() (stop func() bool) {
	interrupts, asks := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	notifyAsks(asks)
	if c.toStdout {
		go func() {
			if err := waitForClosedPipe(os.Stdout); err != nil {
				c.cancel(err)
			}
		}()
	}
	var interrupted atomic.Bool
	go func() {
		for {
			select {
			case <-asks:
				c.print(watch.Waiting(c.pipeline.Stats()))
			case <-interrupts:
				if interrupted.Swap(true) {
					c.cancel(nil)
					time.Sleep(lastChance)
					c.Close()
					os.Exit(exitInterrupted)
				}
				if c.pipeline.Stop(); !c.quiet {
					c.say("finishing the pages in flight; Ctrl-C again ends at once")
				}
			case <-c.ctx.Done():
				signal.Stop(interrupts)
				return
			}
		}
	}()
	return func() bool {
		signal.Stop(interrupts)
		return interrupted.Load()
	}
}
