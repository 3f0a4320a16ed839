package htmltree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// An element is an entry in the stack of open elements. The first is the document.
type element struct {
	*html.Node
	atom atom.Atom // 0 in svg and math
	kind kind
	mode mode
	inP  bool // a p is in button scope
}

// A mode is the standard's insertion mode, where that follows from the open elements.
type mode uint8

const (
	outside mode = iota // of the body and of any template: see phase
	inFlow
	inCell
	inCaption
	inTable
	inColumns
	inSection
	inRow
)

// At maxDepth, which is a little short of where x/net/html gives up, the inner half of
// the open elements are closed.
const maxDepth = 500

func (b *builder) top() *element { return &b.open[len(b.open)-1] }

func (b *builder) pop() { b.open = b.open[:len(b.open)-1] }

// insert adds an element for the tag, and opens it unless it is void.
func (b *builder) insert() *html.Node {
	t := &b.tag
	n := b.node(html.ElementNode, t.text)
	n.DataAtom = t.atom
	if len(t.attrs) > 0 {
		n.Attr = b.attrs.take(len(t.attrs))
		copy(n.Attr, t.attrs)
	}
	if b.attach(n); t.kind&void == 0 {
		b.push(n, t.atom, t.kind)
	}
	t.opensText = t.kind&rawText != 0
	return n
}

// imply opens an element whose start tag was left out.
func (b *builder) imply(a atom.Atom) *html.Node {
	n := b.node(html.ElementNode, a.String())
	n.DataAtom = a
	b.attach(n)
	b.push(n, a, kinds[n.Data])
	return n
}

func (b *builder) push(n *html.Node, a atom.Atom, k kind) {
	parent := b.top()
	e := element{n, a, k, parent.mode, parent.inP}
	if k&special != 0 {
		e.inP = a == atom.P || e.inP && k&scope == 0 && a != atom.Button
		switch a {
		case atom.Body, atom.Template:
			e.mode = inFlow
		case atom.Td, atom.Th:
			e.mode = inCell
		case atom.Caption:
			e.mode = inCaption
		case atom.Table:
			e.mode = inTable
		case atom.Colgroup:
			e.mode = inColumns
		case atom.Tbody, atom.Thead, atom.Tfoot:
			e.mode = inSection
		case atom.Tr:
			e.mode = inRow
		}
		if hasMarker(a) {
			b.formatting = append(b.formatting, nil)
		}
	}
	b.open = append(b.open, e)
}

// hasMarker reports whether formatting from outside an element stays out of it.
func hasMarker(a atom.Atom) bool {
	switch a {
	case atom.Td, atom.Th, atom.Caption, atom.Template, atom.Applet, atom.Marquee, atom.Object:
		return true
	}
	return false
}

func (b *builder) attach(n *html.Node) {
	top := b.top()
	if b.fostering && top.kind&fosters != 0 {
		b.foster(n)
		return
	}
	parent := top.Node
	if last := parent.LastChild; last != nil {
		last.NextSibling, n.PrevSibling = n, last
	} else {
		parent.FirstChild = n
	}
	parent.LastChild, n.Parent = n, parent
}

// foster puts a node before the innermost table.
func (b *builder) foster(n *html.Node) {
	table := b.open[b.inTableScope(atom.Table)]
	if before := table.PrevSibling; n.Type == html.TextNode && before != nil && before.Type == html.TextNode {
		b.join(before, n.Data)
	} else {
		table.Parent.InsertBefore(n, table.Node)
	}
}

func (b *builder) addText(text string) {
	top := b.top()
	switch last := top.LastChild; {
	case text == "":
	case last != nil && last.Type == html.TextNode && (!b.fostering || top.kind&fosters == 0):
		b.join(last, text)
	default:
		b.attach(b.node(html.TextNode, text))
	}
}

// join adds to a text node, in linear time however often it is called.
func (b *builder) join(n *html.Node, text string) {
	const short = 256
	if len(n.Data) < short {
		n.Data += text
		return
	}
	whole := b.joined[n]
	if whole == nil {
		if b.joined == nil {
			b.joined = map[*html.Node]*strings.Builder{}
		}
		whole = new(strings.Builder)
		whole.WriteString(n.Data)
		b.joined[n] = whole
	}
	whole.WriteString(text)
	n.Data = whole.String()
}

// find returns the index of the innermost open element of a name, or 0 if there
// is none or one of the kinds in limit is nearer.
func (b *builder) find(a atom.Atom, limit kind) int {
	i := len(b.open) - 1
	for ; b.open[i].atom != a; i-- {
		if i == 0 || b.open[i].kind&limit != 0 {
			return 0
		}
	}
	return i
}

func (b *builder) inTableScope(a atom.Atom) int {
	for i := len(b.open) - 1; i > 0; i-- {
		switch b.open[i].atom {
		case a:
			return i
		case atom.Table, atom.Template:
			return 0
		}
	}
	return 0
}

func (b *builder) indexOf(n *html.Node) int {
	i := len(b.open) - 1
	for i > 0 && b.open[i].Node != n {
		i--
	}
	return i
}

// closeAt closes the element at an index, with all that is in it. Index 0 stands for none.
func (b *builder) closeAt(i int) bool {
	if i == 0 {
		return false
	}
	if e := &b.open[i]; e.kind&scope != 0 && hasMarker(e.atom) {
		if b.lean && e.atom == atom.Td {
			b.fold(e.Node)
		}
		last := len(b.formatting) - 1
		for last > 0 && b.formatting[last] != nil {
			last--
		}
		b.formatting = b.formatting[:max(last, 0)]
	}
	b.open = b.open[:i]
	return true
}

func (b *builder) closeP() {
	if b.top().inP {
		b.closeAt(b.find(atom.P, 0))
	}
}

// closeImplied closes the elements that need no end tag, up to one of a name.
func (b *builder) closeImplied(except atom.Atom) {
	for b.top().kind&implied != 0 && b.top().atom != except {
		b.pop()
	}
}

func (b *builder) remove(i int) { b.open = slices.Delete(b.open, i, i+1) }
