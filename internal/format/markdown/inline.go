package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// erased stands where a mark was taken back, until the end. No text holds it.
const erased = "\x00"

// A mark is the syntax around a link or emphasis.
type mark struct {
	start, end int32 // of a link's destination, in targets
	emphasis   emphasis
}

func (m mark) isLink() bool { return m.emphasis == 0 }

type emphasis uint8

const (
	italic emphasis = iota + 1
	bold
	struck
)

func (e emphasis) syntax() string { return [...]string{italic: "*", bold: "**", struck: "~~"}[e] }

// inline is the state of the marks within a line. There is at most one link and
// one emphasis at a time, and code is always innermost.
type inline struct {
	targets []byte
	wanted  []mark // by the elements that are open
	open    []mark // in the output
	opener  int    // where the open emphasis starts, or -1 if it was not written
	inCode  bool
	code    []byte // the code span so far
}

// marked runs fill within m, unless a mark of its kind is wanted already.
func (w *writer) marked(m mark, fill func()) {
	n := len(w.wanted)
	if !slices.ContainsFunc(w.wanted, func(other mark) bool { return other.isLink() == m.isLink() }) {
		w.wanted = append(w.wanted, m)
	}
	fill()
	w.wanted = w.wanted[:n]
}

func (w *writer) text(s string) {
	for s != "" {
		word, rest := dom.CutWord(s)
		switch s = rest; {
		case word != "":
			if w.word(word); s != "" && !w.inCode && !w.full() {
				s = w.plainWords(s)
			}
		case w.inCode:
			w.part(codeSpace)
		default:
			w.part(space)
		}
	}
}

// plainWords writes the words after a word for as long as they need nothing, and returns the rest of s.
func (w *writer) plainWords(s string) string {
	start, end := len(w.out), 0
	for i := 0; i+1 < len(s) && (s[i] == ' ' || s[i] == '\n') && isPlain[s[i+1]]; end = i {
		for i++; i < len(s) && isPlain[s[i]]; {
			i++
		}
		if i < len(s) && s[i] > ' ' {
			break
		}
	}
	if end == 0 {
		return s
	}
	w.out = append(w.out, s[:end]...)
	for rest := w.out[start:]; ; {
		i := bytes.IndexByte(rest, '\n')
		if i < 0 {
			return s[end:]
		}
		rest[i], rest = ' ', rest[i:]
	}
}

// raw writes a formula or a tick. It is not escaped, so what would be HTML, a link or a code
// span to a reader that knows no formulas is changed in ways that mean nothing to TeX.
func (w *writer) raw(s string) {
	if w.inCode {
		w.text(s)
		return
	}
	w.prepare(rune(s[0]))
	inLink := slices.ContainsFunc(w.open, mark.isLink)
	for i := range len(s) {
		switch c, next := s[i], s[min(i+1, len(s)-1)]; {
		case c == '`':
			w.out = append(w.out, '\'')
		case c == '[' && inLink && s[0] == '$':
			w.out = append(w.out, `\lbrack `...)
		case c == ']' && inLink && s[0] == '$':
			w.out = append(w.out, `\rbrack `...)
		case c == '|' && w.inCell:
			w.out = append(w.out, `\|`...)
		case c == '<' && next != ' ', c == ']' && next == '(':
			w.out = append(w.out, c, ' ')
		default:
			w.out = append(w.out, c)
		}
	}
}

func (w *writer) word(s string) {
	switch {
	case w.full():
	case !w.inCode:
		first, _ := utf8.DecodeRuneInString(s)
		w.prepare(first)
		w.escape(s)
	case len(w.code) == 0 || w.gap > codeSpace || !slices.Equal(w.open, w.wanted):
		w.prepare('`')
		w.code = append(w.code, s...)
	default:
		if w.gap == codeSpace {
			w.code, w.gap = append(w.code, ' '), noGap
		}
		w.code = append(w.code, s...)
	}
}

