package htmlscan

import (
	"math/bits"

	"github.com/pipecrawl/pipecrawl/internal/eight"
)

// notableNames are the kinds of markup that matter to a scan for links between pages: links,
// raw text, nesting, comments, CDATA, the assets that need no src, and form for Rewrite.
// Vectors take those of one group together, so its names should not combine into a common tag.
var notableNames = [8][]string{
	{"a"},
	{"area", "frame"},
	{"base", "meta", "math"},
	{"iframe", "object"},
	{"link", "title"},
	{"script", "style", "svg"},
	{"noembed", "noframes", "form", "plaintext", "xmp"},
	{"template", "textarea", "video", "!--", "![c"},
}

// notable has a bit for each name, in the entry of each byte that may come first,
// second and third after its '<'. roughly has one for each group, by a byte's low half.
var notable, roughly = func() (exact [3][256]uint32, rough [3][16]byte) {
	bit := uint32(1)
	for group, names := range notableNames {
		for _, name := range names {
			for at := range exact {
				for c := range exact[at] {
					if at < len(name) && lower(byte(c)) == name[at] || at == len(name) && is(byte(c), endsName) || at > len(name) {
						exact[at][c] |= bit
						rough[at][c%16] |= 1 << group
					}
				}
			}
			bit <<= 1
		}
	}
	return exact, rough
}()

func isNotable(b []byte, i int) bool {
	return notable[0][b[i+1]]&notable[1][b[i+2]]&notable[2][b[i+3]] != 0
}

// findNotable finds the first '<' that looks notable, wherever it stands. It is
// nextNotable for any processor.
func findNotable(b []byte, i int) int {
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
