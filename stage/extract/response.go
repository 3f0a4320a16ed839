package extract

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/stage"
)

// Headers fills the record's Headers with those of the response, but for
// cookies. Names are in lower case, and the values of one name are joined by commas.
type Headers struct{}

// Step returns the step "headers", to insert after parse.
func (s Headers) Step() stage.Step { return step("headers", s, "--with headers") }

// Process implements [stage.Stage].
func (Headers) Process(_ context.Context, p *stage.Page) error {
	if p.Response == nil || p.Response.StatusCode == http.StatusNotModified {
		return nil // a 304 has only some of the page's headers
	}
	p.Headers = make(map[string]string, len(p.Header()))
	for name, values := range p.Header() {
		switch name = strings.ToLower(name); name {
		case "set-cookie", "set-cookie2", "cookie":
		default:
			p.Headers[name] = strings.Join(values, ", ")
		}
	}
	return nil
}

// Body fills the record's BodyText with the body as UTF-8, if [IsText] accepts
// the page. A crawl downloads only HTML unless its Config.Download is IsText.
type Body struct{}

// Step returns the step "body", to insert after parse.
func (s Body) Step() stage.Step { return step("body", s, "--with body") }

// binaryWithin is how far into a body a NUL is taken to show that it is not text.
const binaryWithin = 8 << 10

// Process implements [stage.Stage].
func (Body) Process(_ context.Context, p *stage.Page) error {
	if !IsText(p) {
		return nil
	}
	if text, err := textOf(p); err != nil {
		p.FailField("body", err)
	} else {
		p.BodyText = string(text)
	}
	return nil
}

// textOf returns a page's body as valid UTF-8.
func textOf(p *stage.Page) ([]byte, error) {
	text := p.UTF8()
	if bytes.IndexByte(text[:min(len(text), binaryWithin)], 0) >= 0 {
		return nil, errors.New("it is binary, though served as " + p.ContentType)
	} else if !utf8.Valid(text) { // much the quicker of the two
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	return text, nil
}

// IsText reports whether a page was served as text: as text/*, or as JSON, XML,
// JavaScript and the like.
func IsText(p *stage.Page) bool {
	kind, subtype, _ := strings.Cut(p.ContentType, "/")
	syntax := subtype[strings.LastIndexByte(subtype, '+')+1:]
	switch strings.TrimPrefix(syntax, "x-") {
	case "json", "ndjson", "jsonl", "xml", "xml-dtd", "yaml", "toml", "csv", "javascript", "ecmascript", "sql", "sh", "tex", "latex":
		return true
	}
	return kind == "text" && subtype != "event-stream" // which never ends
}
