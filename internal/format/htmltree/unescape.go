package htmltree

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/eight"
)

// decoded returns a part of the page with its character references decoded. The parts
// are asked for in order, so one search for & serves many of them.
func (b *builder) decoded(start, end int, inAttribute bool) string {
	if end <= b.nextRef {
		return b.src[start:end]
	}
	return b.decode(start, end, inAttribute)
}

func (b *builder) decode(start, end int, inAttribute bool) string {
	if b.nextRef = eight.Index(b.src, start, '&'); end <= b.nextRef {
		return b.src[start:end]
	}
	return unescape(b.src[start:end], inAttribute)
}

func unescape(s string, inAttribute bool) string {
	var out strings.Builder
	copied := 0
	for i := eight.Index(s, 0, '&'); i < len(s); i = eight.Index(s, i, '&') {
		text, size := reference(s[i:], inAttribute)
		if size == 0 {
			i++
			continue
		}
		if size == len(s) {
			return text
		}
		if copied == 0 {
			out.Grow(len(s))
		}
		out.WriteString(s[copied:i])
		out.WriteString(text)
		i += size
		copied = i
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

// reference decodes the character reference that s starts with. Its size is 0 if there is none.
func reference(s string, inAttribute bool) (text string, size int) {
	numeric := strings.HasPrefix(s, "&#")
	if size = 1; numeric {
		size++
	}
	size = skip(s, size, letter|digit)
	closed := size < len(s) && s[size] == ';'
	if closed {
		size++
	}
	switch s[:size] {
	case "&amp;", "&#038;":
		return "&", size
	case "&lt;":
		return "<", size
	case "&gt;":
		return ">", size
	case "&quot;", "&#34;":
		return `"`, size
	case "&#39;", "&#039;", "&#x27;":
		return "'", size
	case "&nbsp;", "&#160;":
		return "\u00a0", size
	}
	strict := inAttribute && !numeric // only a whole name counts, and not as the key of a query
	if strict && !closed && strings.HasPrefix(s[size:], "=") {
		return "", 0
	}
	text = html.UnescapeString(s[:size])
	if runes := utf8.RuneCountInString(text); text == s[:size] || strict && runes > 1 && (runes > 2 || !closed) {
		return "", 0
	}
	return text, size
}
