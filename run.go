package pipecrawl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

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

// A Configured stage has settings that a resumed crawl must not change, and
// that do not belong in records as those of a [stage.Shaper] do. Stages that are
// neither may be added, changed and removed between runs.
type Configured interface {
	Settings() frontier.Settings
}

// Run crawls, and writes each page to the outputs as it is finished. It returns
// when the crawl is complete, has reached a budget or was stopped, and then no
// goroutine of it is left. Stages that are an [io.Closer] have been closed.
//
// A page's failure is in its record, and is not an error of Run. Those are: ctx
// is done, an output or the store failed, a stage returned [stage.Fatal], or no
// seed could be crawled, which is a [*frontier.Obstacle].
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
	cfg := p.frontierConfig()
	cfg.Outputs = outputs
	f, err := frontier.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, f.Close()) }()
	p.attach(f)

	if err = p.flow(ctx, f); err == nil {
		err = f.Finish(ctx, stagesOf[frontier.Epilogue](p)...)
	}
	switch {
	case errors.Is(err, stage.ErrStop):
		return nil
	case err != nil:
		return err
	case len(p.roots) == 0 && f.Obstacle() == nil && p.Stats().End == frontier.EndComplete:
		return ErrNoSeeds
	}
	return f.Obstacle()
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
	if p.stopped = true; p.frontier != nil {
		p.frontier.Stop(frontier.EndStopped)
	}
}

func (p *Pipeline) attach(f *frontier.Frontier) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frontier = f; p.stopped {
		f.Stop(frontier.EndStopped)
	}
}

func (p *Pipeline) closeStages() (err error) {
	for _, c := range stagesOf[io.Closer](p) {
		err = errors.Join(err, c.Close())
	}
	return errors.Join(err, p.fetch.Close()) // robots.txt needs it even if it was replaced
}

// stagesOf returns the pipeline's stages that implement T.
func stagesOf[T any](p *Pipeline) (found []T) {
	for _, step := range p.steps {
		if s, ok := step.Stage.(T); ok {
			found = append(found, s)
		}
	}
	return found
}
