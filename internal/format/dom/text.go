package dom

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Line returns the text in n on one line, with single spaces.
func Line(n *html.Node) string { return strings.Join(strings.Fields(Text(n)), " ") }

// Text returns the text in n as a browser lays it out: a line for each block, a
// tab between the cells of a row, and white space as written only within pre.
func Text(n *html.Node) string {
	var t text
	t.children(n)
	return string(t.out)
}

// Verbatim returns the text in n with its white space as written, but for the
// empty lines around it.
func Verbatim(n *html.Node) string {
	t := text{verbatim: true}
	t.children(n)
	return strings.TrimRight(strings.TrimLeft(string(t.out), "\n"), " \t\n")
}

type text struct {
	out      []byte
	gap      byte // what parts the next word from the last, if anything
	indent   int  // empty cells at the start of the row, whose tabs are due
	verbatim bool
	inCell   bool
}

// gaps are in order of strength.
const gaps = " \t\n"

func (t *text) part(gap byte) {
	if strings.IndexByte(gaps, gap) > strings.IndexByte(gaps, t.gap) {
		t.gap = gap
	}
}

func (t *text) write(s string) {
	if t.gap != 0 && len(t.out) > 0 && !bytes.HasSuffix(t.out, []byte{'\n'}) {
		t.out = append(t.out, t.gap)
	}
	for ; t.indent > 0; t.indent-- {
		t.out = append(t.out, '\t')
	}
	t.out, t.gap = append(t.out, s...), 0
}

func (t *text) children(n *html.Node) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		t.node(c)
	}
}

func (t *text) node(n *html.Node) {
	switch {
	case n.Type == html.TextNode && t.verbatim:
		t.write(n.Data)
	case n.Type == html.TextNode:
		Words(n.Data, t.write, func() { t.part(' ') })
	case IsSource(n):
	case n.DataAtom == atom.Br && t.verbatim:
		t.write("\n")
	case n.DataAtom == atom.Pre && !t.verbatim:
		if code := Verbatim(n); code != "" {
			t.part('\n')
			t.write(code)
			t.part('\n')
		}
	case n.DataAtom == atom.Td || n.DataAtom == atom.Th:
		t.cell(n)
	case IsBlock(n) || n.DataAtom == atom.Br:
		gap := byte('\n')
		if t.inCell && (n.DataAtom == atom.P || n.DataAtom == atom.Div) && isAlone(n) {
			gap = ' '
		}
		t.part(gap)
		t.children(n)
		if t.part(gap); n.DataAtom == atom.Tr {
			t.indent = 0
		}
	default:
		t.children(n)
	}
}

func (t *text) cell(n *html.Node) {
	if t.gap == '\t' {
		t.write("") // the cell before was empty
	}
	outer, size, first := t.inCell, len(t.out), t.gap == '\n'
	t.inCell = true
	t.part('\t')
	t.children(n)
	if t.inCell = outer; first && len(t.out) == size {
		t.indent++
	}
}

// isAlone reports whether n has no sibling but white space.
func isAlone(n *html.Node) bool {
	before, after := n.PrevSibling, n.NextSibling
	return (before == nil || IsBlank(before) && before.PrevSibling == nil) &&
		(after == nil || IsBlank(after) && after.NextSibling == nil)
}

// IsBlank reports whether n is text that is all white space.
func IsBlank(n *html.Node) bool { return n.Type == html.TextNode && strings.TrimSpace(n.Data) == "" }

// Words calls word for each word of s, and space for the white space between
// and around them. No-break spaces and control characters count as that.
func Words(s string, word func(string), space func()) {
	start := 0
	for i, r := range s {
		if r > ' ' && r != '\u00a0' {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 && start < i {
			word(s[start:i])
		}
		start = -1
		space()
	}
	if start >= 0 && start < len(s) {
		word(s[start:])
	}
}
