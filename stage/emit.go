package stage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strconv"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/internal/eight"
)

// Emit encodes the page's record, so that many workers do what would otherwise
// be left to the one that writes.
type Emit struct{}

// Step returns the step "emit".
func (s Emit) Step() Step { return Step{Name: "emit", Stage: s, Workers: runtime.GOMAXPROCS(0)} }

// Process implements [Stage].
func (Emit) Process(_ context.Context, p *Page) error {
	p.Line()
	return nil
}

// Line returns the record as a line of JSON, with its newline. It is valid
// until the page goes to another step or is released. Fields that cannot be
// encoded are left out, and the record gets an error that says so.
func (p *Page) Line() []byte {
	if len(p.line) > 0 {
		return p.line
	}
	if p.line == nil {
		size := 1<<10 + (len(p.BodyText)+len(p.Text)+len(p.Markdown))*17/16 // with room for escapes
		for i := range p.Links {
			size += len(p.Links[i].URL) + len(`{"url":"","tag":"a","count":10},`)
		}
		p.line = obtain(size)
	}
	line, err := p.appendJSON(p.line)
	if err != nil {
		p.Fail(&Error{Kind: KindStage, Step: "emit", Message: "step emit: " + err.Error(), cause: err})
		p.Fields, p.Meta, p.Extra, p.Data, p.Items = nil, nil, nil, nil, nil
		line, _ = p.appendJSON(p.line) // nothing else can fail
	}
	p.line = append(line, '\n')
	return p.line
}

// MarshalJSON returns the record as a crawl writes it.
func (r Record) MarshalJSON() ([]byte, error) { return r.appendJSON(nil) }

// appendJSON leaves all to encoding/json but the links and the Markdown, which are most of a
// crawl's output and would take most of its time.
func (r *Record) appendJSON(dst []byte) ([]byte, error) {
	type fields Record // without the methods
	head := fields(*r)
	head.Links, head.Markdown = nil, ""
	dst, err := appendValue(dst, &head)
	if err != nil {
		return nil, err
	}
	if len(r.Extra) > 0 {
		joint := len(dst) - len("}")
		if dst, err = appendValue(dst[:joint], r.Extra); err != nil {
			return nil, err
		}
		dst[joint] = ',' // in place of its {
	}
	dst = dst[:len(dst)-len("}")]
	if r.Markdown != "" {
		dst = appendString(append(dst, `,"markdown":`...), r.Markdown)
	}
	separator := `,"links":[{"url":`
	closer := "}"
	for i := range r.Links {
		l := &r.Links[i]
		if !l.Listed() {
			continue
		}
		dst = appendString(append(dst, separator...), l.URL)
		if l.Tag != "" {
			dst = appendString(append(dst, `,"tag":`...), l.Tag)
		}
		if l.Rel != "" {
			dst = appendString(append(dst, `,"rel":`...), l.Rel)
		}
		if l.Count > 1 {
			dst = strconv.AppendInt(append(dst, `,"count":`...), int64(l.Count), 10)
		}
		if l.Action {
			dst = append(dst, `,"action":true`...)
		}
		separator, closer = `},{"url":`, "}]}"
	}
	return append(dst, closer...), nil
}

// shortString is the length up to which most strings need no escapes, as URLs do not.
const shortString = 256

// appendString escapes what appendValue does, eight bytes at a time.
func appendString(dst []byte, s string) []byte {
	if len(s) <= shortString && eight.Plain(s, '"', '\\') {
		return append(append(append(dst, '"'), s...), '"')
	}
	for dst = append(dst, '"'); ; {
		n := eight.Unquoted(s)
		if dst, s = append(dst, s[:n]...), s[n:]; s == "" {
			return append(dst, '"')
		}
		switch r, size := utf8.DecodeRuneInString(s); {
		case r == '\n':
			dst, s = append(dst, `\n`...), s[size:]
		case r == '"', r == '\\':
			dst, s = append(dst, '\\', s[0]), s[size:]
		case r == '\t':
			dst, s = append(dst, `\t`...), s[size:]
		case r < 0xa0, r == '\u2028', r == '\u2029', r == utf8.RuneError && size == 1:
			dst, s = fmt.Appendf(dst, `\u%04x`, r), s[size:]
		default:
			dst, s = append(dst, s[:size]...), s[size:]
		}
	}
}

func appendValue(dst []byte, v any) ([]byte, error) {
	buf := bytes.NewBuffer(dst)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	out := buf.Bytes()
	return escapeC1(out[:len(out)-len("\n")], len(dst)), nil
}

// escapeC1 escapes, in JSON text from start on, the control characters U+0080
// to U+009F, which encoding/json lets through and terminals obey.
func escapeC1(text []byte, start int) []byte {
	var escaped []byte
	copied := start
	for i := start; ; {
		lead := bytes.IndexByte(text[i:], 0xc2) // never the last byte of JSON
		if lead < 0 {
			break
		}
		if i += lead + 1; text[i]&0xe0 == 0x80 {
			escaped = fmt.Appendf(append(escaped, text[copied:i-1]...), `\u%04x`, text[i])
			copied = i + 1
		}
	}
	if escaped == nil {
		return text
	}
	return append(text[:start], append(escaped, text[copied:]...)...)
}
