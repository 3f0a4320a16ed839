package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// isShownLater reports whether a hidden element is content all the same: the page
// behind a dialog or before its script has run, or a section that a click opens.
func (td *tidier) isShownLater(n *html.Node, t traits) bool {
	switch {
	case n.DataAtom == atom.Html, n.DataAtom == atom.Body:
		return true
	case n.FirstChild == nil, n.DataAtom == atom.Svg, isOverlay(t):
		return false
	case n.DataAtom == atom.Tr, t.role == "region", dom.Attr(n, "aria-labelledby") != "" && t.role == "", mentions(t.class, "accordion", "collaps", "faq", "answer", "spoiler", "toggle-content", "toggle__content", "tab-content"):
		return true
	case isMain(n) || n.DataAtom == atom.Article:
		return !t.hidden
	}
	if holds(n, func(n *html.Node) bool { return isMain(n) || n.DataAtom == atom.H1 && !t.hidden }) {
		return true
	}
	// What a dialog mutes is the rest of the body.
	return !t.hidden && n.Parent.DataAtom == atom.Body && holds(n, func(n *html.Node) bool { return n.DataAtom == atom.P }) && td.hasDialog()
}

func isOverlay(t traits) bool {
	return t.role == "dialog" || t.role == "alertdialog" || t.role == "menu" ||
		mentions(t.class+" "+t.id, "modal", "popup", "overlay", "dialog", "drawer", "dropdown", "menu", "nav", "cookie", "consent", "cart")
}

func mayBeBulk(n *html.Node, t traits) bool {
	paragraphs := 0
	return dom.IsBlock(n) && !isOverlay(t) && holds(n, func(n *html.Node) bool {
		paragraphs += int(flag(n.DataAtom == atom.P || dom.HeadingLevel(n) > 0))
		return paragraphs > 2
	})
}

// dropVeiled removes the hidden blocks, but for one that has more text than the page shows.
// That is hidden only until a script has run.
func (td *tidier) dropVeiled(doc *html.Node) {
	if len(td.veiled) == 0 {
		return
	}
	sizes := make(map[*html.Node]int, len(td.veiled))
	for _, n := range td.veiled {
		sizes[n] = 0
	}
	var measure func(n *html.Node) (size int)
	measure = func(n *html.Node) (size int) {
		for c := n.FirstChild; c != nil; c = c.NextSibling {
			if _, veiled := sizes[c]; veiled {
				sizes[c] = measure(c)
			} else if c.Type == html.TextNode {
				size += len(strings.TrimSpace(c.Data))
			} else if c.DataAtom != atom.Nav && c.DataAtom != atom.Footer && c.DataAtom != atom.Header {
				size += measure(c)
			}
		}
		return size
	}
	shown := measure(doc)
	for _, n := range td.veiled {
		if sizes[n] <= shown {
			detach(n)
		}
	}
}

func isDialog(n *html.Node) bool {
	role := dom.Attr(n, "role")
	return n.DataAtom == atom.Dialog || role == "dialog" || role == "alertdialog"
}

func holds(n *html.Node, match func(*html.Node) bool) bool { return dom.Find(n, match) != nil }

// mentions reports whether a class or id has one of the parts in it, in any case.
func mentions(names string, parts ...string) bool {
	names = strings.ToLower(names)
	for _, part := range parts {
		if strings.Contains(names, part) {
			return true
		}
	}
	return false
}

// isWithin also says yes for a node so deep that nothing more should be put there.
func isWithin(n, outer *html.Node) bool {
	const deepest = 500
	for depth := 0; n != nil; n, depth = n.Parent, depth+1 {
		if n == outer || depth > deepest {
			return true
		}
	}
	return false
}

// bodyOf returns the body, or the frameset that is in its place.
func bodyOf(doc *html.Node) *html.Node {
	for root := range doc.ChildNodes() {
		for n := range root.ChildNodes() {
			if n.DataAtom == atom.Body || n.DataAtom == atom.Frameset {
				return n
			}
		}
	}
	return doc
}
