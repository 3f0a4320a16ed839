package check

import (
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// noteField is the field of a record that holds its note.
const noteField = "check"

// A note is what the step adds to a page's record for the fold. Its JSON is part
// of the format of a check's state.
type note struct {
	Cause    string `json:"cause,omitempty"`     // of the record's error, if it lies with the link
	Cookie   bool   `json:"cookie,omitempty"`    // the redirect set one
	NotFound bool   `json:"not_found,omitempty"` // it is a "not found" page, whatever its status
	Checked  int64  `json:"checked,omitempty"`   // the Unix time of another site's answer

	HasAnchors bool      `json:"has_anchors,omitempty"` // Anchors is all that it has, and they count
	Anchors    anchorSet `json:"anchors,omitempty"`
	Doubt      string    `json:"doubt,omitempty"`   // why a visitor may find more than Anchors
	Refresh    string    `json:"refresh,omitempty"` // where its meta refresh leads

	Source    bool                 `json:"source,omitempty"`   // its links are checked
	TooDeep   bool                 `json:"too_deep,omitempty"` // they would be, but for its depth
	Targets   []noteTarget         `json:"targets,omitempty"`
	Uses      []noteUse            `json:"uses,omitempty"`
	Good      int                  `json:"good,omitempty"`      // occurrences that need no request, which Uses leaves out
	Unchecked map[stage.Reason]int `json:"unchecked,omitempty"` // likewise
}

// A noteTarget is a URL that a page links to.
type noteTarget struct {
	URL    string       `json:"url"`
	Fault  stage.Reason `json:"fault,omitempty"` // what is wrong with it, by the look of it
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

// noteOf returns the page's note, which it is given if it has none.
func noteOf(p *stage.Page) *note {
	n, ok := p.Fields[noteField].(*note)
	if !ok {
		n = new(note)
		p.Set(noteField, n)
	}
	return n
}

func (n *note) addLinks(p *stage.Page) {
	placed := slices.Repeat([]bool{true}, len(n.Targets))
	n.Targets, n.Uses = slices.Grow(n.Targets, len(p.Links)), slices.Grow(n.Uses, len(p.LinkDetails))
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
		if isFault(l.Skip) {
			t.Fault, t.Detail = l.Skip, l.Detail
		}
		index[l.URL], n.Targets = int32(len(n.Targets)), append(n.Targets, t)
	}
	placed = append(placed, make([]bool, len(n.Targets)-len(placed))...)
	var (
		target  int32
		checked bool
	)
	for i := range p.LinkDetails {
		d := &p.LinkDetails[i]
		if i == 0 || d.URL != p.LinkDetails[i-1].URL { // neighbours are often the same
			target, checked = index[d.URL]
		}
		// CSS and images have their own uses for a fragment.
		if d.Fragment != "" && (d.Tag == "style" || d.Tag != "use" && isSVG(d.URL)) {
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

func isSVG(url string) bool {
	url, _, _ = strings.Cut(url, "?")
	return strings.HasSuffix(url, ".svg")
}

// isChoice reports whether a link is skipped because the check is not meant to go there.
func isChoice(skip stage.Reason) bool {
	switch skip {
	case stage.SkipScope, stage.SkipScheme, stage.SkipExcluded, stage.SkipPrivate, stage.SkipAction, stage.SkipTrap, skipHosted, skipCached:
		return true
	}
	return false
}

// isFault reports whether a link is skipped for what is wrong with it.
func isFault(skip stage.Reason) bool {
	switch skip {
	case stage.SkipInvalid, stage.SkipTooLong, faultScheme, faultLocalFile, faultBasePath:
		return true
	}
	return false
}
