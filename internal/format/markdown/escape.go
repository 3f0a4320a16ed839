package markdown

import (
	"bytes"
	"slices"
	"strings"
)

// escape writes a word with a backslash before what would be read as syntax.
func (w *writer) escape(word string) {
	for i := range len(word) {
		if !isAlphanumeric(word[i]) && w.isSyntax(word, i) {
			w.out = append(w.out, '\\')
		}
		w.out = append(w.out, word[i])
	}
}

// isSyntax looks a fixed way back and ahead, and says yes where that cannot tell.
func (w *writer) isSyntax(word string, i int) bool {
	const far = 40 // more than a list's number or a character reference takes
	line := w.out[max(w.start, len(w.out)-far):]
	opening := bytes.TrimLeft(line, "*~") // without an emphasis, which may yet be erased
	first := w.flat == "" && len(opening) == 0
	switch word[i] {
	case '\\', '`', '*', '<', '~':
		return true
	case '_': // but snake_case is no emphasis
		return i == 0 || i+1 == len(word) || !isAlphanumeric(word[i-1]) || !isAlphanumeric(word[i+1])
	case '[', ']':
		return first || slices.ContainsFunc(w.open, mark.isLink)
	case '(':
		return bytes.HasSuffix(bytes.TrimRight(line, "*~"), []byte("]"))
	case '|':
		return first || w.inCell
	case '#': // it may close a heading too
		return first || i == 0 && w.flat != "" && !w.inCell
	case '>', '+', '-', '=', ':':
		return first
	case '.', ')':
		return w.flat == "" && i+1 == len(word) && !first && len(bytes.Trim(opening, "0123456789*~")) == 0
	case ';':
		name := len(line)
		for name > 0 && (isAlphanumeric(line[name-1]) || strings.IndexByte("#*~", line[name-1]) >= 0) {
			name--
		}
		return name > 0 && line[name-1] == '&'
	}
	return false
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// destination returns a URL as it is written between a link's parentheses.
func destination(url string) string {
	var b strings.Builder
	// Parentheses need no escape in a pair, as in #flush().
	open, end := strings.IndexByte(url, '('), strings.IndexByte(url, ')')
	paired := open < end && strings.Count(url, "(") == 1 && strings.Count(url, ")") == 1
	references := strings.Contains(url, ";") // without one, & starts none
	for i := range len(url) {
		switch c := url[i]; {
		case c == ' ':
			b.WriteString("%20")
		case c == '&' && references:
			b.WriteString("&amp;")
		case c == '\\', c == '`', c == '<', !paired && (c == '(' || c == ')'):
			b.WriteByte('\\')
			fallthrough
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}
