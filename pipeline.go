// Package pipecrawl is a streaming web crawler, made of channel stages:
//
//	   +------------------------------ store <------------------------------+
//	   v                                                                    |
//	scheduler → fetch → parse → resolve → normalize → scope → dedup → robots → emit → committer → outputs
//
// [New] builds a [Pipeline] from a [Config]. Its steps, "fetch" to "emit", can be
// inserted, replaced and removed by name; package stage shows how to write one.
// [Pipeline.Pages] yields the pages, and [Pipeline.Run] writes them to outputs.
// For a crawl that can be killed and resumed, take Config.Store from package
// stage/frontier/disk, and write to an [NDJSONFile].
package pipecrawl

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A Pipeline is one crawl. Edit its steps, then run it once. Only Stop and Stats
// may be called while it runs.
type Pipeline struct {
	cfg   Config
	steps []stage.Step
	parts

	mu       sync.Mutex
	started  bool
	stopped  bool
	frontier *frontier.Frontier
	meters   []*meter
}

// New checks cfg, and returns a pipeline of the built-in steps.
func New(cfg Config) (*Pipeline, error) {
	p := &Pipeline{cfg: cfg}
	if err := p.assemble(); err != nil {
		return nil, err
	}
	cpus := runtime.GOMAXPROCS(0)
	p.steps = []stage.Step{
		{Name: "fetch", Stage: p.fetch, Workers: p.cfg.Concurrency},
		{Name: "parse", Stage: p.parse, Workers: cpus, SeesDropped: true},
		{Name: "resolve", Stage: p.normalize.Resolve, Workers: cpus, SeesDropped: true},
		{Name: "normalize", Stage: p.normalize, Workers: cpus, SeesDropped: true},
		{Name: "scope", Stage: p.scope, Workers: cpus, SeesDropped: true},
		{Name: "dedup", Stage: p.dedup, Workers: cpus, SeesDropped: true},
		{Name: "robots", Stage: p.robots, Workers: cpus, SeesDropped: true},
		{Name: "emit", Stage: stage.Emit{}, Workers: cpus},
	}
	return p, nil
}

// flow joins the scheduler, the steps and the committer, and runs them to the end.
func (p *Pipeline) flow(ctx context.Context, f *frontier.Frontier) error {
	stepCtx, cancel := context.WithCancelCause(ctx)
	g, stepCtx := errgroup.WithContext(stepCtx)
	defer g.Wait() //nolint:errcheck // for when an output fails or panics
	defer cancel(nil)
	if p.cfg.MaxTime > 0 {
		defer time.AfterFunc(p.cfg.MaxTime, func() { f.Stop(frontier.EndMaxTime) }).Stop()
		defer time.AfterFunc(p.cfg.MaxTime+overtime, func() { cancel(errOvertime) }).Stop()
	}

	pages := f.Schedule(stepCtx, g)
	for _, step := range p.steps {
		if step.Name == "fetch" {
			step.Stage = f.Pace(step.Stage)
		}
		pages = p.metered(step, pages).Start(stepCtx, g, pages)
	}
	if err := f.Commit(ctx, pages); err != nil {
		return err
	}
	if err := g.Wait(); !errors.Is(context.Cause(stepCtx), errOvertime) {
		return err
	}
	return nil
}

// overtime is how long after MaxTime the requests in flight are given up.
const overtime = time.Second

var errOvertime = errors.New("out of time")
