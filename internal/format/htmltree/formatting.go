package htmltree

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxFormatting bounds the active formatting elements that are looked at for one tag.
const maxFormatting = 64

func (b *builder) startFormatting() {
	b.reopenFormatting()
	n, alike := b.insert(), 0
	for i := len(b.formatting) - 1; i >= max(len(b.formatting)-maxFormatting, 0) && b.formatting[i] != nil; i-- {
		if old := b.formatting[i]; old.DataAtom == n.DataAtom && sameAttributes(old.Attr, n.Attr) {
			if alike++; alike == 3 { // the standard keeps three of a kind
				b.formatting = slices.Delete(b.formatting, i, i+1)
				break
			}
		}
	}
	b.formatting = append(b.formatting, n)
}

func sameAttributes(a, b []html.Attribute) bool {
	const many = 16
	if len(a) != len(b) || len(a) > many {
		return slices.Equal(a, b)
	}
	return !slices.ContainsFunc(a, func(attr html.Attribute) bool { return !slices.Contains(b, attr) })
}

// reopenFormatting opens again the formatting elements that the end of a block has closed.
func (b *builder) reopenFormatting() {
	if n := len(b.formatting); n > 0 && b.formatting[n-1] != nil {
		b.reopen()
	}
}

func (b *builder) reopen() {
	first := len(b.formatting)
	for first > 0 && b.formatting[first-1] != nil && b.indexOf(b.formatting[first-1]) == 0 {
		first--
	}
	closed := b.formatting[first:]
	if len(closed) > b.clones || len(closed) > 0 && len(b.open)+len(closed) > maxDepth { // the tree would outgrow the page
		b.formatting, b.limited = b.formatting[:first], true
		return
	}
	for i, old := range closed {
		closed[i] = b.clone(old)
		b.attach(closed[i])
		b.push(closed[i], old.DataAtom, formatting)
	}
}

func (b *builder) clone(old *html.Node) *html.Node {
	n := b.node(html.ElementNode, old.Data)
	n.DataAtom, n.Attr = old.DataAtom, old.Attr
	b.clones--
	return n
}

// active returns the place of an element in the list of formatting elements, after its last marker, or -1.
func (b *builder) active(a atom.Atom) int {
	for i := len(b.formatting) - 1; i >= 0 && b.formatting[i] != nil; i-- {
		if b.formatting[i].DataAtom == a {
			return i
		}
	}
	return -1
}

func (b *builder) forget(n *html.Node) {
	if i := slices.Index(b.formatting, n); i >= 0 {
		b.formatting = slices.Delete(b.formatting, i, i+1)
	}
}

// closeLink ends a link where the next one starts.
func (b *builder) closeLink() {
	if at := b.active(atom.A); at >= 0 {
		link := b.formatting[at]
		b.endFormatting(atom.A)
		if b.forget(link); b.indexOf(link) > 0 {
			b.remove(b.indexOf(link))
		}
	}
}

// endFormatting is the standard's adoption agency algorithm.
func (b *builder) endFormatting(a atom.Atom) {
	if top, last := b.top(), len(b.formatting)-1; top.atom == a {
		if last >= 0 && b.formatting[last] == top.Node {
			b.formatting = b.formatting[:last]
			b.pop()
			return
		} else if !slices.Contains(b.formatting, top.Node) {
			b.pop()
			return
		}
	}
	for range 8 {
		at := b.active(a)
		if at < 0 {
			b.endOther(a.String())
			return
		}
		n := b.formatting[at]
		i := b.indexOf(n)
		if i > 0 && b.find(a, scope) == 0 {
			return
		}
		inner := slices.IndexFunc(b.open[i:], func(e element) bool { return e.kind&special != 0 })
		if i == 0 || inner < 0 {
			b.closeAt(i)
			b.forget(n)
			return
		}
		b.adopt(i, i+inner)
	}
}

// adopt moves the open block at index j out of the formatting element at i, and puts
// a copy of that around the block's content.
func (b *builder) adopt(i, j int) {
	outer, block := b.open[i], b.open[j].Node
	moved, after := block, outer.Node // the copy follows after in the list of formatting elements
	for k, steps := j-1, 1; k > i; k, steps = k-1, steps+1 {
		at := slices.Index(b.formatting, b.open[k].Node)
		if at < 0 || steps > 3 {
			b.hard = b.hard || at >= 0 || b.open[k].kind&foreign != 0
			b.forget(b.open[k].Node)
			b.remove(k)
			continue
		}
		between := b.clone(b.open[k].Node)
		if b.open[k].Node, b.formatting[at] = between, between; moved == block {
			after = between
		}
		between.AppendChild(detached(moved))
		moved = between
	}
	if parent := b.open[i-1]; parent.kind&fosters != 0 {
		b.foster(detached(moved))
	} else {
		parent.AppendChild(detached(moved))
	}
	twin := b.clone(outer.Node)
	for block.FirstChild != nil {
		twin.AppendChild(detached(block.FirstChild))
	}
	block.AppendChild(twin)
	b.formatting = slices.Insert(b.formatting, slices.Index(b.formatting, after)+1, twin)
	b.forget(outer.Node)
	b.remove(i)
	j = b.indexOf(block)
	b.open = slices.Insert(b.open, j+1, element{twin, outer.atom, outer.kind, b.open[j].mode, b.open[j].inP})
}

func detached(n *html.Node) *html.Node {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
	return n
}
