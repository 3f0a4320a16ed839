package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Select puts what CSS selectors match under the record's Fields, each as a
// []string in document order, which is empty if nothing matched.
type Select struct{ fields []field }

type field struct {
	spec, name string
	*selector
	attr   string // "" for the text
	part   string // ownTextPart, htmlPart or ""
	all    bool   // an item gets every match
	scoped bool   // see withScope
}

// NewSelect returns a stage with a field for each spec. NAME=CSS takes the text
// of the elements that match. NAME=CSS@ATTR takes an attribute of those that
// have it, and makes it absolute if HTML defines it as a URL. NAME=CSS::text takes
// the text that is in no further element, and NAME=CSS::html the inner HTML.
func NewSelect(specs ...string) (*Select, error) {
	fields, err := parseFields(specs, false)
	if err != nil {
		return nil, err
	}
	return &Select{fields}, nil
}

func parseFields(specs []string, ofItems bool) (fields []field, err error) {
	for _, spec := range specs {
		f, err := parseField(spec, ofItems)
		if err == nil && slices.ContainsFunc(fields, func(other field) bool { return other.name == f.name }) {
			err = fmt.Errorf("there is a field %q already; join selectors with a comma", f.name)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", spec, err)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func parseField(spec string, ofItems bool) (f field, err error) {
	name, css, found := strings.Cut(spec, "=")
	f = field{spec: spec, name: strings.TrimSpace(name)}
	f.name, f.all = strings.CutSuffix(f.name, "[]")
	if !found || !isName(f.name) {
		return f, errors.New("want NAME=CSS or NAME=CSS@ATTR, such as price=.price")
	}
	for _, part := range []string{ownTextPart, htmlPart} {
		if rest, cut := strings.CutSuffix(strings.TrimSpace(css), part); cut {
			css, f.part = rest, part
		}
	}
	if strings.Contains(css, "::attr(") {
		return f, errors.New("write an attribute as CSS@ATTR, such as a@href")
	}
	// Any other @ is quoted or escaped, and so a part of the selector.
	if at := strings.LastIndexByte(css, '@'); at >= 0 && !strings.HasSuffix(css[:at], `\`) {
		if attr := strings.TrimSpace(css[at+1:]); isName(attr) {
			css, f.attr = css[:at], strings.ToLower(attr)
		}
	}
	if ofItems {
		css, f.scoped = withScope(css)
	}
	f.selector = &selector{source: css}
	f.css, err = parseCSS(css)
	return f, err
}

func isName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`[]()"'`, r)
	})
}

// Step returns the step "select", to insert after parse.
func (s *Select) Step() stage.Step {
	var options []string
	for _, f := range s.fields {
		options = append(options, "--select "+f.spec)
	}
	return step("select", s, options...)
}

// Process implements [stage.Stage].
func (s *Select) Process(ctx context.Context, p *stage.Page) error {
	if !hasHTML(p) {
		return nil
	}
	return withTree(ctx, p, true, func(doc *html.Node) {
		for _, f := range s.fields {
			if values, err := f.values(ctx, p, doc); err != nil {
				p.FailField("fields."+f.name, err)
			} else {
				f.note(len(values) > 0)
				p.Set(f.name, values)
			}
		}
	})
}

// NeverMatched returns the specs of the fields that have been tried, and have had a value on no page.
func (s *Select) NeverMatched() (specs []string) {
	for _, f := range s.fields {
		if f.neverMatched() {
			specs = append(specs, f.spec)
		}
	}
	return specs
}

func (f *field) values(ctx context.Context, p *stage.Page, doc *html.Node) ([]string, error) {
	base, values, size := p.Resolver(), []string{}, 0
	err := search(ctx, doc, f.css, true, func(n *html.Node) error {
		if value, ok := f.value(n, base); ok {
			values, size = append(values, strings.Clone(value)), size+len(value)
		}
		if size > dom.MaxOutput {
			return dom.ErrTooLarge
		}
		return nil
	})
	return values, err
}

func (f *field) value(n *html.Node, base *urlx.Base) (string, bool) {
	switch f.part {
	case ownTextPart:
		return ownText(n), true
	case htmlPart:
		return innerHTML(n), true
	}
	if f.attr == "" {
		if n.DataAtom == atom.Pre || n.DataAtom == atom.Textarea || dom.IsSource(n) || n.Parent.DataAtom == atom.Pre {
			return dom.Verbatim(n), true
		}
		return line(n), true
	}
	value, ok := dom.Lookup(n, f.attr)
	if !ok {
		return "", false
	}
	switch f.attr {
	case "href", "xlink:href", "src", "action", "formaction", "poster", "cite", "longdesc", "background":
		if n.DataAtom == atom.Base { // it is not relative to itself
			value = ""
		}
		return absolute(base, value), true
	case "data":
		if n.DataAtom == atom.Object {
			return absolute(base, value), true
		}
	case "srcset", "imagesrcset":
		return absoluteSet(base, value), true
	}
	return value, true
}

// absoluteSet resolves the URLs of a srcset, and keeps their descriptors.
func absoluteSet(base *urlx.Base, set string) string {
	var candidates []string
	size := 0
	for _, l := range slices.Backward(htmlscan.Srcset([]byte(set))) {
		descriptor := strings.Trim(set[l.Offset+len(l.Href):], ", \t\n\f\r")
		candidate := strings.TrimSpace(absolute(base, string(l.Href)) + " " + descriptor)
		candidates, set = append(candidates, candidate), set[:l.Offset]
		if size += len(candidate); size > dom.MaxOutput {
			break
		}
	}
	slices.Reverse(candidates)
	return strings.Join(candidates, ", ")
}
