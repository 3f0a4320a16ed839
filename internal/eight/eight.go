// Package eight searches text eight bytes at a time, in the ways that package
// bytes has no quick function for.
package eight

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
)

// Text is what the functions search.
type Text interface{ string | []byte }

// A word is eight bytes, the first one lowest. The tests on words set the high
// bit of each byte that passes.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
	lows  = 0x7f * ones
)

func load[T Text](s T) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func equal(w uint64, c byte) uint64 {
	w ^= uint64(c) * ones
	return ^(w&lows + lows | w) & highs
}

// Mask returns a bit for each byte of the block that is c.
func Mask(block *[64]byte, c byte) uint64 {
	part := func(at int) uint64 {
		const gather = 0x0002040810204081 // moves the eight high bits to the top byte
		return equal(binary.LittleEndian.Uint64(block[at:]), c) * gather >> 56 << at
	}
	return part(0) | part(8) | part(16) | part(24) | part(32) | part(40) | part(48) | part(56)
}

// LastIndex is a quicker [bytes.LastIndexByte].
func LastIndex(b []byte, c byte) int {
	i := len(b)
	for ; i >= 8; i -= 8 {
		if found := equal(binary.LittleEndian.Uint64(b[i-8:i]), c); found != 0 {
			return i - 1 - bits.LeadingZeros64(found)/8
		}
	}
	return bytes.LastIndexByte(b[:i], c)
}

// Plain reports whether s is all printable ASCII, and has neither c nor d.
func Plain[T Text](s T, c, d byte) bool {
	if len(s) < 8 {
		for i := range len(s) {
			if b := s[i]; b < ' ' || b > '~' || b == c || b == d {
				return false
			}
		}
		return true
	}
	// A byte that borrows or carries spoils its neighbour's test, but fails its own.
	cs, ds := uint64(c)*ones, uint64(d)*ones
	odd := func(w uint64) uint64 { return (w - ' '*ones) | (w + ones) | (w ^ cs - ones) | (w ^ ds - ones) }
	found := odd(load(s[len(s)-8:]))
	for ; len(s) > 8; s = s[8:] {
		found |= odd(load(s))
	}
	return found&highs == 0
}

// below tests for bytes less than c, which is at most 0x80.
func below(w uint64, c byte) uint64 { return ^(w&lows + uint64(0x80-c)*ones | w) & highs }

// Words returns the length of the start of s that is words with single spaces between them. A
// word has no byte up to a space, and no 0xc2, which may lead a no-break space. It stops a little
// short of the end of s.
func Words(s string) int {
	i := 0
	for afterSpace := uint64(0x80); i+8 <= len(s); i += 8 {
		w := load(s[i:])
		spaces := equal(w, ' ')
		if stops := below(w, ' ') | equal(w, 0xc2) | spaces&(spaces<<8|afterSpace); stops != 0 {
			i += bits.TrailingZeros64(stops) / 8
			break
		}
		afterSpace = spaces >> 56
	}
	if i > 0 && s[i-1] == ' ' {
		i--
	}
	return i
}

// Unquoted returns the length of the start of s that is ASCII which JSON does not escape.
func Unquoted(s string) int {
	i := 0
	for ; i+8 <= len(s); i += 8 {
		w := load(s[i:])
		if stops := below(w, ' ') | equal(w, '"') | equal(w, '\\') | w&highs; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	for i < len(s) && ' ' <= s[i] && s[i] < 0x80 && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// Index returns the offset of the first c in s from i on, or len(s). It is quicker than
// [strings.IndexByte] where c is usually near.
func Index(s string, i int, c byte) int {
	for near := i + 32; i < near && i+8 <= len(s); i += 8 {
		if found := equal(load(s[i:]), c); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	if n := strings.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}
