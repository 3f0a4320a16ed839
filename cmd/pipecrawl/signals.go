package main

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
)

// lastChance is how long a crawl has to end its child processes, after a second Ctrl-C.
const lastChance = 500 * time.Millisecond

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
