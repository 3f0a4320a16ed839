package content

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// become changes the name of an element.
func become(n *html.Node, a atom.Atom) {
	n.Type, n.DataAtom, n.Data, n.Namespace = html.ElementNode, a, a.String(), ""
}

// becomeText turns an element into text of a type: a TextNode or a RawNode.
func becomeText(n *html.Node, t html.NodeType, text string) {
	n.Type, n.DataAtom, n.Data, n.Namespace, n.Attr = t, 0, text, "", nil
	empty(n)
}

func empty(n *html.Node) { n.FirstChild, n.LastChild = nil, nil }

func detach(n *html.Node) *html.Node {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
	return n
}

func newElement(a atom.Atom, attrs ...html.Attribute) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: a, Data: a.String(), Attr: attrs}
}

func newText(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }
