package htmlscan

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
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
	if contentType == "text/html" && namesOnlyUTF8(body) && utf8.Valid(body) {
		return encoding.Nop, "utf-8"
	}
	enc, name, certain := charset.DetermineEncoding(body, contentType)
	mediaType, _, _ := strings.Cut(contentType, ";")
	switch {
	case certain:
		return enc, name
	case strings.HasSuffix(strings.ToLower(strings.TrimSpace(mediaType)), "xml"):
		if m := xmlProlog.FindSubmatch(body); m != nil {
			// A prolog that reads as ASCII is not UTF-16, whatever it says.
			if enc, name := charset.Lookup(string(m[1])); enc != nil && !strings.HasPrefix(name, "utf-16") {
				return enc, name
			}
		}
		return encoding.Nop, "utf-8"
	case !isDefault(enc):
		return enc, name
	case utf8.Valid(body):
		return encoding.Nop, "utf-8"
	}
	// DetermineEncoding stops at 1024 bytes, and browsers obey a later meta element too.
	for z := html.NewTokenizer(bytes.NewReader(body)); z.Next() != html.ErrorToken; {
		if t := z.Token(); t.DataAtom == atom.Meta {
			if enc, name, _ := charset.DetermineEncoding([]byte(t.String()), ""); !isDefault(enc) {
				return enc, name
			}
		}
	}
	return charset.Lookup(name)
}

// namesOnlyUTF8 spares most pages the tokenizer of DetermineEncoding.
func namesOnlyUTF8(body []byte) bool {
	head := body[:min(len(body), 1024)]
	for i := index(head, 0, '='); i < len(head); i = index(head, i+1, '=') {
		end := i
		for end > 0 && is(head[end-1], space) {
			end--
		}
		value := bytes.TrimPrefix(head[i+1:], []byte(`"`))
		if equalFold(head[max(end-len("charset"), 0):end], "charset") && !equalFold(value[:min(len(value), len("utf-8"))], "utf-8") {
			return false
		}
	}
	return true
}

// isDefault reports whether DetermineEncoding found nothing: it wraps an encoding that is declared.
func isDefault(enc encoding.Encoding) bool { return enc == charmap.Windows1252 }
