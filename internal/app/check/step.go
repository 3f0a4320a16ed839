package check

import (
	"context"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

// A step steers the crawl, and gives each page its note. It changes nothing but
// the page, since the crawl may throw an attempt away and ask again.
type step struct{ *plan }

// Process implements [stage.Stage].
func (s step) Process(_ context.Context, p *stage.Page) error {
	n := noteOf(p)
	n.Cause, n.Cookie = causeOf(p.Error), p.Location != "" && p.Onward().Cookie
	if p.Status/100 == 2 {
		s.noteAnswer(n, p)
	}
	if s.steer(p, n.Source); n.Source {
		s.markCached(p)
		n.addLinks(p)
	} else {
		n.Targets, n.Uses, n.Good = nil, nil, 0
	}
	p.LinkDetails, p.Anchors = nil, nil
	return nil
}

// noteAnswer notes what a page with a good status is, and whether its links are checked.
func (s step) noteAnswer(n *note, p *stage.Page) {
	internal, isPage := s.site.contains(p.URL), s.site.isPage(p)
	if !internal {
		n.Checked = time.Now().Unix()
	}
	// A file that is asked for by its name is there, whatever it says.
	n.NotFound = p.IsHTML() && s.site.locate(p.URL).file == "" && saysNotFound(p)
	if s.checksAnchors(internal) && p.Error == nil && (isPage || internal && p.ContentType == svgType && isSVG(p.URL)) {
		n.HasAnchors, n.Anchors, n.Refresh = true, newAnchorSet(p.Anchors, internal), refreshOf(p)
		if !internal {
			n.Doubt = anchorDoubt(p)
		}
	}
	source := len(p.Links) > 0 && (internal || p.Depth == 0) // a sitemap may be on another host
	if isPage {
		source = internal && s.site.reads(p.URL) && (p.IsHTML() || s.site.pages[p.URL] != nil)
	}
	n.TooDeep = source && s.maxDepth != nil && p.Depth > *s.maxDepth
	n.Source = source && !n.TooDeep
}

// refreshOf returns where the page's meta refresh or Refresh header leads, if anywhere.
func refreshOf(p *stage.Page) string {
	for i := range p.LinkDetails { // among Links, it may be one with an earlier canonical
		if d := &p.LinkDetails[i]; d.Tag == "meta" && d.Rel == "" && d.Invalid == "" {
			return d.URL
		}
	}
	for i := range p.Links {
		if l := &p.Links[i]; l.Tag == "meta" && l.Rel == "" && l.Listed() {
			return l.URL
		}
	}
	return ""
}

// steer leaves the page the links that the crawl is to follow.
func (s step) steer(p *stage.Page, source bool) {
	if !source {
		p.Links = slices.DeleteFunc(p.Links, func(l stage.Link) bool { return l.Tag != stage.TagRedirect })
	}
	for i := range p.Links {
		l := &p.Links[i]
		s.site.markSlip(l)
		l.Rel, l.Unlisted = "", true // the note lists it
		if s.opts.Offline && l.Skip == "" && !s.site.contains(l.URL) {
			l.Skip = stage.SkipScope
		}
	}
}

// despiteNoFollow hides a page's nofollow from robots. That asks not to endorse a
// link, which may be broken all the same.
func despiteNoFollow(robots stage.Stage) stage.Func {
	return func(ctx context.Context, p *stage.Page) error {
		defer func(said bool) { p.NoFollow = said }(p.NoFollow)
		p.NoFollow = false
		return robots.Process(ctx, p)
	}
}
