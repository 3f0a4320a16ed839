// Package pipecrawl is a streaming web crawler, made of channel stages:
//
//	   +------------------------------ store <--------------------------------------+
//	   v                                                                            |
//	scheduler → fetch → parse → resolve → normalize → scope → dedup → robots → traps → emit → committer → outputs
//
// [New] builds a [Pipeline] from a [Config]. Its steps, "fetch" to "emit", can be
// inserted, replaced and removed by name; package stage shows how to write one.
// [Pipeline.Pages] yields the pages, and [Pipeline.Run] writes them to outputs.
// For a crawl that can be killed and resumed, take Config.Store from package
// stage/frontier/disk, and write to an [NDJSONFile].
package pipecrawl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/internal/engine"
	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Pipeline is one crawl. Edit its steps, then run it once. Only Steps, Stop and
// Stats may be called while it runs.
type Pipeline struct {
	cfg     Config
	steps   []stage.Step
	closers []io.Closer // among the stages that it has or had
	client  *transport.Client
	sites   *urlx.Scope
	paces   map[string]engine.Pace

	mu      sync.Mutex
	started bool
	stopped bool
	engine  *engine.Engine
	meters  []*meter
}

// New checks cfg, and returns a pipeline of the built-in steps.
func New(cfg Config) (*Pipeline, error) {
	p := &Pipeline{cfg: cfg}
	if err := p.prepare(); err != nil {
		return nil, err
	}
	c := &p.cfg
	fetch := &stage.Fetch{Client: p.client, Timeout: c.Timeout, MaxBody: c.MaxBody, KeepWire: c.KeepWire, Download: c.Download}
	scope := &stage.Scope{Sites: p.sites, Include: c.Include, Exclude: c.Exclude, Assets: c.Assets, AvoidActions: p.client.AvoidsActions, FollowTraps: c.FollowTraps}
	if len(c.Folders) > 0 {
		scope.InFolder = p.client.InFolder
	}
	p.closers, p.steps = []io.Closer{fetch}, []stage.Step{
		fetch.Step(cmp.Or(c.Concurrency, DefaultConcurrency)),
		stage.Parse{Agent: robots.Token(c.UserAgent), Assets: c.Assets, Routes: c.Routes, Details: c.LinkDetails, Anchors: c.Anchors, Actions: p.client.AvoidsActions}.Step(),
		stage.Resolve{SkipAboveRoot: c.SkipAboveRoot}.Step(),
		stage.Normalize{Normalizer: c.normalizer()}.Step(),
		scope.Step(),
		new(stage.Dedup).Step(),
		(&stage.Robots{UserAgent: c.UserAgent, Exempt: c.exempt()}).Step(),
	}
	if !c.FollowTraps {
		p.steps = append(p.steps, new(stage.Traps).Step())
	}
	p.steps = append(p.steps, stage.Emit{}.Step())
	if err := p.addLogin(&p.steps[0]); err != nil {
		return nil, err
	}
	return p, nil
}

// flow joins the scheduler, the steps and the committer, and runs them to the end.
func (p *Pipeline) flow(ctx context.Context, e *engine.Engine) error {
	stepCtx, cancel := context.WithCancelCause(ctx)
	g, stepCtx := errgroup.WithContext(stepCtx)
	defer g.Wait() //nolint:errcheck // for when an output fails or panics
	defer cancel(nil)
	if p.cfg.MaxTime > 0 {
		defer time.AfterFunc(p.cfg.MaxTime, func() { e.Stop(frontier.EndMaxTime) }).Stop()
		defer time.AfterFunc(p.cfg.MaxTime+overtime, func() { cancel(errOvertime) }).Stop()
	}

	pages := e.Schedule(stepCtx, g)
	for steps, i := e.Steps(), 0; i < len(steps); {
		shared := []stage.Step{p.metered(steps[i], p.steps[i].Workers, pages)}
		for i++; i < len(steps) && shareWorkers(p.steps[i-1], p.steps[i]); i++ {
			shared = append(shared, p.metered(steps[i], p.steps[i].Workers, nil))
		}
		pages = shared[0].Start(stepCtx, g, pages, shared[1:]...)
	}
	if err := e.Commit(ctx, pages); err != nil {
		return err
	}
	if err := g.Wait(); !errors.Is(context.Cause(stepCtx), errOvertime) {
		return err
	}
	return nil
}

// shareWorkers reports whether two steps in a row do as well on the same goroutines.
// They do if their stages only compute, and each has a worker for every core.
func shareWorkers(a, b stage.Step) bool {
	computes := func(s stage.Step) bool {
		switch s.Stage.(type) {
		case stage.Parse, stage.Resolve, stage.Normalize, *stage.Scope, *stage.Dedup, *stage.Robots, *stage.Traps, stage.Emit:
			return s.Workers >= runtime.GOMAXPROCS(0)
		}
		return false
	}
	return a.Workers == b.Workers && computes(a) && computes(b)
}

// overtime is how long after MaxTime the requests in flight are given up.
const overtime = time.Second

var errOvertime = errors.New("out of time")
