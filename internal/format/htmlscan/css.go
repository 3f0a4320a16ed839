package htmlscan

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"
)

// CSS returns what a style sheet loads: each url(), @import and image-set()
// string, with Tag "style". An empty URL or a lone fragment loads nothing, nor
// does the prelude of any other at-rule, such as @namespace or @supports.
func CSS(text []byte) []Link { return appendCSS(nil, text) }

func appendCSS(links []Link, b []byte) []Link {
	var (
		importing bool // the next string or url() is the target of an @import
		prelude   bool // between an at-keyword and its ';' or block
		depth     int  // open parentheses
		imageSet  int  // the depth inside an open image-set(), or 0
	)
	add := func(start, end int) {
		if importing || !prelude {
			if href := unescapeCSS(b[start:end:end]); len(href) > 0 && href[0] != '#' {
				links = append(links, Link{Href: href, Tag: "style", Offset: start})
			}
		}
		importing = false
	}
	quoted := false // the next string is the argument of a url()
	for i := 0; i < len(b); {
		start, c := i, b[i]
		i++
		switch {
		case c == '/' && hasPrefix(b[i:], "*"):
			i = indexString(b, i+1, "*/") + len("*/")
		case c == '"' || c == '\'':
			end, ok := cssStringEnd(b, i, c)
			if ok && (quoted || importing || imageSet > 0 && imageSet == depth) {
				add(i, end)
			}
			i, quoted = end+1, false
		case c == '@':
			i = cssNameEnd(b, i)
			importing, prelude = equalFold(unescapeCSS(b[start+1:i]), "import"), true
		case c == ';' || c == '{' || c == '}':
			importing, prelude, depth, imageSet = false, false, 0, 0
		case c == '(':
			depth++
		case c == ')':
			if depth == imageSet {
				imageSet = 0
			}
			depth = max(depth-1, 0)
		case c == '\\' || inCSSName(c):
			if i = max(cssNameEnd(b, start), i); !hasPrefix(b[i:], "(") {
				break
			}
			switch name := unescapeCSS(b[start:i]); {
			case equalFold(name, "image-set"), equalFold(name, "-webkit-image-set"):
				imageSet = depth + 1
			case equalFold(name, "url"):
				arg := while(b, i+1, space)
				if quoted = hasPrefix(b[arg:], `"`) || hasPrefix(b[arg:], "'"); !quoted {
					end, next, ok := cssURLEnd(b, arg)
					if i = next; ok {
						add(arg, end)
					}
				}
			}
		}
	}
	return links
}

func inCSSName(c byte) bool {
	return is(c, letter|digit) || c == '-' || c == '_' || c >= utf8.RuneSelf
}

func isNewline(c byte) bool { return c == '\n' || c == '\r' || c == '\f' }

func cssNameEnd(b []byte, i int) int {
	for i < len(b) {
		if b[i] == '\\' {
			_, i = cssEscape(b, i)
		} else if inCSSName(b[i]) {
			i++
		} else {
			break
		}
	}
	return i
}

// cssStringEnd finds the closing quote. A line break before it spoils the string.
func cssStringEnd(b []byte, i int, quote byte) (end int, ok bool) {
	for i < len(b) && b[i] != quote {
		if b[i] == '\\' {
			_, i = cssEscape(b, i)
		} else if isNewline(b[i]) {
			return i, false
		} else {
			i++
		}
	}
	return i, true
}

// cssURLEnd finds the end of the unquoted URL at i, and the offset after its
// ')'. A quote, a '(' or an inner space spoils the URL.
func cssURLEnd(b []byte, i int) (end, next int, ok bool) {
	end, ok = i, true
	for i < len(b) && b[i] != ')' {
		c := b[i]
		if is(c, space) {
			i++
			continue
		}
		ok = ok && i == end && c != '"' && c != '\'' && c != '('
		if c == '\\' {
			_, i = cssEscape(b, i)
		} else {
			i++
		}
		end = i
	}
	return end, i + 1, ok
}

// cssEscape reads the escape whose backslash is at i, and returns the offset
// after it. An escaped line break stands for no character, which is -1.
func cssEscape(b []byte, i int) (r rune, end int) {
	i++
	digits := b[i:min(i+6, len(b))]
	end = i + len(digits) - len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF"))
	switch {
	case end > i:
		code, _ := strconv.ParseUint(string(b[i:end]), 16, 32) // six hex digits always fit
		if r = rune(code); r == 0 {
			r = utf8.RuneError
		}
	case i == len(b) || isNewline(b[i]):
		r = -1
	default:
		r, n := utf8.DecodeRune(b[i:])
		return r, i + n
	}
	if hasPrefix(b[end:], "\r\n") {
		return r, end + 2
	}
	if end < len(b) && is(b[end], space) {
		end++
	}
	return r, end
}

func unescapeCSS(b []byte) []byte {
	b = validUTF8(b)
	i := index(b, 0, '\\')
	if i == len(b) {
		return b
	}
	out := slices.Clone(b[:i])
	for i < len(b) {
		r, end := cssEscape(b, i)
		if r >= 0 {
			out = utf8.AppendRune(out, r)
		}
		i = index(b, end, '\\')
		out = append(out, b[end:i]...)
	}
	return out
}
