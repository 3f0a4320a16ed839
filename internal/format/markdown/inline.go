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
type mark struct{ open, close string }

func (m mark) isLink() bool { return m.open == "[" }

// inline is the state of the marks within a line. There is at most one link and
// one emphasis at a time, and code is always innermost.
type inline struct {
	wanted []mark // by the elements that are open
	open   []mark // in the output
	opener int    // where the open emphasis starts, or -1 if it was not written
	inCode bool
	code   []byte // the code span so far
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
	dom.Words(s, w.word, func() {
		if w.inCode {
			w.part(codeSpace)
		} else {
			w.part(space)
		}
	})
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
	kept := 0
	for w.gap <= space && kept < min(len(w.open), len(w.wanted)) && w.open[kept] == w.wanted[kept] {
		kept++
	}
	w.closeTo(kept, w.gap == noGap && isWordy(next) && !slices.ContainsFunc(w.wanted[kept:], mark.isLink))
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
			w.opener, w.out = len(w.out), append(w.out, m.open...)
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
			w.out = append(w.out, w.cellSafe(m.close)...)
		case w.opener < 0:
		case last == '~', wordy && i == n && !isWordy(last): // **Note:**this would show its asterisks
			w.erase(m)
		default:
			w.out = append(w.out, m.close...)
		}
	}
	w.open = w.open[:n]
}

// erase takes back the opening of the emphasis m.
func (w *writer) erase(m mark) {
	before, rest := w.out[:w.opener], w.out[w.opener:]
	copy(rest, strings.Repeat(erased, len(m.open)))
	if bytes.HasSuffix(before, []byte("`")) && rest[len(m.open)] == '`' {
		rest[0] = ' ' // two code spans cannot touch
	}
}

func (w *writer) closeCode() {
	if len(w.code) == 0 {
		return
	}
	if bytes.Contains(w.code, []byte("]:")) && slices.ContainsFunc(w.open, mark.isLink) {
		w.escape(string(w.code)) // or the link would be read as the definition of one
		w.code = w.code[:0]
		return
	}
	code := w.cellSafe(string(w.code))
	if code[0] == '`' || code[len(code)-1] == '`' {
		code = " " + code + " "
	}
	fence := fenceFor(code, 1)
	if bytes.HasSuffix(w.out, []byte("`")) { // a mark between two spans was not written
		w.out = append(w.out, ' ')
	}
	w.out, w.code = append(w.out, fence+code+fence...), w.code[:0]
}

func (w *writer) cellSafe(s string) string {
	if w.inCell {
		return strings.ReplaceAll(s, "|", `\|`)
	}
	return s
}

// fenceFor returns more backticks than code has in a row, and no fewer than least.
func fenceFor(code string, least int) string {
	run := 0
	for i := range len(code) {
		if run++; code[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// isWordy reports whether CommonMark takes r for neither space nor punctuation.
func isWordy(r rune) bool { return !unicode.IsSpace(r) && !unicode.IsPunct(r) && !unicode.IsSymbol(r) }
