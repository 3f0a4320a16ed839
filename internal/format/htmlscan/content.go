package htmlscan

import (
	"iter"

	"golang.org/x/net/html/atom"
)

// Content yields, undecoded, what a page shows: each run of text, and with true
// the src of each image. It leaves out the title, scripts and other raw text.
func Content(b []byte) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		var t tag
		for i := 0; i < len(b); {
			start := i
			if i = index(b, i, '<'); i > start && !yield(b[start:i], false) {
				return
			}
			switch rest := b[i:]; {
			case len(rest) > 1 && is(rest[1], letter):
				i, _ = t.read(b, i+1)
				if t.atom == atom.Img {
					if src, _ := t.get("src"); !yield(src, true) {
						return
					}
				}
				i = rawTextEnd(b, i, t.atom)
			case hasPrefix(rest, "<!--"):
				i = commentEnd(b, i)
			case hasPrefix(rest, "</"), hasPrefix(rest, "<!"), hasPrefix(rest, "<?"):
				i = index(b, i, '>') + 1
			default:
				i++
			}
		}
	}
}
