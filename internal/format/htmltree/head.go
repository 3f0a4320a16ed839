package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A phase says how far the document has come.
type phase uint8

const (
	initial phase = iota
	beforeHTML
	beforeHead
	inHead
	inHeadNoscript
	afterHead
	inBody
	afterBody
	afterHTML
)

// advance goes to the next phase on the way to the body, as if by the tag that was left out.
func (b *builder) advance() {
	switch b.phase {
	case initial:
		b.quirks, b.phase = true, beforeHTML
	case beforeHTML:
		b.imply(atom.Html)
		b.phase = beforeHead
	case beforeHead:
		b.head, b.phase = b.imply(atom.Head), inHead
	case inHead:
		b.pop()
		b.phase = afterHead
	case inHeadNoscript:
		b.pop()
		b.phase = inHead
	default:
		b.imply(atom.Body)
		b.phase = inBody
	}
}

// doctype takes a declaration without its >. Any but the usual one is read by
// x/net/html, which also tells whether a table closes a p, the only quirk of parsing.
func (b *builder) doctype(declaration string) {
	if b.phase != initial {
		b.hard = b.hard || b.phase > inBody
		return
	}
	n := b.node(html.DoctypeNode, "html")
	if declaration[len("<!doctype"):] != " html" {
		doc, err := html.Parse(strings.NewReader(declaration + "><p><table>"))
		if err != nil {
			b.hard = true
			return
		}
		body := doc.LastChild.LastChild
		n.Data, n.Attr, b.quirks = doc.FirstChild.Data, doc.FirstChild.Attr, body.FirstChild == body.LastChild
	}
	b.attach(n)
	b.phase = beforeHTML
}

func (b *builder) comment(text string) {
	switch n := b.node(html.CommentNode, text); {
	case b.phase < afterBody || b.top().kind&foreign != 0:
		b.attach(n)
	case b.phase == afterBody:
		b.open[1].AppendChild(n)
	default:
		b.doc.AppendChild(n)
	}
}

// textOutside returns the part of a text that belongs in the body, which it opens.
func (b *builder) textOutside(text string) string {
	rest := strings.TrimLeft(text, whitespace)
	if b.phase == inHeadNoscript && rest != "" {
		b.advance()
	}
	if b.phase >= inHead {
		b.addText(text[:len(text)-len(rest)])
	}
	for rest != "" && b.phase < inBody {
		b.advance()
	}
	return rest
}

// startOutside reports whether it has dealt with a start tag. If not, it has opened the body.
func (b *builder) startOutside() bool {
	for t := &b.tag; b.phase < inBody; b.advance() {
		switch {
		case b.phase == initial:
			continue
		case b.phase == beforeHTML:
			if t.atom != atom.Html {
				continue
			}
			b.insert()
			b.phase = beforeHead
		case t.atom == atom.Html:
			b.addAttributes(b.open[1].Node)
		case b.phase == beforeHead:
			if t.atom != atom.Head {
				continue
			}
			b.head, b.phase = b.insert(), inHead
		case t.atom == atom.Head, t.atom == atom.Noscript && b.phase == inHeadNoscript:
		case b.phase == inHeadNoscript && (t.atom == atom.Base || t.atom == atom.Script || t.atom == atom.Title || t.atom == atom.Template):
			continue
		case t.kind&metadata != 0 && b.phase == afterHead:
			at := len(b.open)
			b.push(b.head, atom.Head, special)
			b.insert()
			b.remove(at)
		case t.kind&metadata != 0:
			b.insert()
		case t.atom == atom.Noscript && b.phase == inHead:
			b.insert()
			b.phase = inHeadNoscript
		case t.atom == atom.Body && b.phase == afterHead:
			b.insert()
			b.phase = inBody
		default:
			continue
		}
		return true
	}
	return false
}

// endOutside is like startOutside, for an end tag.
func (b *builder) endOutside() bool {
	switch a := b.tag.atom; {
	case b.phase == inHeadNoscript && a != atom.Br:
		if a == atom.Noscript {
			b.advance()
		}
	case a == atom.Head:
		for b.phase < afterHead {
			b.advance()
		}
	case a == atom.Body, a == atom.Html, a == atom.Br:
		for b.phase < inBody {
			b.advance()
		}
		return false
	case b.phase == initial:
		b.advance()
	}
	return true
}

// addAttributes gives the html or body element what a second tag of its name adds.
func (b *builder) addAttributes(n *html.Node) {
	for _, a := range b.tag.attrs {
		if len(n.Attr) < maxAttributes && !slices.ContainsFunc(n.Attr, func(old html.Attribute) bool { return old.Key == a.Key }) {
			n.Attr = append(n.Attr, a)
		}
	}
}
