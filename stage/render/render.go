// Package render loads pages in headless Chromium, so that their links and
// content come from the DOM that their scripts make.
//
// The browser has no network. It is given the response that the fetch step got,
// and its other requests are made for it by [stage.Page.Transport].
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
)

const (
	defaultWait = 10 * time.Second
	tabs        = 8 // a page spends most of its time being still, so fewer leave the cores idle
)

// TagNavigation is the tag of a link to where a script sent the page, or tried
// to open a window.
const TagNavigation = "navigation"

// ErrSelector is in the error of a WaitFor that the browser does not accept.
var ErrSelector = errors.New("not a CSS selector")

// Options configure a [Stage]. The zero value works.
type Options struct {
	// Browser is the path or name of Chromium, Chrome or Edge. The default is
	// the first that is found.
	Browser string
	// WaitFor is a CSS selector. A page is ready when it matches, and otherwise
	// when its requests and its DOM have been still for half a second.
	WaitFor string
	// Wait is the most time that a page gets to be ready. It is then taken as it is.
	// The default is 10s. If its host has a delay, its requests get 50 times that in addition.
	Wait time.Duration
	// MaxBody bounds the DOM, and each response to a request of the browser.
	// The default is 32 MiB.
	MaxBody int64
	// Images has the browser load images and fonts too, which an archive needs.
	Images bool
}

// Stage replaces the body of an HTML page with its rendered DOM. Its place is
// before the parse step. A page that cannot be rendered gets an error, and keeps
// the body that was fetched.
//
// Each worker of its step has a browser with one tab, so that a crash costs one
// page. Each page starts with no cookies or storage from another.
type Stage struct {
	opts    Options
	network *network

	mu   sync.Mutex
	idle []*browser
}

// New starts the first browser, so that one which is missing or broken, or a bad
// selector, is known before the crawl. The stage must be closed, as a pipeline
// does after its run.
func New(ctx context.Context, o Options) (s *Stage, err error) {
	o.Wait, o.MaxBody = cmp.Or(o.Wait, defaultWait), cmp.Or(o.MaxBody, bound.DefaultBody)
	if o.Wait < 0 || o.MaxBody < 0 {
		return nil, errors.New("render: Wait or MaxBody is negative")
	}
	if o.Browser, err = Find(o.Browser); err != nil {
		return nil, err
	}
	b, err := launch(ctx, o)
	if err != nil {
		return nil, err
	}
	if o.WaitFor != "" {
		if err := b.checkSelector(ctx, o.WaitFor); err != nil {
			b.close()
			return nil, err
		}
	}
	return &Stage{opts: o, network: newNetwork(o), idle: []*browser{b}}, nil
}

// Step returns the step "render", to insert before parse. Set the crawl's Routes too.
func (s *Stage) Step() stage.Step {
	step := stage.Step{Name: "render", Stage: s, Workers: tabs, MadeWith: []string{"--render"}, NeedsBody: true, SeesDropped: true}
	if s.opts.WaitFor != "" {
		step.MadeWith = append(step.MadeWith, "--wait-for "+s.opts.WaitFor)
	}
	return step
}

// Process implements [stage.Stage].
func (s *Stage) Process(ctx context.Context, p *stage.Page) error {
	if p.Status/100 != 2 || p.Error != nil || !p.IsHTML() || len(p.Body()) == 0 {
		return nil
	}
	// These tell whether the markup has changed, not whether the DOM has.
	p.ETag, p.LastModified = "", ""

	b, err := s.take(ctx)
	if err != nil {
		return stage.Fatal(err)
	}
	r, err := visit(ctx, b, s.opts, s.network.client(p))
	if err != nil {
		b.close() // it may be stuck
		return err
	}
	s.mu.Lock()
	s.idle = append(s.idle, b)
	s.mu.Unlock()

	// Pages do without many scripts of other sites, and keep some requests open for ever.
	if failure := cmp.Or(r.ownPassing, r.passing); r.ownPassing != "" || r.passing != "" && r.blank {
		return stage.Retry(errors.New("a request of the page failed: "+failure), 0)
	}
	p.SetUTF8([]byte(r.dom))
	p.Links, p.Exchanges = append(p.Links, r.navigations...), append(p.Exchanges, r.exchanges...)
	if !r.matched {
		p.FailField("wait_for", fmt.Errorf("nothing matched %s in %v", s.opts.WaitFor, s.opts.Wait))
	}
	if r.failure != "" {
		p.FailField("request", errors.New(r.failure))
	}
	return nil
}

// take returns an idle browser that is still running, or else a new one.
func (s *Stage) take(ctx context.Context) (*browser, error) {
	for b := s.pop(); b != nil; b = s.pop() {
		if b.ctx.Err() == nil {
			return b, nil
		}
		b.close()
	}
	return launch(ctx, s.opts)
}

func (s *Stage) pop() (b *browser) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		b, s.idle = s.idle[last], s.idle[:last]
	}
	return b
}

// Close ends the browsers and removes their profiles. It may be called again,
// but not while a page is being processed.
func (s *Stage) Close() error {
	var closing sync.WaitGroup
	for b := s.pop(); b != nil; b = s.pop() {
		closing.Go(b.close)
	}
	closing.Wait()
	return nil
}
