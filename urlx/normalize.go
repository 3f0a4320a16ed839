package urlx

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// A Key identifies a page: the XXH3-128 hash of its canonical text, high byte
// first. Keys are stored, so they never change between versions.
type Key [16]byte

// KeyOf returns the hash of exactly the bytes of s.
func KeyOf(s string) Key { return xxh3.HashString128(s).Bytes() }

// ExactKey returns a key for u that no [Normalizer] gives. It is that of a URL which
// a redirect leads to from another with the same ordinary key, such as /d/ from /d.
func ExactKey(u string) Key { return KeyOf("twin " + u) }

// A Normalizer says which URLs are the same page. The zero Normalizer joins
// only URLs that mean the same: those that differ in needless escapes, in session
// ids such as jsessionid, or in the order of differently named parameters.
type Normalizer struct {
	// Loose also ignores http against https, the case of ASCII letters, and a
	// slash at the end of the path.
	Loose bool
	// DropParams lists parameters to remove from queries and paths, as
	// [path.Match] patterns
	// for their decoded names, such as utm_*. Case matters.
	DropParams []string
	// Literal keeps apart URLs that differ in a session id or in the order of their
	// parameters, and leaves paths their parameters, as a store of format 1 needs.
	Literal bool
	// Routes leaves a URL its [Route], so that each is a page of its own.
	Routes bool
}

// Validate returns an error that names the first bad pattern of DropParams.
func (n Normalizer) Validate() error {
	for _, glob := range n.DropParams {
		if glob == "" {
			return errors.New(`invalid parameter pattern "": give a name such as utm_*`)
		}
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf(`invalid parameter pattern %q: %w; write \[ for a bracket and \\ for a backslash`, glob, err)
		}
	}
	return nil
}

// Clean returns the URL to send and record: u with no fragment, userinfo or
// dropped parameters. The ? goes with the last parameter. No other byte changes.
func (n Normalizer) Clean(u string) string {
	if n.Routes {
		n.Routes = false
		return n.Clean(u) + Route(u)
	}
	u, _, _ = CutUserinfo(before(u, '#'))
	if len(n.DropParams) == 0 {
		return u
	}
	if page := before(u, '?'); n.Literal {
		return page + withoutParams(u[len(page):], n.drops)
	}
	return withoutParams(u, n.drops)
}

func (n Normalizer) drops(name string) bool {
	return slices.ContainsFunc(n.DropParams, func(glob string) bool {
		matched, _ := path.Match(glob, name) // Validate reports bad patterns
		return matched
	})
}

// Canonical returns the text that the key of u is made from: the cleaned URL,
// in one of the forms that mean the same. It is for comparing, not for sending.
func (n Normalizer) Canonical(u string) string {
	if n.Routes {
		n.Routes = false
		return n.Canonical(u) + string(appendNormalEscapes(nil, Route(u)))
	}
	if u = n.Clean(u); n.isCanonical(u) {
		return u
	}
	var buf [256]byte
	return string(n.appendCanonical(buf[:0], u))
}

// Key returns KeyOf(n.Canonical(u)), without allocating for ordinary URLs.
func (n Normalizer) Key(u string) Key {
	_, key := n.Name(u)
	return key
}

// Name returns both n.Clean(u) and n.Key(u), for less than the two would take.
func (n Normalizer) Name(u string) (clean string, key Key) {
	switch clean = n.Clean(u); {
	case n.Routes:
		return clean, KeyOf(n.Canonical(clean))
	case n.isCanonical(clean):
		return clean, KeyOf(clean)
	}
	var buf [256]byte
	return clean, xxh3.Hash128(n.appendCanonical(buf[:0], clean)).Bytes()
}

func (n Normalizer) isCanonical(clean string) bool {
	return !n.Loose && strings.IndexByte(clean, '%') < 0 && (n.Literal || !hasParams(clean))
}

func hasParams(u string) bool {
	return strings.IndexByte(u, '=') >= 0 || strings.IndexByte(u, '&') >= 0 || strings.IndexByte(u, '(') >= 0
}

func (n Normalizer) appendCanonical(dst []byte, clean string) []byte {
	if n.Literal || !hasParams(clean) {
		return n.appendSpelling(dst, clean)
	}
	start := len(dst)
	dst = n.appendSpelling(dst, withoutSession(clean))
	if i := bytes.IndexByte(dst[start:], '?'); i >= 0 {
		sortParams(dst[start+i+1:])
	}
	return dst
}

// sortParams orders a query's parameters by name, in place. Those of one name keep their order.
func sortParams(query []byte) {
	if bytes.IndexByte(query, '&') < 0 {
		return
	}
	params := strings.Split(string(query), "&")
	slices.SortStableFunc(params, func(a, b string) int { return strings.Compare(before(a, '='), before(b, '=')) })
	copy(query, strings.Join(params, "&"))
}

func (n Normalizer) appendSpelling(dst []byte, clean string) []byte {
	if !n.Loose {
		return appendNormalEscapes(dst, clean)
	}
	if scheme := clean[:schemeLen(clean)]; strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https") {
		clean = strings.TrimPrefix(clean[len(scheme):], "://")
	}
	start, page := len(dst), before(clean, '?')
	dst = appendNormalEscapes(dst, strings.TrimSuffix(page, "/"))
	dst = appendNormalEscapes(dst, clean[len(page):])
	for i := start; i < len(dst); i++ {
		if dst[i]-'A' < 26 {
			dst[i] |= 0x20
		}
	}
	return dst
}

// appendNormalEscapes appends s with its escapes in upper case, and those of
// unreserved characters decoded (RFC 3986, section 6.2.2).
func appendNormalEscapes(dst []byte, s string) []byte {
	for {
		i := strings.IndexByte(s, '%')
		if i < 0 {
			return append(dst, s...)
		}
		c, ok := escapeAt(s, i)
		if !ok {
			// Decoding after a stray % could forge an escape: %%32F is not %2F.
			return append(dst, s...)
		}
		dst, s = append(dst, s[:i]...), s[i+3:]
		if isLetter(c) || isDigit(c) || strings.IndexByte("-._~", c) >= 0 {
			dst = append(dst, c)
		} else {
			dst = appendPercent(dst, c)
		}
	}
}
