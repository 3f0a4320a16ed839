package stage

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxLinkBytes is the limit on the URLs of a page's links together.
const maxLinkBytes = 64 << 20

// Tags of links that come from no HTML element.
const (
	TagRedirect = "redirect" // the target of a redirect; a record shows it as its location
	TagSitemap  = "sitemap"  // a sitemap that a sitemap index lists
	TagLoc      = "loc"      // a page that a sitemap or feed lists

	// TagRequest is that of a URL which the crawl is about to request. It gives the
	// step that [Permits] a dropped page with that link, and makes the request unless
	// the step sets its Skip. The step may also set the page's Delay. If it sets
	// [SkipUnavailable], the crawl fetches the origin's robots.txt and asks again,
	// with that as the page; it has an Error if the file could not be had. A second
	// link is the usual place of a sitemap, for the step to replace with those it knows.
	TagRequest = "request"
)

// A Link is one target that a page refers to, however often.
type Link struct {
	// URL is the reference as written until the resolve step, absolute after
	// it, and without a fragment after the normalize step.
	URL   string `json:"url"`
	Tag   string `json:"tag,omitempty"`
	Rel   string `json:"rel,omitempty"`
	Count int    `json:"count,omitempty"` // occurrences; a record leaves out 1

	// Request, if set, gives the link a method, a body or data.
	Request *Request `json:"-"`

	// Skip, once set, keeps the crawl from following the link from this page.
	// The link is still listed in the record.
	Skip   Reason `json:"-"`
	Detail string `json:"-"`

	// Action says that the page marks the link as one that changes something, as
	// data-method does. Only a crawl that is logged in looks for such marks.
	Action bool `json:"action,omitempty"`

	// Asset says that the page needs the target in order to be shown. The target gets
	// the page's depth, and need not be in the scope. A scope step with Assets sets it.
	Asset bool `json:"-"`

	// Unlisted leaves the link out of the record. It is still followed.
	Unlisted bool `json:"-"`

	stored   stored
	key      urlx.Key
	resolved string // URL as the last link step left it, to notice a change by others
}

// Key returns the key by which the crawl tells pages apart. It comes from the one
// that the normalize step gave, or else from the URL as it is.
func (l *Link) Key() urlx.Key {
	key := l.key
	if key == (urlx.Key{}) || !l.isResolved() {
		key = l.plainKey()
	}
	if l.Request.Sends() {
		return urlx.KeyOf(string(key[:]) + l.Request.Method + " " + l.Request.Body)
	}
	return key
}

func (l *Link) plainKey() urlx.Key {
	if l.malformed() {
		return urlx.KeyOf("invalid " + l.URL)
	}
	return urlx.Normalizer{}.Key(l.URL)
}

// Seen reports whether the dedup step knew that the link is no news to the store.
// It forgets, so false says nothing.
func (l *Link) Seen() bool {
	return (l.stored == storedFollowed || l.stored == storedSkipped && l.Skip != "") && !l.Request.Sends()
}

// Listed reports whether the link is among those that a record shows.
func (l *Link) Listed() bool { return !l.Unlisted && l.Tag != TagRedirect && !l.malformed() }

func (l *Link) malformed() bool { return l.Skip == SkipInvalid || l.Skip == SkipTooLong }

func (l *Link) isResolved() bool { return l.URL != "" && l.URL == l.resolved }

// parse takes a link that has not been resolved as an absolute URL.
func (l *Link) parse() {
	if l.isResolved() {
		return
	}
	switch url, err := urlx.Parse(l.URL); {
	case err != nil:
		l.URL, l.Skip, l.Detail = cmp.Or(l.URL, "#"), SkipInvalid, err.Error()
	case len(url) > bound.URLLength:
		l.URL, l.Skip, l.Detail = url[:bound.URLLength], SkipTooLong, errTooLong.Error()
	default:
		l.URL = url
	}
	l.resolved, l.key, l.stored = l.URL, urlx.Key{}, 0
}

// linkStep returns the step of a built-in stage that works on links.
func linkStep(name string, s Stage, role Role) Step {
	return Step{Name: name, Stage: s, Role: role, Workers: runtime.GOMAXPROCS(0), SeesDropped: true}
}

// keepsDepth reports whether the target stands in for the page, rather than
// being one step further from the seed.
func (l *Link) keepsDepth() bool { return l.Tag == TagRedirect || l.Tag == TagSitemap }

func nofollow(rel string) bool {
	return strings.Contains(rel, "nofollow") && slices.Contains(strings.Fields(strings.ReplaceAll(rel, ",", " ")), "nofollow")
}

// mergeRel chooses between the rels of two links to one target. One that may be
// followed is enough to follow it.
func mergeRel(first, second string) string {
	if first != second && nofollow(first) && !nofollow(second) {
		return second
	}
	return first
}

// absorb adds another link to the same target.
func (l *Link) absorb(other *Link) {
	m := manner{l.Tag, l.Rel}.merge(manner{other.Tag, other.Rel})
	l.Count, l.Tag, l.Rel, l.Asset = max(l.Count, 1)+max(other.Count, 1), m.tag, m.rel, l.Asset || other.Asset
	l.Action, l.Request = l.Action || other.Action, cmp.Or(l.Request, other.Request)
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
