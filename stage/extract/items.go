package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Items fills the record's Items, with one for each element that a selector matches.
// A link within an item gets that as the Data of its request.
type Items struct {
	source string
	css    cascadia.Matcher
	fields []field
}

// NewItems returns a stage whose items have a key for each spec, as in [NewSelect].
// The value is the first match's within the item, or nil; with NAME[]=CSS it is a
// []string of all. An item within another keeps its matches to itself.
//
// :scope in a spec is the item's own element. So is an empty selector, and one that
// starts with > or + goes on from there.
func NewItems(each string, specs ...string) (*Items, error) {
	css, err := parseCSS(each)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", each, err)
	}
	fields, err := parseFields(specs, true)
	if err != nil {
		return nil, err
	}
	return &Items{each, css, fields}, nil
}

// scopeMark is the attribute that stands for :scope, which cascadia lacks.
const scopeMark = "pipecrawl-scope"

// withScope rewrites a selector that speaks of the item itself, and reports whether it does.
func withScope(css string) (string, bool) {
	if css = strings.TrimSpace(css); css == "" || css[0] == '>' || css[0] == '+' {
		css = ":scope " + css
	}
	return strings.ReplaceAll(css, ":scope", "["+scopeMark+"]"), strings.Contains(css, ":scope")
}

// Step returns the step "items", to insert after parse.
func (s *Items) Step() stage.Step {
	option := "--each " + s.source
	for _, f := range s.fields {
		option += " --select " + f.spec
	}
	step := step("items", s, option)
	step.NeedsBody = true // a record does not say which item a link was in
	return step
}

// Process implements [stage.Stage].
func (s *Items) Process(ctx context.Context, p *stage.Page) error {
	if !hasHTML(p) {
		return nil
	}
	return withTree(ctx, p, true, func(doc *html.Node) { s.fill(ctx, p, doc) })
}

func (s *Items) fill(ctx context.Context, p *stage.Page, doc *html.Node) {
	ctx, cancel := context.WithTimeoutCause(ctx, searchTime*time.Duration(1+len(s.fields)), errSlowItems)
	defer cancel()
	r := &itemReader{Items: s, ctx: ctx, page: p, base: p.Resolver(), isItem: map[*html.Node]bool{}, requests: map[string]*stage.Request{}}
	items, err := r.read(doc)
	if err != nil {
		p.FailField("items", err)
		return
	}
	p.Items = append(p.Items, items...)
	for i := range p.Links {
		switch l := &p.Links[i]; {
		case l.Request != nil:
		case l.Tag == "meta" && p.Data != nil: // a refresh passes data on, as a redirect does
			l.Request = &stage.Request{Data: p.Data}
		case len(r.requests) > 0:
			l.Request = r.requests[targetOf(r.base, l.URL)]
		}
	}
}

var errSlowItems = fmt.Errorf("the selectors took over %v each on this page", searchTime)

// An itemReader reads the items of one page.
type itemReader struct {
	*Items
	ctx      context.Context
	page     *stage.Page
	base     *urlx.Base
	isItem   map[*html.Node]bool
	requests map[string]*stage.Request // by the targets of the items' links
	size     int
}

func (r *itemReader) read(doc *html.Node) (items []stage.Item, err error) {
	var nodes []*html.Node
	if err := search(r.ctx, doc, r.css, true, func(n *html.Node) error {
		nodes, r.isItem[n] = append(nodes, n), true
		return nil
	}); err != nil {
		return nil, err
	}
	for _, n := range nodes {
		item, inside := stage.Item{}, r.appendInside(nil, n)
		for i := range r.fields {
			f := &r.fields[i]
			values, err := r.values(f, n, inside)
			switch item[f.name] = nil; {
			case err != nil:
				return nil, err
			case f.all:
				item[f.name] = values
			case len(values) > 0:
				item[f.name] = values[0]
			}
		}
		r.offer(item, append(inside, n))
		items = append(items, item)
	}
	return items, nil
}

// appendInside appends the elements in n, but not those in a further item.
func (r *itemReader) appendInside(elements []*html.Node, n *html.Node) []*html.Node {
	for c := range n.ChildNodes() {
		if c.Type != html.ElementNode {
			continue
		}
		if elements = append(elements, c); !r.isItem[c] {
			elements = r.appendInside(elements, c)
		}
	}
	return elements
}

// values returns what a field has among the elements of an item: all, or no more than the first.
func (r *itemReader) values(f *field, item *html.Node, elements []*html.Node) ([]string, error) {
	if f.scoped {
		elements = scopedElements(item, strings.Contains(f.spec, "+"))
	} else if f.attr != "" { // as in --each a.card --select link=a@href
		elements = append(slices.Clip(elements), item)
	}
	values := []string{}
	for _, n := range elements {
		if r.ctx.Err() != nil {
			return nil, context.Cause(r.ctx)
		}
		if !f.css.Match(n) || n == item && len(values) > 0 {
			continue
		}
		if value, ok := f.value(n, r.base); ok {
			values, r.size = append(values, strings.Clone(value)), r.size+len(value)
		}
		if r.size > dom.MaxOutput {
			return nil, dom.ErrTooLarge
		} else if len(values) > 0 && !f.all {
			break
		}
	}
	return values, nil
}

// scopedElements returns the elements of a marked copy of an item, and of the element after it if that is wanted.
func scopedElements(item *html.Node, withNext bool) []*html.Node {
	root, marked := new(html.Node), clone(item)
	marked.Attr = append(slices.Clip(marked.Attr), html.Attribute{Key: scopeMark})
	root.AppendChild(marked)
	for next := item.NextSibling; withNext && next != nil; next = next.NextSibling {
		if withNext = next.Type != html.ElementNode; !withNext {
			root.AppendChild(clone(next))
		}
	}
	return slices.DeleteFunc(slices.Collect(root.Descendants()), func(n *html.Node) bool { return n.Type != html.ElementNode })
}

var errLargeItem = fmt.Errorf("an item is over the limit of %d KiB, so its links are followed without it", bound.RequestBytes>>10)

// offer gives an item to the targets of its links, unless an earlier one has led there.
func (r *itemReader) offer(item stage.Item, elements []*html.Node) {
	var request *stage.Request
	for _, n := range elements {
		target, isLink := linkOf(r.base, n)
		if !isLink || r.requests[target] != nil {
			continue
		}
		if request == nil {
			var data bytes.Buffer
			enc := json.NewEncoder(&data)
			enc.SetEscapeHTML(false)
			if enc.Encode(item) != nil || data.Len() > bound.RequestBytes {
				r.page.FailField("data", errLargeItem)
				return
			}
			request = &stage.Request{Data: bytes.TrimSpace(data.Bytes())}
		}
		r.requests[target] = request
	}
}
