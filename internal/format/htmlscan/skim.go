package htmlscan

import (
	"bytes"
	"math/bits"

	"github.com/pipecrawl/pipecrawl/internal/eight"
)

// skim passes over text and the markup that cannot matter to a scan for links
// between pages, and returns the offset of the next '<' that might.
//
// Most tags are never read: it leaps to the next '<' that looks notable, and
// goes back to walk there only if that may be inside another tag.
func skim(b []byte, i int) int {
	for {
		next := nextNotable(b, i)
		if next == len(b) || endsBetweenTags(b[i:next]) {
			return next
		}
		if i = walk(b, i, next, false); i == next {
			return next
		}
	}
}

// notable has a bit for each kind of markup that matters, in the entry of each
// byte that may come first, second and third after its '<'.
var notable = func() (t [3][256]uint32) {
	for bit, name := range []string{
		"a", "area", "base", "frame", "iframe", "link", "meta", // links
		"noembed", "noframes", "plaintext", "script", "style", "textarea", "title", "xmp", // raw text
		"math", "svg", "template", "!--", "![c", // nesting, comments and CDATA
		"object", "video", // assets that need no src
		"form", // for Rewrite
	} {
		for at := range t {
			for c := range t[at] {
				if at < len(name) && lower(byte(c)) == name[at] || at == len(name) && is(byte(c), endsName) || at > len(name) {
					t[at][c] |= 1 << bit
				}
			}
		}
	}
	return t
}()

func isNotable(b []byte, i int) bool {
	return notable[0][b[i+1]]&notable[1][b[i+2]]&notable[2][b[i+3]] != 0
}

// nextNotable finds the first '<' that looks notable, wherever it stands.
func nextNotable(b []byte, i int) int {
	for ; i+64+3 <= len(b); i += 64 {
		block := (*[64 + 3]byte)(b[i:])
		for found := eight.Mask((*[64]byte)(block[:]), '<'); found != 0; found &= found - 1 {
			if at := bits.TrailingZeros64(found) & 63; isNotable(block[:], at) {
				return i + at
			}
		}
	}
	for ; i+3 < len(b); i++ {
		if b[i] == '<' && isNotable(b, i) {
			return i
		}
	}
	return len(b)
}

// endsBetweenTags reports whether b, which starts between tags and holds nothing
// notable, is sure to end between tags. It is if its last '<' is followed by a
// '>' that no quote can hide.
func endsBetweenTags(b []byte) bool {
	i := len(b) - 1
	for i >= 0 && b[i] != '<' && b[i] != '>' {
		i--
	}
	if i < 0 || b[i] == '<' {
		return i < 0
	}
	b = b[:i]
	return !mayBeQuoted(b, '"') && (bytes.IndexByte(b, '\'') < 0 || !mayBeQuoted(b, '\''))
}

// mayBeQuoted reports whether the last such quote in b may open a value.
func mayBeQuoted(b []byte, quote byte) bool {
	i := eight.LastIndex(b, quote) - 1
	for i >= 0 && is(b[i], space) {
		i--
	}
	return i >= 0 && b[i] == '='
}

// walk reads the markup that starts before end, and returns the offset after
// it, or end if that is later. If it is wary, it stops short at markup that is
// notable, or has an attribute that may be id, src, srcset, style, data-src or cite.
func walk(b []byte, i, end int, wary bool) int {
	for i < end {
		open := i
		if b[i] != '<' {
			open = index(b[:end], i, '<')
		}
		if open == end || open+3 >= len(b) || wary && isNotable(b, open) {
			return open
		}
		switch c := b[open+1]; {
		case is(c, letter), c == '/' && is(b[open+2], letter):
			for i = until(b, open+2, endsName); i < len(b) && b[i] != '>'; {
				if is(b[i], space|slash) {
					i++
					continue
				}
				if first := b[i] | 0x20; wary && (first == 'i' || first == 's' || first == 'd' || first == 'c' && i+1 < len(b) && b[i+1]|0x20 == 'i') {
					return open
				}
				_, i = readAttr(b, i)
			}
		case c == '/', c == '!', c == '?':
			i = index(b, open, '>')
		default:
			i = open
		}
		i++
	}
	return min(i, len(b))
}
