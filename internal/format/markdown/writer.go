package markdown

import (
	"bytes"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A gap is what parts the next word from the last. Of two, the greater holds.
type gap int

const (
	noGap     gap = iota
	codeSpace     // a space within a code span
	space
	lineBreak // within a paragraph
	newLine   // between the items of a list
	blankLine
)

// A writer puts off every gap, bullet and mark until a word comes. So an empty
// element leaves nothing behind, and no mark has a space on its inner side.
type writer struct {
	out   []byte
	spent int // work that out does not show, in bytes

	gap     gap
	indent  []byte // what starts a line in the present list items and quotes
	lead    []byte // what starts the next line: indent, with any bullets that are due
	settled int    // how much of indent the last line had too
	start   int    // where the text of this line starts
	blanks  int    // blank lines so far

	// flat, if set, stands for every break, where all has to be on one line.
	flat   string
	inCell bool

	inline
}

func (w *writer) full() bool { return len(w.out)+w.spent > dom.MaxOutput }

func (w *writer) part(g gap) { w.gap = max(w.gap, g) }

// nest runs fill with its first line led by marker, and the others by indent.
func (w *writer) nest(marker, indent string, fill func()) {
	n := len(w.indent)
	w.indent, w.lead = append(w.indent, indent...), append(w.lead, marker...)
	fill()
	w.indent, w.lead, w.settled = w.indent[:n], w.lead[:n], min(w.settled, n)
}

// due reports whether nothing has been written since the last nest began.
func (w *writer) due() bool { return w.settled < len(w.indent) }

// writeGap writes the gap, which must be outside any mark if it is a break.
func (w *writer) writeGap() {
	g := w.gap
	switch w.gap = noGap; {
	case w.flat != "" && len(w.out) == w.start, g == noGap:
	case g <= space:
		w.out = append(w.out, ' ')
	case w.flat != "":
		w.out = append(w.out, w.flat...)
	default:
		w.startLine(g)
	}
}

func (w *writer) startLine(g gap) {
	if len(w.out) > 0 {
		if g == lineBreak {
			w.out = append(w.out, "  "...)
		}
		if g == blankLine {
			w.out = append(append(w.out, '\n'), bytes.TrimRight(w.indent[:w.settled], " ")...)
			w.blanks++
		}
		w.out = append(w.out, '\n')
	}
	w.out = append(w.out, w.lead...)
	w.lead = append(w.lead[:0], w.indent...)
	w.settled, w.start = len(w.indent), len(w.out)
}

// line writes syntax at the start of a line, after a gap of at least g.
func (w *writer) line(g gap, syntax string) {
	w.closeAll()
	w.part(g)
	w.writeGap()
	w.out = append(w.out, syntax...)
}

// flatly runs fill on the present line, with its breaks written as flat.
func (w *writer) flatly(flat string, fill func()) {
	w.flat, w.start = flat, len(w.out)
	fill()
	w.closeAll()
	w.flat, w.gap = "", noGap
}
