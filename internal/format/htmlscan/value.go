package htmlscan

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"github.com/pipecrawl/pipecrawl/internal/eight"
)

// decodeAttr returns an attribute's value as the DOM has it. That is raw itself
// or, when only "&amp;" and numbers need decoding, something appended to buf.
func decodeAttr(raw, buf []byte) (value, grown []byte) {
	if eight.Plain(raw, '&', '&') {
		return raw, buf
	}
	raw = validUTF8(raw)
	if bytes.IndexByte(raw, '\r') >= 0 {
		return tokenizeAttr(raw), buf
	}
	start, copied := len(buf), 0
	for i := index(raw, 0, '&'); i < len(raw); i = index(raw, i+1, '&') {
		if hasPrefix(raw[i:], "&amp;") {
			buf = append(buf, raw[copied:i+1]...)
			copied = i + len("&amp;")
		} else if hasPrefix(raw[i:], "&#") {
			end := index(raw, i+1, '&')
			buf = append(append(buf, raw[copied:i]...), html.UnescapeString(string(raw[i:end]))...)
			copied = end
		} else if !hasPrefix(raw[while(raw, i+1, letter|digit):], "=") { // "&name=" is never a reference
			return tokenizeAttr(raw), buf[:start]
		}
	}
	if copied == 0 {
		return raw, buf
	}
	buf = append(buf, raw[copied:]...)
	return slices.Clip(buf[start:]), buf
}

// tokenizeAttr decodes a value by the rules for attributes, which differ from
// those of html.UnescapeString and which only the Tokenizer offers.
func tokenizeAttr(raw []byte) []byte {
	quoted := bytes.ReplaceAll(raw, []byte(`"`), []byte("&quot;"))
	z := html.NewTokenizer(bytes.NewReader(slices.Concat([]byte(`<a a="`), quoted, []byte(`">`))))
	z.Next()
	_, value, _ := z.TagAttr()
	return value
}

// decodeText decodes a run of text, with or without character references.
func decodeText(raw []byte, refs bool) []byte {
	raw = validUTF8(raw)
	if refs && bytes.IndexByte(raw, '&') >= 0 {
		return []byte(html.UnescapeString(string(raw)))
	}
	return raw
}

// validUTF8 replaces NUL and invalid bytes with U+FFFD, in a copy.
func validUTF8(b []byte) []byte {
	if !utf8.Valid(b) {
		b, _ = unicode.UTF8.NewDecoder().Bytes(b) // it replaces what it cannot decode
	}
	if bytes.IndexByte(b, 0) >= 0 {
		b = bytes.ReplaceAll(b, []byte{0}, []byte("\uFFFD"))
	}
	return b
}
