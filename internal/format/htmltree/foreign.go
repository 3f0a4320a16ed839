package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (b *builder) inForeign() bool {
	return slices.ContainsFunc(b.open, func(e element) bool { return e.kind&foreign != 0 })
}

// startInForeign reports whether a start tag within svg or math is of that language, and adds it if so.
func (b *builder) startInForeign() bool {
	t, top := &b.tag, b.top()
	if top.kind&holdsHTML != 0 || top.kind&holdsText != 0 && t.atom != atom.Mglyph && t.atom != atom.Malignmark ||
		t.atom == atom.Svg && top.DataAtom == atom.AnnotationXml && top.Namespace == "math" {
		return false
	}
	if t.kind&breakout != 0 || t.atom == atom.Font && slices.ContainsFunc(t.attrs, isFontStyle) {
		b.breakOut()
		return false
	}
	// x/net/html takes an element of svg or math for the HTML element of its name in places.
	b.hard = b.hard || t.kind&^(formatting|rawText|metadata|special|ownRule) != 0 || t.atom == atom.Html || t.atom == atom.Frameset
	b.insertForeign(top.Namespace)
	return true
}

func (b *builder) breakOut() {
	for b.top().kind&(foreign|holdsHTML|holdsText) == foreign {
		b.pop()
	}
}

func isFontStyle(a html.Attribute) bool {
	return a.Key == "color" || a.Key == "face" || a.Key == "size"
}

func (b *builder) insertForeign(namespace string) {
	t := &b.tag
	t.kind = foreign
	if namespace == "svg" {
		if name, ok := svgElements[t.text]; ok {
			t.text, t.atom = name, atom.Lookup([]byte(name))
		}
		if t.text == "foreignObject" || t.atom == atom.Desc || t.atom == atom.Title {
			t.kind |= special | scope | holdsHTML
		}
	} else {
		switch t.atom {
		case atom.Mi, atom.Mo, atom.Mn, atom.Ms, atom.Mtext:
			t.kind |= special | scope | holdsText
		case atom.AnnotationXml:
			t.kind |= special | scope
			if encoding := lower(t.attr("encoding")); encoding == "text/html" || encoding == "application/xhtml+xml" {
				t.kind |= holdsHTML
			}
		}
	}
	for i := range t.attrs {
		adjust(&t.attrs[i], namespace)
	}
	a := t.atom
	t.atom = 0
	n := b.insert()
	if n.DataAtom, n.Namespace = a, namespace; t.selfClosing {
		b.pop()
	}
}

func adjust(a *html.Attribute, namespace string) {
	switch a.Key {
	case "d", "class", "fill", "width", "height", "xmlns": // the most common need no look-up
	case "xlink:actuate", "xlink:arcrole", "xlink:href", "xlink:role", "xlink:show", "xlink:title", "xlink:type", "xml:lang", "xml:space", "xmlns:xlink":
		a.Namespace, a.Key, _ = strings.Cut(a.Key, ":")
	case "definitionurl":
		if namespace == "math" {
			a.Key = "definitionURL"
		}
	default:
		if key, ok := svgAttributes[a.Key]; ok && namespace == "svg" {
			a.Key = key
		}
	}
}

// endInForeign reports whether an end tag closes an element of svg or math.
func (b *builder) endInForeign() bool {
	for i := len(b.open) - 1; b.open[i].kind&foreign != 0; i-- {
		if strings.EqualFold(b.open[i].Data, b.tag.text) {
			return b.closeAt(i)
		}
	}
	if b.tag.atom == atom.P || b.tag.atom == atom.Br {
		b.hard = true
		b.breakOut()
	}
	return false
}
