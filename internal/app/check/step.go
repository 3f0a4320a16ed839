package check

import (
	"context"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A target is a URL that is linked to, and what came of it.
type target struct {
	url            string
	internal, seed bool
	source         *source // if it is a file that was a seed
	links          []link  // to it, but for those known to be good
	placedBy       *source // the last page that had a link to it with a line and column

	status int
	err    *stage.Error
	skip   stage.Reason // why it was not requested
	detail string

	next     *target // where it redirects to
	fragment string  // of that redirect
	cookie   bool    // the redirect set one

	html    bool
	anchors anchorSet
	refresh *target // where its meta refresh leads
}

// A source is a page or style sheet whose links are checked.
type source struct{ url, file string }

// A link is one occurrence of a reference to a target.
type link struct {
	from           *source // nil for a seed
	fragment, text string
	line, col      int32
}

func (t *target) answered() bool { return t.status != 0 || t.err != nil }

// satisfies reports whether a link to t with this fragment is good, whatever else comes to light.
func (t *target) satisfies(fragment string) bool {
	return t.status/100 == 2 && t.err == nil && (!t.html || t.anchors.leadsTo(fragment))
}

// targetOf returns the target of an absolute URL.
func (c *Checker) targetOf(url string) *target {
	url = c.normalizer.Clean(url)
	return c.target(c.normalizer.Key(url), url)
}

func (c *Checker) target(key urlx.Key, url string) *target {
	t := c.targets[key]
	if t == nil {
		t = &target{url: strings.Clone(url), internal: c.site.contains(url)}
		c.targets[key] = t
	} else if url < t.url { // of several spellings, the same one in every run
		t.url = strings.Clone(url)
	}
	return t
}

// process is the check's step. It has one worker, and so needs no lock.
func (c *Checker) process(_ context.Context, p *stage.Page) error {
	t := c.targetOf(p.URL)
	c.noteAnswer(t, p)
	from := c.sourceOf(t, p)
	if from == nil {
		p.Links = slices.DeleteFunc(p.Links, func(l stage.Link) bool { return l.Tag != stage.TagRedirect })
	}
	p.NoFollow = false // it asks not to endorse a link, which may be broken all the same
	for i := range p.Links {
		l := &p.Links[i]
		if l.Rel = ""; c.opts.Offline && l.Skip == "" && !c.site.contains(l.URL) {
			l.Skip = stage.SkipScope
		}
	}
	if from != nil {
		c.noteLinks(from, p)
	}
	p.LinkDetails, p.Anchors = nil, nil
	return nil
}

// noteAnswer may be called twice for a target whose redirects lead back to it.
func (c *Checker) noteAnswer(t *target, p *stage.Page) {
	t.status, t.err, t.next = p.Status, p.Error, nil
	if p.Location != "" {
		_, t.fragment = urlx.CutFragment(p.Location)
		t.next, t.cookie = c.targetOf(p.Location), p.Onward().Cookie
		return
	}
	if p.Status/100 != 2 {
		return
	}
	if !t.internal || !p.IsHTML() && p.ContentType != "text/css" {
		t.err = nil // it is there, and only its anchors could be wanted
	}
	wanted := c.opts.Anchors != AnchorsNone && (t.internal || c.opts.Anchors != AnchorsInternal)
	if t.html = wanted && p.IsHTML() && p.Error == nil; t.html {
		t.anchors = newAnchorSet(p.Anchors, t.internal)
		if i := slices.IndexFunc(p.Links, func(l stage.Link) bool { return l.Tag == "meta" && l.Listed() }); i >= 0 {
			t.refresh = c.targetOf(p.Links[i].URL)
		}
	}
	t.links = append([]link(nil), slices.DeleteFunc(t.links, func(l link) bool { return t.satisfies(l.fragment) })...)
}

// sourceOf returns the page as a source, or nil if its links are not to be checked.
func (c *Checker) sourceOf(t *target, p *stage.Page) *source {
	sitemap := p.Depth == 0 && !p.IsHTML() // which may be on another host
	if p.Status/100 != 2 || !t.internal && !sitemap || !p.IsHTML() && len(p.Links) == 0 {
		return nil
	}
	from := c.site.claim(t)
	switch {
	case from == nil:
	case c.maxDepth != nil && p.Depth > *c.maxDepth:
		if p.IsHTML() {
			c.tally.TooDeep++
		}
		return nil
	case p.IsHTML():
		c.tally.Pages++
	}
	return from
}

func (c *Checker) noteLinks(from *source, p *stage.Page) {
	byURL := make(map[string]*target, len(p.Links))
	for i := range p.Links {
		l := &p.Links[i]
		if isChoice(l.Skip) {
			c.tally.Unchecked[l.Skip] += max(l.Count, 1)
			continue
		}
		t := c.target(l.Key(), l.URL)
		if l.Skip == stage.SkipInvalid || l.Skip == stage.SkipTooLong {
			t.skip, t.detail, t.internal = l.Skip, l.Detail, true
		}
		byURL[l.URL] = t
	}
	var t *target
	for i := range p.LinkDetails {
		d := &p.LinkDetails[i]
		if i == 0 || d.URL != p.LinkDetails[i-1].URL { // neighbours are often the same
			if t = byURL[d.URL]; t != nil {
				t.placedBy = from
			}
		}
		if d.Tag == "style" { // CSS has its own uses for a fragment
			d.Fragment = ""
		}
		if t != nil {
			c.noteLink(t, link{from, d.Fragment, d.Text, int32(d.Line), int32(d.Col)})
		}
	}
	// The links of a sitemap, a header or a script have no details.
	for _, t := range byURL {
		if t.placedBy != from {
			c.noteLink(t, link{from: from})
		}
	}
}

func (c *Checker) noteLink(t *target, l link) {
	if c.tally.Links++; !t.satisfies(l.fragment) {
		kept := l.fragment + "#" + l.text // a copy, or it would keep all the page's details in memory
		l.fragment, l.text = kept[:len(l.fragment)], kept[len(l.fragment)+1:]
		t.links = append(t.links, l)
	}
}

// isChoice reports whether a link is skipped because the check is not meant to go there.
func isChoice(skip stage.Reason) bool {
	switch skip {
	case stage.SkipScope, stage.SkipScheme, stage.SkipExcluded, stage.SkipPrivate:
		return true
	}
	return false
}
