package content

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// HeadingText returns what a heading says, without its permalink or edit link. It changes nothing.
func HeadingText(heading *html.Node) string {
	var td tidier
	twin := clone(heading)
	td.children(twin, inHeading)
	return dom.Line(twin)
}

func clone(n *html.Node) *html.Node {
	twin := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: slices.Clip(n.Attr)}
	for c := range n.ChildNodes() {
		twin.AppendChild(clone(c))
	}
	return twin
}

// Anchor returns the fragment that leads to a heading: its id, that of the section
// that it opens, that of an anchor in it or just before it, or that of its permalink.
func Anchor(heading *html.Node) string {
	const reach = 5
	if id := dom.Attr(heading, "id"); id != "" {
		return id
	}
	for n, up := heading, 0; up < reach && n.Parent != nil && opensParent(n); n, up = n.Parent, up+1 {
		if id := dom.Attr(n.Parent, "id"); id != "" && (n.Parent.DataAtom == atom.Section || mentions(dom.Attr(n.Parent, "class"), "sect", "chapter")) {
			return id
		}
	}
	name := func(n *html.Node) string { return cmp.Or(dom.Attr(n, "id"), dom.Attr(n, "name")) }
	if n := dom.Find(heading, func(n *html.Node) bool { return name(n) != "" }); n != nil {
		return name(n)
	}
	before := heading.PrevSibling
	if before != nil && dom.IsBlank(before) {
		before = before.PrevSibling
	}
	if before != nil && (before.DataAtom == atom.A || before.DataAtom == atom.Span) && before.FirstChild == nil && name(before) != "" {
		return name(before)
	}
	if link := dom.Find(heading, func(n *html.Node) bool { return isInPage(n) && isAid(n) }); link != nil {
		return strings.TrimPrefix(dom.Attr(link, "href"), "#")
	}
	return ""
}

// opensParent reports whether only a few empty nodes come before n.
func opensParent(n *html.Node) bool {
	const few = 16
	for range few {
		if n = n.PrevSibling; n == nil {
			return true
		} else if n.FirstChild != nil || isText(n) || dom.HeadingLevel(n) > 0 {
			break
		}
	}
	return false
}
