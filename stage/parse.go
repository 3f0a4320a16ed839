package stage

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/internal/format/sitemap"
)

// Parse finds the title, base, robots directives and links of an HTML page, and
// the links of a sitemap and of the other [Media]. It reads only responses with a 2xx status.
type Parse struct {
	Agent   string // the crawler's name in robots directives, in lower case
	Assets  bool   // images, scripts, styles and media are links too
	Related bool   // so are link elements that name a related page, such as rel=license
	Details bool   // fill LinkDetails
	Anchors bool   // fill Anchors

	// Actions, if set, reports whether to look for the marks that set Link.Action.
	Actions func() bool
}

// Step returns the step "parse".
func (s Parse) Step() Step {
	step := linkStep("parse", s, Parses)
	if s.Assets {
		step.MadeWith, step.Media = []string{"--assets"}, Media{"text/css": Parse.css}
	}
	if s.Details {
		step.MadeWith = append(step.MadeWith, "--with link-details")
	}
	return step
}

// Process implements [Stage].
func (s Parse) Process(_ context.Context, p *Page) error {
	if !p.succeeded() {
		return nil
	}
	for _, value := range p.Header()["X-Robots-Tag"] {
		s.obey(p, value)
	}
	if findLinks, _ := p.media(); findLinks != nil {
		return findLinks(s, p)
	}
	return nil
}

func (s Parse) css(p *Page) error {
	c := newCollector(p, s.Details)
	defer scratches.Put(c.scratch)
	c.add(htmlscan.CSS(p.decoded()))
	return c.finish(nil)
}

func (s Parse) obey(p *Page, directives string) {
	noindex, nofollow := robots.Directives(directives, s.Agent)
	p.NoIndex, p.NoFollow = p.NoIndex || noindex, p.NoFollow || nofollow
}

func (s Parse) html(p *Page) error {
	c := newCollector(p, s.Details)
	defer scratches.Put(c.scratch)
	doc := c.scanner.Scan(p.decoded(), htmlscan.Options{
		Assets: s.Assets, Related: s.Related, Text: s.Details, Anchors: s.Anchors, XML: p.isXHTML(), Agent: s.Agent, Drain: c.add,
		Actions: s.Actions != nil && s.Actions(),
	})
	p.Title, p.Base, p.Anchors = doc.Title, doc.Base, slices.Clone(doc.Anchors)
	for _, directives := range doc.Directives {
		s.obey(p, directives)
	}
	if target, ok := htmlscan.Refresh(p.Header().Get("Refresh")); ok {
		p.Links = append(p.Links, Link{URL: target, Tag: "meta", Count: 1})
	}
	return c.finish(doc.Actions)
}

func (Parse) sitemap(p *Page) error {
	for entry, err := range sitemap.Read(bytes.NewReader(p.body.data), p.URL) {
		if errors.Is(err, sitemap.ErrTooLarge) {
			return &Error{Kind: KindTooLarge, Message: err.Error(), cause: err}
		} else if err != nil {
			return &Error{Kind: KindBody, Message: err.Error(), cause: err}
		}
		link := Link{URL: entry.URL, Tag: TagLoc, Count: 1}
		if entry.Index {
			link.Tag = TagSitemap
		}
		p.Links = append(p.Links, link)
	}
	return nil
}
