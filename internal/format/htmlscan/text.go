package htmlscan

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// maxText is the most bytes in a Link.Text.
const maxText = 200

// characters hands a run of text to whatever is reading it. refs says whether
// character references count in it.
func (s *Scanner) characters(start, end int, refs bool) {
	raw := s.src[start:end]
	switch {
	case len(raw) == 0 || s.textOf == atom.Script || s.nesting.inert > 0:
	case s.textOf == atom.Title:
		s.title = s.title.add(decodeText(raw, refs), math.MaxInt)
	case s.textOf == atom.Style:
		if s.opt.Assets {
			css := raw
			if refs {
				css = decodeText(raw, true)
			}
			if s.addWithin(raw, css, start, appendCSS); s.opt.rewriter != nil {
				s.opt.rewriter.rewriteStyle(start, end, css, refs)
			}
		}
	case s.anchor != 0 && len(s.anchorText) <= maxText:
		s.anchorText = s.anchorText.add(decodeText(raw, refs), maxText)
	}
}

// startAnchor adds the link of an a element. Its text runs to the next </a> or <a>.
func (s *Scanner) startAnchor(attr string) {
	s.endAnchor()
	if s.addHyperlink("a", attr) && s.opt.Text {
		s.anchor = len(s.doc.Links)
	}
}

func (s *Scanner) endAnchor() {
	if s.anchor != 0 {
		s.doc.Links[s.anchor-1].Text = s.keep(s.anchorText)
		s.anchor, s.anchorText = 0, s.anchorText[:0]
	}
}

// tagInAnchor adds an image's alt to the text of its link, and keeps the words
// of separate lines apart.
func (s *Scanner) tagInAnchor() {
	switch s.tag.atom {
	case atom.Img:
		s.anchorText = s.anchorText.gap().add(s.value("alt"), maxText).gap()
	case atom.Br, atom.Div, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Li, atom.P, atom.Td:
		s.anchorText = s.anchorText.gap()
	}
}

// describe gives the current tag's alt to its links, which start at first.
func (s *Scanner) describe(first int) {
	if !s.opt.Text {
		return
	}
	alt := s.keep(words(nil).add(s.value("alt"), maxText))
	for i := first; i < len(s.doc.Links); i++ {
		s.doc.Links[i].Text = alt
	}
}

// keep returns w as a Link.Text.
func (s *Scanner) keep(w words) []byte {
	start := len(s.decoded)
	s.decoded = append(s.decoded, bytes.TrimSuffix(w.cut(maxText), []byte(" "))...)
	return slices.Clip(s.decoded[start:])
}

// words is text with its whitespace collapsed and no control characters.
type words []byte

// add appends text, and stops as soon as w is longer than limit.
func (w words) add(text []byte, limit int) words {
	for len(text) > 0 && len(w) <= limit {
		if c := text[0]; c > ' ' && c < unicode.MaxASCII {
			w, text = append(w, c), text[1:]
			continue
		}
		r, n := utf8.DecodeRune(text)
		if is(text[0], space) {
			w = w.gap()
		} else if !unicode.IsControl(r) {
			w = append(w, text[:n]...)
		}
		text = text[n:]
	}
	return w
}

// gap ends the last word.
func (w words) gap() words {
	if len(w) == 0 || w[len(w)-1] == ' ' {
		return w
	}
	return append(w, ' ')
}

// cut keeps the whole characters among the first n bytes.
func (w words) cut(n int) words {
	if len(w) <= n {
		return w
	}
	for !utf8.RuneStart(w[n]) {
		n--
	}
	return w[:n]
}

func (w words) String() string { return strings.TrimSuffix(string(w), " ") }

// keywords returns a value such as rel in ASCII lower case, with whitespace collapsed.
func keywords(value []byte) string {
	w := make(words, 0, 64).add(value, math.MaxInt)
	for i, c := range w {
		w[i] = lower(c)
	}
	return w.String()
}
