package check

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// An anchorSet is the sorted hashes of a page's anchors.
type anchorSet []uint64

func newAnchorSet(names []string, internal bool) anchorSet {
	set := make(anchorSet, 0, len(names))
	for _, name := range names {
		set = append(set, xxh3.HashString(name))
		// Code hosts prefix the ids of a README, and find them with a script.
		if short, ok := strings.CutPrefix(name, "user-content-"); ok && !internal {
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
