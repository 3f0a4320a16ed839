package htmlscan

import (
	"bytes"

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
