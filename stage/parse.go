package stage

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/pipecrawl/pipecrawl/internal/format/header"
	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/internal/format/sitemap"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Parse finds the title, base, robots directives and links of an HTML page, and
// the links of a sitemap and of the other [Media], and those in a Link header. It reads
// only responses with a 2xx status.
type Parse struct {
	Agent   string // the crawler's name in robots directives, in lower case
	Assets  bool   // images, scripts, styles and media are links too
	Related bool   // so are link elements that name a related page, such as rel=license
	Routes  bool   // a fragment that is a route stays with its link; see [urlx.Route]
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
	defer addHeaderLinks(p)
	if findLinks, _ := p.media(); findLinks != nil {
		if err := findLinks(s, p); err != nil {
			return err
		}
	}
	if p.isNamedSitemap() && (!p.sitemap || len(p.Links) == 0) {
		return &Error{Kind: KindBody, Message: "robots.txt names it as a sitemap, but it " + whyNoSitemap(p)}
	}
	return nil
}

func whyNoSitemap(p *Page) string {
	if p.IsHTML() && !p.sitemap {
		return "is an HTML page"
	}
	return "lists no URL"
}

// addHeaderLinks resolves the links itself, as a base element does not count for them.
func addHeaderLinks(p *Page) {
	for _, l := range header.Links(p.Header()["Link"]) {
		base := urlx.NewBase(p.URL)
		if url, err := base.Resolve(l.Ref); err == nil {
			l.Ref = url
		}
		p.Links = append(p.Links, Link{URL: l.Ref, Tag: "link", Rel: l.Rel, Count: 1})
	}
}

func (s Parse) css(p *Page) error {
	c := newCollector(p, s)
	defer scratches.Put(c.scratch)
	c.add(htmlscan.CSS(p.decoded()))
	return c.finish(nil)
}

func (s Parse) obey(p *Page, directives string) {
	noindex, nofollow := robots.Directives(directives, s.Agent)
	p.NoIndex, p.NoFollow = p.NoIndex || noindex, p.NoFollow || nofollow
}

func (s Parse) html(p *Page) error {
	c := newCollector(p, s)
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
