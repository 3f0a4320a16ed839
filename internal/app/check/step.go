package check

import (
	"context"
	"slices"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// noteField is the field of a record that holds its note.
const noteField = "check"

// A note is what the step adds to a page's record for the fold. Its JSON is part
// of the format of a check's state.
type note struct {
	Cause  string `json:"cause,omitempty"`  // of the record's error, if it lies with the link
	Cookie bool   `json:"cookie,omitempty"` // the redirect set one

	HasAnchors bool      `json:"has_anchors,omitempty"` // Anchors is all that it has, and they count
	Anchors    anchorSet `json:"anchors,omitempty"`
	Refresh    string    `json:"refresh,omitempty"` // where its meta refresh leads

	Source    bool                 `json:"source,omitempty"`   // its links are checked
	TooDeep   bool                 `json:"too_deep,omitempty"` // they would be, but for its depth
	Targets   []noteTarget         `json:"targets,omitempty"`
	Uses      []noteUse            `json:"uses,omitempty"`
	Unchecked map[stage.Reason]int `json:"unchecked,omitempty"` // occurrences, which Uses leaves out
}

// A noteTarget is a URL that a page links to.
type noteTarget struct {
	URL    string       `json:"url"`
	Fault  stage.Reason `json:"fault,omitempty"` // why it is no URL to request
	Detail string       `json:"detail,omitempty"`

	key urlx.Key // zero if the note was read from JSON
}

// A noteUse is one occurrence of a link. There are millions, hence the short keys.
type noteUse struct {
	Target   int32  `json:"t,omitempty"` // an index of Targets
	Line     int32  `json:"l,omitempty"`
	Col      int32  `json:"c,omitempty"`
	Fragment string `json:"f,omitempty"`
	Text     string `json:"x,omitempty"`
}

// A step steers the crawl, and gives each page its note. It changes nothing but
// the page, since the crawl may throw an attempt away and ask again.
type step struct{ *plan }

// Settings implements pipecrawl.Configured.
func (s step) Settings() frontier.Settings { return s.settings }

// Process implements [stage.Stage].
func (s step) Process(_ context.Context, p *stage.Page) error {
	n := &note{Cause: causeOf(p.Error), Cookie: p.Location != "" && p.Onward().Cookie}
	if p.Status/100 == 2 {
		internal := s.site.contains(p.URL)
		s.noteAnchors(n, p, internal)
		if s.isSource(p, internal) {
			n.TooDeep = s.maxDepth != nil && p.Depth > *s.maxDepth
			n.Source = !n.TooDeep
		}
	}
	s.steer(p, n.Source)
	if n.Source {
		n.addLinks(p)
	}
	p.LinkDetails, p.Anchors = nil, nil
	p.Set(noteField, n)
	return nil
}

func (s step) noteAnchors(n *note, p *stage.Page, internal bool) {
	wanted := s.opts.Anchors != AnchorsNone && (internal || s.opts.Anchors != AnchorsInternal)
	if n.HasAnchors = wanted && p.IsHTML() && p.Error == nil; !n.HasAnchors {
		return
	}
	n.Anchors = newAnchorSet(p.Anchors, internal)
	if i := slices.IndexFunc(p.Links, func(l stage.Link) bool { return l.Tag == "meta" && l.Listed() }); i >= 0 {
		n.Refresh = p.Links[i].URL
	}
}

// isSource reports whether the page is one whose links are the site's.
func (s step) isSource(p *stage.Page, internal bool) bool {
	if p.IsHTML() {
		return internal && !s.site.isAlias(p.URL)
	}
	return len(p.Links) > 0 && (internal || p.Depth == 0) // a sitemap may be on another host
}

// steer leaves the page the links that the crawl is to follow.
func (s step) steer(p *stage.Page, source bool) {
	if !source {
		p.Links = slices.DeleteFunc(p.Links, func(l stage.Link) bool { return l.Tag != stage.TagRedirect })
	}
	p.NoFollow = false // it asks not to endorse a link, which may be broken all the same
	for i := range p.Links {
		l := &p.Links[i]
		l.Rel, l.Unlisted = "", true // the note lists it
		if s.opts.Offline && l.Skip == "" && !s.site.contains(l.URL) {
			l.Skip = stage.SkipScope
		}
	}
}

func (n *note) addLinks(p *stage.Page) {
	n.Targets, n.Uses = make([]noteTarget, 0, len(p.Links)), make([]noteUse, 0, len(p.LinkDetails))
	index := make(map[string]int32, len(p.Links))
	for i := range p.Links {
		l := &p.Links[i]
		if isChoice(l.Skip) {
			if n.Unchecked == nil {
				n.Unchecked = map[stage.Reason]int{}
			}
			n.Unchecked[l.Skip] += max(l.Count, 1)
			continue
		}
		t := noteTarget{URL: l.URL, key: l.Key()}
		if l.Skip == stage.SkipInvalid || l.Skip == stage.SkipTooLong {
			t.Fault, t.Detail = l.Skip, l.Detail
		}
		index[l.URL], n.Targets = int32(len(n.Targets)), append(n.Targets, t)
	}
	var (
		placed  = make([]bool, len(n.Targets))
		target  int32
		checked bool
	)
	for i := range p.LinkDetails {
		d := &p.LinkDetails[i]
		if i == 0 || d.URL != p.LinkDetails[i-1].URL { // neighbours are often the same
			target, checked = index[d.URL]
		}
		if d.Tag == "style" { // CSS has its own uses for a fragment
			d.Fragment = ""
		}
		if checked {
			placed[target], n.Uses = true, append(n.Uses, noteUse{target, int32(d.Line), int32(d.Col), d.Fragment, d.Text})
		}
	}
	for target, ok := range placed { // the links of a sitemap, a header or a script have no details
		if !ok {
			n.Uses = append(n.Uses, noteUse{Target: int32(target)})
		}
	}
}

// isChoice reports whether a link is skipped because the check is not meant to go there.
func isChoice(skip stage.Reason) bool {
	switch skip {
	case stage.SkipScope, stage.SkipScheme, stage.SkipExcluded, stage.SkipPrivate, stage.SkipAction:
		return true
	}
	return false
}
