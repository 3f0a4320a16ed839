package markdown

import (
	"bytes"
	"slices"
	"strings"
)

// escape writes a word with a backslash before what would be read as syntax.
func (w *writer) escape(word string) {
	copied := 0
	for i := range len(word) {
		if maySignify[word[i]] {
			if w.out, copied = append(w.out, word[copied:i]...), i; w.isSyntax(word, i) {
				w.out = append(w.out, '\\')
			}
		}
	}
	w.out = append(w.out, word[copied:]...)
}

// maySignify has the bytes that isSyntax may say yes to. isPlain has those of words that
// are never syntax once a line has a space in it.
var maySignify, isPlain = func() (may, plain [256]bool) {
	for c := int('!'); c < len(plain); c++ {
		may[c] = strings.IndexByte("\\`*<~_[](|#>+-=:.);", byte(c)) >= 0
		plain[c] = strings.IndexByte("\\`*<~_[]|#;\xc2", byte(c)) < 0 // the last leads a no-break space
	}
	return may, plain
}()

// isSyntax looks a fixed way back and ahead, and says yes where that cannot tell.
func (w *writer) isSyntax(word string, i int) bool {
	switch word[i] { // the usual cases need no look at the line
	case '\\', '`', '*', '<', '~':
		return true
	case '>', '+', '-', '=', ':', '.', ')':
		if i > 0 && isLetter(word[i-1]) {
			return false
		}
	}
	const far = 40 // more than a list's number or a character reference takes
	line := w.out[max(w.start, len(w.out)-far):]
	opening := bytes.TrimLeft(line, "*~") // without an emphasis, which may yet be erased
	first := w.flat == "" && len(opening) == 0
	switch word[i] {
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

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || isLetter(c) }

// isPlainURL reports whether a URL is http(s), and can be a link's destination as it is.
func isPlainURL(url []byte) bool {
	return bytes.HasPrefix(url, []byte("http")) && !slices.ContainsFunc(url, func(c byte) bool { return oddInURL[c] })
}

var oddInURL = [256]bool{' ': true, ';': true, '\\': true, '`': true, '<': true, '(': true, ')': true, '@': true}

// appendDestination appends a URL as it is written between a link's parentheses.
func appendDestination(dst []byte, url string) []byte {
	// Parentheses need no escape in a pair, as in #flush().
	open, end := strings.IndexByte(url, '('), strings.IndexByte(url, ')')
	paired := open < end && strings.Count(url, "(") == 1 && strings.Count(url, ")") == 1
	references := strings.Contains(url, ";") // without one, & starts none
	copied := 0
	for i := range len(url) {
		switch c := url[i]; {
		case !oddInURL[c] && c != '&':
		case c == ' ':
			dst, copied = append(append(dst, url[copied:i]...), "%20"...), i+1
		case c == '&' && references:
			dst, copied = append(append(dst, url[copied:i]...), "&amp;"...), i+1
		case c == '\\', c == '`', c == '<', !paired && (c == '(' || c == ')'):
			dst, copied = append(append(dst, url[copied:i]...), '\\'), i
		}
	}
	return append(dst, url[copied:]...)
}
