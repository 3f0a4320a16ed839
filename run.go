package pipecrawl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/pipecrawl/pipecrawl/internal/engine"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// ErrNoSeeds is the error of a crawl that was given nowhere to start.
var ErrNoSeeds = errors.New("no seeds to crawl")

// NDJSON returns an output that writes a line of JSON for each record.
func NDJSON(w io.Writer) frontier.Output { return frontier.NewStream(w, (*stage.Page).Line) }

// NDJSONFile is like [NDJSON], for a file that the crawl opens and closes. With
// a durable store, a resumed crawl goes on in it, with no record lost or repeated.
func NDJSONFile(path string) frontier.Output {
	return frontier.NewFile("--output", path, (*stage.Page).Line)
}

// Run crawls, and writes each page to the outputs as it is finished. It returns
// when the crawl is complete, has reached a budget or was stopped, and then no
// goroutine of it is left. Stages that are an [io.Closer] have been closed.
//
// A page's failure is in its record, and is not an error of Run. Those are: ctx
// is done, an output or the store failed, a stage returned [stage.Fatal], or no
// seed could be crawled, which is a [*frontier.Obstacle]. Nor is a host in trouble:
// then the End of its Stats is [frontier.EndIncomplete].
func (p *Pipeline) Run(ctx context.Context, outputs ...frontier.Output) (err error) {
	p.mu.Lock()
	again := p.started
	p.started = true
	p.mu.Unlock()
	if again {
		return errors.New("a pipeline runs only once; make another with New")
	}
	defer func() { err = cmp.Or(err, p.closeStages()) }()

	if p.cfg.OnError != nil {
		outputs = append(slices.Clip(outputs), frontier.OutputFunc(func(page *stage.Page) error {
			if page.Error != nil {
				p.cfg.OnError(page)
			}
			return nil
		}))
	}
	e, err := engine.Open(ctx, p.engineConfig(outputs))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, e.Close()) }()
	p.attach(e)

	if err = p.flow(ctx, e); err == nil {
		err = e.Finish(ctx)
	}
	switch {
	case errors.Is(err, stage.ErrStop):
		return nil
	case err != nil:
		return err
	case !e.Seeded() && e.Obstacle() == nil && p.Stats().End == frontier.EndComplete:
		return ErrNoSeeds
	}
	return e.Obstacle()
}

// engineConfig is called when the steps are final.
func (p *Pipeline) engineConfig(outputs []frontier.Output) engine.Config {
	c := &p.cfg
	c.IgnoreRobots = c.IgnoreRobots || !slices.ContainsFunc(p.steps, func(s stage.Step) bool { return s.Role == stage.Permits })
	return engine.Config{
		Steps: p.steps, Store: c.Store, Settings: c.settings(), Outputs: outputs,
		Limits: frontier.Limits{MaxDepth: *c.MaxDepth, MaxPages: c.MaxPages, PerHost: c.PerHost, Delay: c.Delay, Skips: c.Skips},
		Seeds:  c.Seeds, MoreSeeds: c.MoreSeeds, Sites: p.sites, Client: p.client, Sitemaps: c.Sitemaps, Prefixed: len(c.Prefixes) > 0,
		Overflow: c.Concurrency == 0, Retries: *c.Retries, MaxPagesPerHost: c.MaxPagesPerHost, Timeout: c.Timeout, Patience: *c.Patience,
		Allowed: c.allowed(), FollowTraps: c.FollowTraps, Paces: p.paces, Replay: c.Replay != nil, OnError: c.OnError, Logger: c.Logger,
	}
}

// Pages runs the crawl like [Pipeline.Run], and yields each page as it is
// finished. If Run would return an error, that comes last, with a nil page.
// Leaving the loop ends the crawl.
func (p *Pipeline) Pages(ctx context.Context) iter.Seq2[*stage.Page, error] {
	return func(yield func(*stage.Page, error) bool) {
		// Nothing needs the records encoded.
		p.steps = slices.DeleteFunc(p.steps, func(s stage.Step) bool { _, is := s.Stage.(stage.Emit); return is })
		wanted := true
		err := p.Run(ctx, frontier.OutputFunc(func(page *stage.Page) error {
			if wanted = yield(page, nil); !wanted {
				return stage.ErrStop
			}
			return nil
		}))
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

// Stop ends the crawl in good order: the pages in flight are finished, and no
// more are started. To end it at once, cancel its context.
func (p *Pipeline) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped = true; p.engine != nil {
		p.engine.Stop(frontier.EndStopped)
	}
}

func (p *Pipeline) attach(e *engine.Engine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.engine = e; p.stopped {
		e.Stop(frontier.EndStopped)
	}
}

func (p *Pipeline) closeStages() (err error) {
	for _, c := range slices.Backward(p.closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}
