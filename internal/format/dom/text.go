package dom

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/eight"
)

// Line returns the text in n on one line, with single spaces.
func Line(n *html.Node) string { return strings.Join(strings.Fields(Text(n)), " ") }

// Text returns the text in n as a browser lays it out: a line for each block, a
// tab between the cells of a row, and white space as written only within pre.
func Text(n *html.Node) string {
	return string(AppendText(nil, n))
}

// AppendText is like Text, with an empty buffer to use.
func AppendText(buffer []byte, n *html.Node) []byte {
	t := text{out: buffer}
	t.children(n)
	return t.out
}

// Verbatim returns the text in n with its white space as written, but for the
// empty lines around it.
func Verbatim(n *html.Node) string {
	var whole string
	if only := n.FirstChild; only != nil && only == n.LastChild && only.Type == html.TextNode {
		whole = only.Data
	} else {
		t := text{verbatim: true}
		t.children(n)
		whole = string(t.out)
	}
	return strings.TrimRight(strings.TrimLeft(whole, "\n"), " \t\n")
}

type text struct {
	out      []byte
	gap      byte // what parts the next word from the last, if anything
	indent   int  // empty cells at the start of the row, whose tabs are due
	verbatim bool
	inCell   bool
}

// part asks for a gap. A line break outranks a tab, which outranks a space.
func (t *text) part(gap byte) {
	if t.gap == 0 || t.gap == ' ' || gap == '\n' {
		t.gap = gap
	}
}

func (t *text) words(s string) {
	for s != "" {
		end := 0
		if len(s) > 16 && s[0] > ' ' {
			end = eight.Words(s)
		}
		word, rest := s[:end], s[end:]
		if end == 0 {
			word, rest = CutWord(s)
		}
		if s = rest; word != "" {
			t.write(word)
		} else {
			t.part(' ')
		}
	}
}

func (t *text) write(s string) {
	if t.gap != 0 && len(t.out) > 0 && t.out[len(t.out)-1] != '\n' {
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
	case n.DataAtom == atom.Span, n.DataAtom == atom.A, n.DataAtom == atom.Code: // most elements
		t.children(n)
	case n.DataAtom == atom.Td || n.DataAtom == atom.Th:
		t.cell(n)
	case n.Type == html.TextNode && t.verbatim:
		t.write(n.Data)
	case n.Type == html.TextNode:
		t.words(n.Data)
	case n.Type == html.RawNode:
		t.write(n.Data)
	case IsSource(n):
	case n.DataAtom == atom.Br && t.verbatim:
		t.write("\n")
	case n.DataAtom == atom.Pre && !t.verbatim:
		if code := Verbatim(n); code != "" {
			t.part('\n')
			t.write(code)
			t.part('\n')
		}
	case IsBlock(n) || n.DataAtom == atom.Br:
		gap := byte('\n')
		if t.inCell && (n.DataAtom == atom.P || n.DataAtom == atom.Div) && IsAlone(n) {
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
	if t.part('\t'); n.Type == html.TextNode { // in a lean tree
		t.words(n.Data)
	}
	t.children(n)
	if t.inCell = outer; first && len(t.out) == size {
		t.indent++
	}
}

// IsAlone reports whether n has no sibling but white space.
func IsAlone(n *html.Node) bool {
	before, after := n.PrevSibling, n.NextSibling
	return (before == nil || IsBlank(before) && before.PrevSibling == nil) &&
		(after == nil || IsBlank(after) && after.NextSibling == nil)
}

// IsBlank reports whether n is text that is all white space.
func IsBlank(n *html.Node) bool {
	return n.Type == html.TextNode && isSpace(n.Data)
}

func isSpace(s string) bool {
	for i := range len(s) {
		if c := s[i]; c > ' ' {
			return c >= utf8.RuneSelf && strings.TrimSpace(s[i:]) == ""
		}
	}
	return true
}

// Words calls word for each word of s, and space for the white space between and around them.
func Words(s string, word func(string), space func()) {
	for s != "" {
		var first string
		if first, s = CutWord(s); first != "" {
			word(first)
		} else {
			space()
		}
	}
}

// CutWord cuts off what s starts with: a word, or else white space, for which it returns no
// word. No-break spaces and control characters count as white space.
func CutWord(s string) (word, rest string) {
	i := 0
	for i < len(s) && s[i] > ' ' && !isNoBreakSpace(s, i) {
		i++
	}
	if i > 0 {
		return s[:i], s[i:]
	}
	for ; i < len(s); i++ {
		if s[i] > ' ' {
			if !isNoBreakSpace(s, i) {
				break
			}
			i++
		}
	}
	return "", s[i:]
}

func isNoBreakSpace(s string, i int) bool { return s[i] == 0xc2 && i+1 < len(s) && s[i+1] == 0xa0 }