// prepare writes the marks and the gap that go before the character next.
func (w *writer) prepare(next rune) {
	if len(w.open)+len(w.wanted)+len(w.code) == 0 {
		w.writeGap()
		return
	}
	kept := 0
	for w.gap <= space && kept < min(len(w.open), len(w.wanted)) && w.open[kept] == w.wanted[kept] {
		kept++
	}
	w.closeTo(kept, w.gap == noGap && kept < len(w.open) && isWordy(next) && !slices.ContainsFunc(w.wanted[kept:], mark.isLink))
	w.writeGap()
	for i, m := range w.wanted[kept:] {
		w.open = append(w.open, m)
		last, _ := utf8.DecodeLastRune(w.out)
		switch inward := isWordy(next) && kept+i+1 == len(w.wanted); {
		case m.isLink() && last == '!':
			w.out = append(w.out[:len(w.out)-1], `\![`...)
		case m.isLink():
			w.out = append(w.out, '[')
		case last == '*' || last == '~' || !inward && (isWordy(last) || last == '!'): // it would be misread
			w.opener = -1
		default:
			w.opener, w.out = len(w.out), append(w.out, m.emphasis.syntax()...)
		}
	}
}

func (w *writer) closeAll() { w.closeTo(0, false) }

// closeTo closes all but n of the open marks. wordy says that a letter follows.
func (w *writer) closeTo(n int, wordy bool) {
	w.closeCode()
	for i := len(w.open) - 1; i >= n; i-- {
		m := w.open[i]
		switch last, _ := utf8.DecodeLastRune(w.out); {
		case m.isLink():
			w.out = append(w.out, "]("...)
			w.cellSafe(w.targets[m.start:m.end])
			w.out = append(w.out, ')')
		case w.opener < 0:
		case last == '~', wordy && i == n && !isWordy(last): // **Note:**this would show its asterisks
			w.erase(m)
		default:
			w.out = append(w.out, m.emphasis.syntax()...)
		}
	}
	w.open = w.open[:n]
}

// erase takes back the opening of the emphasis m.
func (w *writer) erase(m mark) {
	before, rest := w.out[:w.opener], w.out[w.opener:]
	copy(rest, strings.Repeat(erased, len(m.emphasis.syntax())))
	if bytes.HasSuffix(before, []byte("`")) && rest[len(m.emphasis.syntax())] == '`' {
		rest[0] = ' ' // two code spans cannot touch
	}
}

func (w *writer) closeCode() {
	if len(w.code) > 0 {
		w.writeCode()
	}
}

func (w *writer) writeCode() {
	if slices.ContainsFunc(w.open, mark.isLink) && bytes.Contains(w.code, []byte("]:")) {
		w.escape(string(w.code)) // or the link would be read as the definition of one
		w.code = w.code[:0]
		return
	}
	fence, padding := "`", ""
	if bytes.IndexByte(w.code, '`') >= 0 {
		if fence = fenceFor(string(w.code), 1); w.code[0] == '`' || w.code[len(w.code)-1] == '`' {
			padding = " "
		}
	}
	if bytes.HasSuffix(w.out, []byte("`")) { // a mark between two spans was not written
		w.out = append(w.out, ' ')
	}
	w.out = append(append(w.out, fence...), padding...)
	w.cellSafe(w.code)
	w.out, w.code = append(append(w.out, padding...), fence...), w.code[:0]
}

// cellSafe writes what needs no escaping but in a table.
func (w *writer) cellSafe(text []byte) {
	if w.inCell && bytes.IndexByte(text, '|') >= 0 {
		text = bytes.ReplaceAll(text, []byte("|"), []byte(`\|`))
	}
	w.out = append(w.out, text...)
}

// fenceFor returns more backticks than code has in a row, and no fewer than least.
func fenceFor(code string, least int) string {
	for i := strings.IndexByte(code, '`'); i >= 0; i = strings.IndexByte(code, '`') {
		rest := strings.TrimLeft(code[i:], "`")
		least, code = max(least, len(code)-i-len(rest)+1), rest
	}
	return strings.Repeat("`", least)
}

// isWordy reports whether CommonMark takes r for neither space nor punctuation.
func isWordy(r rune) bool {
	if ' ' <= r && r <= '~' {
		return isAlphanumeric(byte(r))
	}
	return !unicode.IsSpace(r) && !unicode.IsPunct(r) && !unicode.IsSymbol(r)
}
