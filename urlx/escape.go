package urlx

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// A class is a set of roles that a byte has in a URL.
type class uint8

const (
	escPath       class = 1 << iota // escaped in a path
	escQuery                        // escaped in the query of an http(s) URL
	escFragment                     // escaped in a fragment
	escOpaque                       // escaped in a path such as mailto's
	escOtherQuery                   // escaped in the query that follows such a path
	endsSegment                     // ends a host or a segment of an http(s) URL
	ignored                         // removed wherever it stands
	inScheme                        // may follow the first letter of a scheme
)

// classes gives each byte's roles. It is never written again.
var classes = func() (t [256]class) {
	for c := range t {
		if c < ' ' || c > '~' {
			t[c] = escPath | escQuery | escFragment | escOpaque | escOtherQuery
		} else if isLetter(byte(c)) || isDigit(byte(c)) {
			t[c] = inScheme
		}
	}
	for role, members := range map[class]string{
		escPath:       " \"#<>?`{}",
		escQuery:      ` "#<>'`,
		escFragment:   " \"<>`",
		escOtherQuery: ` "#<>`,
		endsSegment:   `/\?#`,
		ignored:       "\t\n\r",
		inScheme:      "+-.",
	} {
		for _, c := range members {
			t[c] |= role
		}
	}
	return t
}()

func isLetter(c byte) bool { return c|0x20-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }

// span returns how many bytes s has before the first with one of the roles.
func span(s string, roles class) int {
	for i := range len(s) {
		if classes[s[i]]&roles != 0 {
			return i
		}
	}
	return len(s)
}

func appendPercent(dst []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '%', hex[c>>4], hex[c&15])
}

// appendEscaped appends s with the bytes of set escaped. A byte that is not
// part of valid UTF-8 counts as U+FFFD.
func appendEscaped(dst []byte, s string, set class) []byte {
	for {
		n := span(s, set)
		dst, s = append(dst, s[:n]...), s[n:]
		if s == "" {
			return dst
		}
		r, size := utf8.DecodeRuneInString(s)
		var buf [utf8.UTFMax]byte
		for _, c := range utf8.AppendRune(buf[:0], r) {
			dst = appendPercent(dst, c)
		}
		s = s[size:]
	}
}

// escapeAt returns the byte that an escape at s[i] stands for.
func escapeAt(s string, i int) (c byte, ok bool) {
	if s[i] != '%' || i+2 >= len(s) {
		return 0, false
	}
	for _, h := range []byte{s[i+1], s[i+2]} {
		switch {
		case isDigit(h):
			c = c<<4 | (h - '0')
		case h|0x20-'a' < 6:
			c = c<<4 | (h | 0x20 - 'a' + 10)
		default:
			return 0, false
		}
	}
	return c, true
}

// Unescape decodes the percent escapes of s. Unlike net/url it lets a stray % stand.
func Unescape(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if c, ok := escapeAt(s, i); ok {
			out = append(out, c)
			i += 2
		} else {
			out = append(out, s[i])
		}
	}
	return string(out)
}

// A query holds no # of its own, so each match is the work of the encoder.
var characterReference = regexp.MustCompile(`&#(\d+);`)

// appendQueryIn appends an http(s) query in the charset enc.
func appendQueryIn(dst []byte, query string, enc encoding.Encoding) []byte {
	if enc == nil || span(query, escOpaque) == len(query) {
		return appendEscaped(dst, query, escQuery)
	}
	// The ?? shows up charsets that do not extend ASCII: UTF-16 pages use UTF-8.
	// Going through runes turns invalid bytes into U+FFFD.
	encoded, err := encoding.HTMLEscapeUnsupported(enc.NewEncoder()).String(string([]rune("??" + query)))
	encoded, extendsASCII := strings.CutPrefix(encoded, "??")
	if err != nil || !extendsASCII {
		return appendEscaped(dst, query, escQuery)
	}
	for _, c := range []byte(characterReference.ReplaceAllString(encoded, "%26%23${1}%3B")) {
		if classes[c]&escQuery != 0 {
			dst = appendPercent(dst, c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
