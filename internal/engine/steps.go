package engine

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// steps are the installed steps, by what the engine needs of them. It has no
// other way to fetch, or to name or judge a URL.
type steps struct {
	all           []stage.Step
	fetch         stage.Step
	naming, links []stage.Step
	permitting    []stage.Step
	others        int // workers of the steps but fetch
	madeWith      []string
	literalKeys   bool // see stage.Page
	media         stage.Media
	committed     []func(*stage.Page)
	expected      []func(func([]urlx.Key) ([]stage.Reason, error)) iter.Seq2[*stage.Page, error]
}

func newSteps(installed []stage.Step) *steps {
	s := &steps{all: stage.Join(installed), media: stage.Media{}}
	for i, step := range s.all {
		if step.Role == stage.Fetches {
			s.fetch = step
		} else {
			s.others += max(step.Workers, 1)
		}
		if step.Role >= stage.NamesLinks {
			step.SeesDropped = true
			s.links = append(s.links, step)
		}
		switch step.Role {
		case stage.NamesLinks:
			s.naming = append(s.naming, step)
		case stage.Permits:
			step.Stage = installed[i].Stage // a request has passed the other link steps
			s.permitting = append(s.permitting, step)
		}
		if step.Committed != nil {
			s.committed = append(s.committed, step.Committed)
		}
		if step.Expected != nil {
			s.expected = append(s.expected, step.Expected)
		}
		s.madeWith = append(s.madeWith, step.MadeWith...)
		maps.Copy(s.media, step.Media)
	}
	slices.Sort(s.madeWith)
	s.madeWith = slices.Clip(slices.Compact(s.madeWith))
	return s
}

// settings returns the crawl's own together with those of the steps.
func (s *steps) settings(own frontier.Settings) frontier.Settings {
	all := maps.Clone(own)
	for _, option := range s.madeWith {
		all[option] = "true"
	}
	for _, step := range s.all {
		maps.Copy(all, step.Settings)
	}
	return all
}

// sendable takes passwords and anchors off URLs, whatever the steps are. They decide on routes.
var sendable = urlx.Normalizer{Routes: true}

// linksOnly returns a page that gets no record, to take links through steps.
// They may lead to reach, and to public addresses.
func (s *steps) linksOnly(url string, reach urlx.Zone, links ...stage.Link) *stage.Page {
	p := &stage.Page{Record: stage.Record{URL: url, Links: links}, Zone: urlx.Public, Allowed: reach, LiteralKeys: s.literalKeys}
	p.Drop()
	return p
}

func apply(ctx context.Context, steps []stage.Step, p *stage.Page) error {
	for i := range steps {
		if err := steps[i].Apply(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// pass gives e the URL, the key and the skip that steps make of a link to it.
func (s *steps) pass(ctx context.Context, steps []stage.Step, e *frontier.Entry, from string) error {
	p := s.linksOnly(from, e.Reach, stage.Link{URL: e.URL, Request: e.Request})
	err := apply(ctx, steps, p)
	if len(p.Links) == 0 {
		p.Links = []stage.Link{{URL: e.URL, Skip: stage.SkipExcluded, Detail: "a step has removed it"}}
	}
	l := &p.Links[0]
	e.Key, e.URL, e.Skip, e.Detail = l.Key(), sendable.Clean(l.URL), l.Skip, l.Detail
	return err
}

// name gives an entry its URL and key, whatever the steps that judge links would say.
func (s *steps) name(ctx context.Context, e *frontier.Entry) error {
	return s.pass(ctx, s.naming, e, e.URL)
}

// judge treats an entry as a link on the page of its referrer.
func (s *steps) judge(ctx context.Context, e *frontier.Entry) error {
	if e.Referrer == "" {
		return s.pass(ctx, s.links, e, e.URL)
	}
	return s.pass(ctx, s.links, e, e.Referrer)
}

// Keys returns a function that gives a URL the key that a crawl with these steps would.
func Keys(installed []stage.Step) func(url string) urlx.Key {
	s := newSteps(installed)
	return func(url string) urlx.Key {
		e := frontier.Entry{URL: url}
		_ = s.name(context.Background(), &e) // the crawl itself meets a fatal error soon enough
		return e.Key
	}
}

// entryOf returns the entry for a link of p.
func entryOf(p *stage.Page, l *stage.Link) frontier.Entry {
	e := frontier.Entry{
		Key: l.Key(), URL: l.URL, Referrer: p.URL, Depth: p.LinkDepth(l), Reach: p.LinkReach(l.URL), Skip: l.Skip, Detail: l.Detail,
		Request: l.Request, Nesting: p.LinkNesting(l),
	}
	if r := l.Request; r != nil && len(r.Body)+len(r.Data) > bound.RequestBytes {
		e.Request, e.Skip, e.Detail = nil, stage.SkipTooLong, fmt.Sprintf("its body and data are over the limit of %d KiB", bound.RequestBytes>>10)
	}
	if l.Skip == "" {
		e.URL = sendable.Clean(e.URL)
	}
	if l.Tag == stage.TagRedirect {
		e.Chain = p.Onward()
	}
	return e
}
