package check

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// hostPrefix is what code hosts put before the ids of a README, which they then find with a script.
const hostPrefix = "user-content-"

// An anchorSet is the sorted hashes of a page's anchors.
type anchorSet []uint64

func newAnchorSet(names []string, internal bool) anchorSet {
	set := make(anchorSet, 0, len(names))
	for _, name := range names {
		set = append(set, xxh3.HashString(name))
		if short, ok := strings.CutPrefix(name, hostPrefix); ok && !internal {
			set = append(set, xxh3.HashString(short))
		}
	}
	slices.Sort(set)
	return set
}

func (s anchorSet) has(name string) bool {
	_, found := slices.BinarySearch(s, xxh3.HashString(name))
	return found
}

// leadsTo reports whether a fragment, as it is written, needs no anchor or has one in s.
func (s anchorSet) leadsTo(fragment string) bool {
	fragment = anchorOf(fragment)
	if fragment == "" || fragment[0] == '/' || fragment[0] == '!' || s.has(fragment) {
		return true
	}
	if decoded := urlx.Unescape(fragment); s.has(decoded) || strings.EqualFold(decoded, "top") {
		return true
	}
	// A browser escapes the fragment before it first looks.
	parsed, _ := urlx.Parse("http://a/#" + fragment) // any fragment is valid
	_, escaped := urlx.CutFragment(parsed)
	return s.has(escaped)
}

// anchorOf returns a fragment without its directives, such as text to scroll to.
func anchorOf(fragment string) string {
	anchor, _, _ := strings.Cut(fragment, ":~:")
	return anchor
}

func (c *plan) checksAnchors(internal bool) bool {
	return c.opts.Anchors != AnchorsNone && (internal || c.opts.Anchors != AnchorsInternal)
}

const doubtScripts = "a script may make or read it"

var (
	scriptTag = regexp.MustCompile(`<(?i:script)[\s>]`)
	// Lines in a code viewer, and parameters, are for scripts and never anchors.
	forScripts = regexp.MustCompile(`^(?:L|lines-)\d+|=`)
)

// anchorDoubt says why another site's page may not show the anchors that a
// visitor gets. A bot challenge or a login can have any status and any words.
func anchorDoubt(p *stage.Page) string {
	switch {
	case scriptTag.Match(p.UTF8()):
		return doubtScripts
	case len(p.Anchors) == 0 || p.Status != http.StatusOK || p.NoIndex || urlx.IsLogin(p.URL):
		return "this may be a challenge or login in the page's place"
	}
	return ""
}

// has reports whether a fragment, as it is written, is good for t's own page.
func (t *target) has(fragment string) bool {
	return !t.hasAnchors || t.anchors.leadsTo(fragment) ||
		t.markdown && t.anchors.has(strings.ToLower(urlx.Unescape(fragment))) ||
		t.doubt == doubtScripts && forScripts.MatchString(fragment)
}

// lacking returns the page that should have the anchor and has not, or nil. A page
// that refreshes to another is taken to hand its fragment on, as the stubs of moved pages do.
func (t *target) lacking(fragment string) *target {
	for range bound.Redirects {
		if t.has(fragment) {
			return nil
		}
		if t.refresh == nil {
			break
		}
		t = t.refresh.follow().target
	}
	return t
}
