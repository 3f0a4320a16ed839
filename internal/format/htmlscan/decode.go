package htmlscan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

const bom = "\uFEFF"

var xmlProlog = regexp.MustCompile(`^<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)`)

// Decode returns the body as UTF-8 without a BOM: the same bytes, not a copy,
// when it is UTF-8 or plain ASCII already. Invalid UTF-8 is left for Scan to
// replace.
//
// It also returns the encoding in which a browser sends the queries of the
// page's links, or nil for UTF-8. Its encoder writes a character that the
// encoding lacks as "&#N;".
func Decode(body []byte, contentType string) (text []byte, query encoding.Encoding) {
	enc, name := encodingOf(body, contentType)
	switch name {
	case "utf-8":
		return bytes.TrimPrefix(body, []byte(bom)), nil
	case "utf-16be", "utf-16le", "replacement":
	case "iso-2022-jp": // all of its bytes look like ASCII
		query = enc
	default:
		if query = enc; !slices.ContainsFunc(body, func(c byte) bool { return c >= utf8.RuneSelf }) {
			return body, query
		}
	}
	text, _ = enc.NewDecoder().Bytes(body) // it replaces what it cannot decode
	return bytes.TrimPrefix(text, []byte(bom)), query
}

func encodingOf(body []byte, contentType string) (encoding.Encoding, string) {
	// DetermineEncoding allocates a tokenizer unless a BOM or the header tells it.
	if len(body) > 0 && body[0] >= utf8.RuneSelf || strings.Contains(contentType, ";") {
		if enc, name, certain := charset.DetermineEncoding(body[:min(len(body), len(bom))], contentType); certain {
			return enc, name
		}
	}
	if mediaType, _, _ := strings.Cut(contentType, ";"); strings.HasSuffix(strings.ToLower(strings.TrimSpace(mediaType)), "xml") {
		if m := xmlProlog.FindSubmatch(body); m != nil {
			// A prolog that reads as ASCII is not UTF-16, whatever it says.
			if enc, name := charset.Lookup(string(m[1])); enc != nil && !strings.HasPrefix(name, "utf-16") {
				return enc, name
			}
		}
		return encoding.Nop, "utf-8"
	}
	if enc, name := declared(body[:min(len(body), 1024)]); enc != nil {
		return enc, name
	}
	if utf8.Valid(body) {
		return encoding.Nop, "utf-8"
	}
	if enc, name := declared(body); enc != nil {
		return enc, name
	}
	_, name, _ := charset.DetermineEncoding(body, "")
	return charset.Lookup(name)
}

// declared returns the first encoding that a meta element names, or nil. It
// shows DetermineEncoding one tag at a time, because that stops at 1024 bytes
// and allocates for every tag on its way.
func declared(b []byte) (encoding.Encoding, string) {
	t := tag{attrs: make([]attr, 0, 8)}
	for i := skim(b, 0); i+1 < len(b); i = skim(b, i) {
		switch start := i; {
		case hasPrefix(b[i:], "<!--"):
			i = commentEnd(b, i)
		case is(b[i+1], letter):
			i, _ = t.read(b, i+1)
			if t.atom == atom.Meta && (t.has("charset") || t.says("http-equiv", "content-type")) {
				if t.says("charset", "utf-8") || !t.has("charset") && t.says("content", "text/html; charset=utf-8") {
					return encoding.Nop, "utf-8" // as nearly every page says
				}
				// The bare charmap is the default, never a declaration.
				if enc, name, _ := charset.DetermineEncoding(b[start:i], ""); enc != charmap.Windows1252 {
					return enc, name
				}
			}
			i = rawTextEnd(b, i, t.atom)
		default:
			i++
		}
	}
	return nil, ""
}
