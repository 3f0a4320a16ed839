package main

import (
	"fmt"
	"math"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/ui"
)

func uiCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui [flags]",
		Short: "Serve a local page to start a crawl and watch it",
		Long: `Serve a page on 127.0.0.1 to start a crawl, watch it and read its report.
Open the URL that is printed. The flags apply to every crawl that is started there,
or tick the box that the page has for them.`,
		Example: `  pipecrawl ui
  pipecrawl ui --port 8080 --max-pages 5000 --delay 200ms`,
		Args: needArgs(0, 0),
	}
	var port int
	flagGroup(cmd, "Server", func(fs *pflag.FlagSet) {
		fs.Var(number{&port, 0}, "port", "the port to listen on (default a free one)")
	})
	features := []feature{new(reachFlags), new(paceFlags), new(identityFlags), new(urlFlags)}
	commonFlags(cmd, "port", "scope", "exclude", "max-depth", "max-pages", "delay")
	return crawlCommand(a, cmd, features, func(c *crawl) error {
		if port > math.MaxUint16 {
			return usagef("--port %d: the highest port is %d", port, math.MaxUint16)
		}
		build := func(cfg pipecrawl.Config, render bool) (*pipecrawl.Pipeline, error) {
			one := &crawl{Config: &cfg, cmd: cmd, ctx: c.ctx, workers: c.workers, seedless: true}
			if err := (&renderFlags{on: render}).apply(one); err != nil {
				return nil, err
			}
			err := one.build()
			return one.pipeline, err
		}
		if _, err := build(*c.Config, false); err != nil { // a bad flag is reported here, not on the page
			return err
		}
		ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		server, err := ui.Listen(ui.Options{Port: port, Config: *c.Config, New: build})
		if err != nil {
			return fmt.Errorf("%w; try another --port", err)
		}
		c.say("open this URL in a browser; Ctrl-C ends the server")
		if _, err := fmt.Fprintln(c.Stdout, server.URL()); err != nil {
			return err
		}
		if err := server.Serve(ctx); err != nil {
			return err
		}
		return errInterrupted
	})
}
