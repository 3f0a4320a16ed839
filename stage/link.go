package stage

import (
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Limits on links. A URL past MaxURLLength is skipped. A page past one of the
// others keeps the links before the limit, and gets an error.
const (
	MaxURLLength = 8 << 10
	MaxLinks     = 250_000  // distinct links on a page
	maxLinkBytes = 64 << 20 // all their URLs together
)

// Tags of links that come from no HTML element.
const (
	TagRedirect = "redirect" // the target of a redirect; a record shows it as its location
	TagSitemap  = "sitemap"  // a sitemap that a sitemap index lists
	TagLoc      = "loc"      // a page that a sitemap or feed lists
)

// A Link is one target that a page refers to, however often.
type Link struct {
	// URL is the reference as written until the resolve step, absolute after
	// it, and without a fragment after the normalize step.
	URL   string `json:"url"`
	Tag   string `json:"tag,omitempty"`
	Rel   string `json:"rel,omitempty"`
	Count int    `json:"count,omitempty"` // occurrences; a record leaves out 1

	// Skip, once set, keeps the crawl from following the link from this page.
	// The link is still listed in the record.
	Skip   Reason `json:"-"`
	Detail string `json:"-"`

	// Action says that the page marks the link as one that changes something, as
	// data-method does. Only a crawl that is logged in looks for such marks.
	Action bool `json:"action,omitempty"`

	// Unlisted leaves the link out of the record. It is still followed.
	Unlisted bool `json:"-"`

	resolved string // URL as the built-in stages left it, to notice a change by others
	key      urlx.Key
	seen     bool
}

// Key returns the key by which the crawl tells URLs apart. It is zero before
// the normalize step.
func (l *Link) Key() urlx.Key { return l.key }

// Seen reports whether the dedup step knew that the store has the link already.
// It forgets, so false says nothing.
func (l *Link) Seen() bool { return l.seen }

// Listed reports whether the link is among those that a record shows.
func (l *Link) Listed() bool { return !l.Unlisted && l.Tag != TagRedirect && !l.malformed() }

func (l *Link) malformed() bool { return l.Skip == SkipInvalid || l.Skip == SkipTooLong }

func (l *Link) isResolved() bool { return l.URL != "" && l.URL == l.resolved }

func (l *Link) isKeyed() bool { return l.isResolved() && l.key != urlx.Key{} }

// keepsDepth reports whether the target stands in for the page, rather than
// being one step further from the seed.
func (l *Link) keepsDepth() bool { return l.Tag == TagRedirect || l.Tag == TagSitemap }

func nofollow(rel string) bool {
	return strings.Contains(rel, "nofollow") && slices.Contains(strings.Fields(strings.ReplaceAll(rel, ",", " ")), "nofollow")
}

// kinder chooses between the rels of two links to one target. One that may be
// followed is enough to follow it.
func kinder(first, second string) string {
	if first != second && nofollow(first) && !nofollow(second) {
		return second
	}
	return first
}

// absorb adds another link to the same target.
func (l *Link) absorb(other *Link) {
	l.Count, l.Rel = max(l.Count, 1)+max(other.Count, 1), kinder(l.Rel, other.Rel)
	l.Action = l.Action || other.Action
	if other.Skip == "" {
		l.Skip, l.Detail = "", ""
	}
}

// A LinkDetail is one occurrence of a link.
type LinkDetail struct {
	URL      string `json:"url"`                // like a Link's; as written if it is invalid
	Fragment string `json:"fragment,omitempty"` // as written, without the #
	Tag      string `json:"tag"`
	Rel      string `json:"rel,omitempty"`
	Text     string `json:"text,omitempty"`
	Line     int    `json:"line"`              // of the reference, from 1
	Col      int    `json:"col"`               // in characters, from 1
	Invalid  string `json:"invalid,omitempty"` // what is wrong with the reference
}
