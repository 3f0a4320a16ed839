package stage

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// A Stage does one thing to a page. Process owns the page until it returns, and
// is called for several pages at once if its step has several workers.
//
// An error becomes the error of the page's record, and the page goes on to the
// next step. So a stage also sees pages that have failed, which may have no
// response and no body.
type Stage interface {
	Process(ctx context.Context, p *Page) error
}

// Func makes a Stage of a function.
type Func func(ctx context.Context, p *Page) error

// Process calls f.
func (f Func) Process(ctx context.Context, p *Page) error { return f(ctx, p) }

// A Shaper is a stage with options that change what records hold. A crawl lists
// them in each record's MadeWith, so that a later one knows what the record
// lacks, and it refuses to resume with others.
type Shaper interface {
	// Shape names the options as the command's flags do, such as "--with text".
	Shape() []string
}

// ErrStop, returned by a stage, ends the crawl in good order: this page and the
// others in flight are finished, and no more are started.
var ErrStop = errors.New("stop the crawl")

// Fatal wraps err so that, returned by a stage, it ends the crawl at once with
// that error. The page gets no record, and a resumed crawl fetches it again.
func Fatal(err error) error { return fatal{err} }

type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// A Step is a stage's place in a pipeline.
type Step struct {
	Name    string
	Stage   Stage
	Workers int // pages processed at once; 0 means 1

	// SeesDropped also gives the stage the pages that an earlier step dropped.
	// The steps that find and judge links set it, for those links still count.
	SeesDropped bool
}

// Start runs the step's workers in g, and returns at once. Every page from in
// comes out of the returned channel, dropped and failed ones too, and in order
// only if there is one worker. The channel has the capacity of in, and is closed
// when the workers have ended. Whoever sends on in must close it, also when ctx
// is done; a [Fatal] error from the stage is returned to g.
func (s Step) Start(ctx context.Context, g *errgroup.Group, in <-chan *Page) <-chan *Page {
	out := make(chan *Page, cap(in))
	workers := max(s.Workers, 1)
	var finished atomic.Int64
	for range workers {
		g.Go(func() error {
			defer func() {
				if finished.Add(1) == int64(workers) {
					close(out)
				}
			}()
			return s.work(ctx, in, out)
		})
	}
	return out
}

func (s Step) work(ctx context.Context, in <-chan *Page, out chan<- *Page) error {
	for p := range in {
		if ctx.Err() != nil {
			break
		}
		if err := s.apply(ctx, p); err != nil {
			return err
		}
		select {
		case out <- p: // there is nearly always room, and then this is much cheaper
			continue
		default:
		}
		select {
		case out <- p:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

// apply runs the stage on p, and returns only an error that ends the pipeline.
func (s Step) apply(ctx context.Context, p *Page) error {
	if p.dropped && !s.SeesDropped {
		return nil
	}
	p.line = p.line[:0] // the stage may change the record
	err := s.process(ctx, p)
	if ctx.Err() != nil {
		return ctx.Err() // what a cancelled stage made of the page is not a result
	}
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[fatal](err); ok {
		return fmt.Errorf("step %s: %w", s.Name, err)
	}
	if errors.Is(err, ErrStop) {
		p.stops = true
		return nil
	}
	e, ok := errors.AsType[*Error](err)
	if !ok {
		e = &Error{Kind: KindStage, Step: s.Name, Message: fmt.Sprintf("step %s: %v", s.Name, err), cause: err}
	}
	p.Fail(e)
	return nil
}

func (s Step) process(ctx context.Context, p *Page) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panic: %v", v)
		}
	}()
	return s.Stage.Process(ctx, p)
}
