package stage

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Step is a stage's place in a pipeline. It needs only a Name and a Stage.
//
// The other fields tell the crawl what the step needs and makes. They stay when
// its stage is replaced or wrapped. The stages of this module fill them in with
// their Step methods.
type Step struct {
	Name    string
	Stage   Stage
	Workers int // pages processed at once; 0 means 1

	// SeesDropped also gives the stage the pages that an earlier step dropped.
	// The steps that find and judge links set it, for those links still count.
	SeesDropped bool
	// Role is set if the crawl relies on the step for a job of its own.
	Role Role

	// MadeWith names the options that change what records hold. Each record lists
	// them, so that a later crawl knows what it lacks. A resumed crawl needs the same.
	MadeWith []string
	// Settings are further choices that a resumed crawl must not change.
	Settings map[string]string
	// Media adds to the media types that the crawl downloads and finds links in.
	Media Media
	// NeedsBody has pages downloaded even if they have not changed since an earlier crawl.
	NeedsBody bool

	// Committed, if set, is told of each page whose links the store has taken. It
	// is called for one page at a time, while the stage works on others.
	Committed func(p *Page)
	// Expected, if set, yields records of the pages that the step expects the crawl
	// to cover, and that it has not requested. why gives the reason for that by
	// key, or "" for a page that is done. When the crawl runs out of links, it
	// requests those whose Reason is [SkipUnreached]. At the end of each run it
	// asks again, and writes the records. It needs a store that is not shared.
	Expected func(why func(keys []urlx.Key) ([]Reason, error)) iter.Seq2[*Page, error]
}

// A Role is a job for which a crawl relies on a step, whatever stage it has.
//
// The crawl also calls such a stage beside its step's workers, with pages that
// get no record, so it must be safe for concurrent use.
type Role uint8

// The roles. The last three are those of the link steps, through which seeds,
// sitemaps and links that a later step adds pass too.
const (
	Fetches     Role = iota + 1 // makes the page's request, and those for robots.txt
	Parses                      // finds the title and the links
	NamesLinks                  // gives links the URLs that are requested
	JudgesLinks                 // sets the Skip of links that are not to be followed
	Permits                     // like JudgesLinks, and is asked again before each request; see [TagRequest]
)

// Start runs the step's workers in g, and returns at once. Every page from in
// comes out of the returned channel, dropped and failed ones too, and in order
// only if there is one worker. The channel has the capacity of in, and is closed
// when the workers have ended. Whoever sends on in must close it, also when ctx
// is done; a [Fatal] error from the stage is returned to g.
//
// The same workers take each page on through any further steps, with no channel between.
func (s Step) Start(ctx context.Context, g *errgroup.Group, in <-chan *Page, then ...Step) <-chan *Page {
	w := &workers{steps: append([]Step{s}, then...), group: g, in: in, out: make(chan *Page, cap(in))}
	w.add(ctx)
	return w.out
}

// The workers of a step start as they are needed.
type workers struct {
	steps []Step
	group *errgroup.Group
	in    <-chan *Page
	out   chan *Page

	started, running, idle atomic.Int64
}

func (w *workers) add(ctx context.Context) {
	if w.started.Add(1) > int64(max(w.steps[0].Workers, 1)) {
		return
	}
	w.running.Add(1)
	w.idle.Add(1)
	w.group.Go(func() error {
		defer func() {
			if w.running.Add(-1) == 0 {
				close(w.out)
			}
		}()
		return w.work(ctx)
	})
}

func (w *workers) work(ctx context.Context) error {
	for p := range w.in {
		if ctx.Err() != nil {
			break
		}
		if w.idle.Add(-1) == 0 {
			w.add(ctx)
		}
		for i := range w.steps {
			if err := w.steps[i].Apply(ctx, p); err != nil {
				return err
			}
		}
		select {
		case w.out <- p: // there is nearly always room, and then this is much cheaper
		default:
			select {
			case w.out <- p:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		w.idle.Add(1)
	}
	return ctx.Err()
}

// Apply runs the step on one page. The stage's error or panic becomes the page's
// Error, so Apply returns only what ends a crawl: a [Fatal] error, or that of ctx.
func (s *Step) Apply(ctx context.Context, p *Page) error {
	if p.dropped && !s.SeesDropped {
		return nil
	}
	p.line = p.line[:0] // the stage may change the record
	var err error
	if p.Restored {
		err = s.processRestored(ctx, p)
	} else {
		err = s.process(ctx, p)
	}
	if ctx.Err() != nil {
		return ctx.Err() // what a cancelled stage made of the page is not a result
	}
	if err == nil {
		return nil
	}
	if f, ok := errors.AsType[fatal](err); ok && f.named {
		return err
	} else if ok {
		return fatal{fmt.Errorf("step %s: %w", s.Name, err), true}
	}
	if errors.Is(err, ErrStop) {
		p.stops = true
		return nil
	}
	switch e, ok := errors.AsType[*Error](err); {
	case !ok:
		p.Fail(&Error{Kind: KindStage, Step: s.Name, Message: fmt.Sprintf("step %s: %v", s.Name, err), cause: err})
	case e.Kind == KindUnavailable: // the attempt is no answer, whatever else is wrong with it
		p.Error = e
	default:
		p.Fail(e)
	}
	return nil
}

func (s *Step) process(ctx context.Context, p *Page) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panic: %v", v)
		}
	}()
	return s.Stage.Process(ctx, p)
}

// processRestored keeps the page's content from a stage that reads its missing body.
func (s *Step) processRestored(ctx context.Context, p *Page) error {
	restored := p.Content
	p.Fields, p.Failed, p.read = maps.Clone(p.Fields), maps.Clone(p.Failed), false
	err := s.process(ctx, p)
	if !p.read {
		return err
	}
	lacking := len(p.Fields) > len(restored.Fields) && p.succeeded() && p.Error == nil
	if p.Content = restored; lacking {
		return Retry(fmt.Errorf("step %s needs the body", s.Name), time.Nanosecond)
	}
	return err
}
