package content

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/boost"
	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// An outline is a tidied page as the model sees it: a tree of parts, whose leaves are the
// passages that are kept or dropped whole, such as a paragraph, a plain list or a table.
type outline struct {
	clues
	parts    []part  // in document order; the first is the body
	passages []*part // the leaves that have words
	tokens   []boost.Token
	marks    map[*html.Node]bool // true for a root of the marking, and false for chrome

	titleWords, descriptionWords wordSet
}

// A part is an element, or a run of text and inline elements between blocks.
type part struct {
	tally
	first, last *html.Node // the element, or the ends of the run
	parent      int        // an index in parts, like end
	end         int        // where its descendants end
	depth       int
	isRun       bool
	within      setting
	shape       boost.Token // the same for parts with the same tag and first class
	path        boost.Token // the same for parts of one shape within parts of one shape
	names, text span        // in tokens: of its tag and attributes, and of its first words
	opening     int         // the index in passages of its first one
}

type span struct{ start, end int }

func (o *outline) tokensOf(s span) []boost.Token { return o.tokens[s.start:s.end] }

// A setting is a set of the kinds of element that a part is, or is in.
type setting uint16

const (
	marked setting = 1 << iota // as content, by the markup
	withinMain
	withinArticle
	withinNav
	withinAside
	withinHeader
	withinFooter
	withinForm
	withinFigure
	withinItem
	withinLink
	withinNoscript
	withinTable
	withinControl
	withinDialog // the first that is no feature
)

func (o *outline) settingOf(n *html.Node, outer setting) setting {
	if isRoot, ok := o.marks[n]; isRoot {
		outer |= marked
	} else if ok {
		outer &^= marked
	}
	if isMain(n) {
		return outer | withinMain
	}
	if isDialog(n) {
		outer |= withinDialog
	}
	switch n.DataAtom {
	case atom.Article:
		return outer | withinArticle
	case atom.Nav:
		return outer | withinNav
	case atom.Aside:
		return outer | withinAside
	case atom.Header:
		return outer | withinHeader
	case atom.Footer:
		return outer | withinFooter
	case atom.Form:
		return outer | withinForm
	case atom.Figure:
		return outer | withinFigure
	case atom.Li:
		return outer | withinItem
	case atom.A:
		return outer | withinLink
	case atom.Noscript:
		return outer | withinNoscript
	case atom.Table:
		return outer | withinTable
	case atom.Button, atom.Label, atom.Summary:
		return outer | withinControl
	}
	return outer
}

// maxParts bounds the model's time and memory. A larger page is read by its markup.
const maxParts = 30_000

// read fills the outline, and reports whether the page is small enough for that.
func (o *outline) read(body *html.Node, c clues, m *marking) bool {
	*o = outline{clues: c, parts: o.parts[:0], passages: o.passages[:0], tokens: o.tokens[:0], marks: make(map[*html.Node]bool, len(m.chrome)+1)}
	for _, n := range m.chrome {
		o.marks[n] = false
	}
	for _, n := range m.roots {
		o.marks[n] = true
	}
	o.fill(&o.titleWords, c.title)
	o.fill(&o.descriptionWords, c.description)
	text := span{0, len(o.tokens)}
	o.nameElement(body, text.end)
	o.parts = append(o.parts, part{first: body, last: body, within: o.settingOf(body, 0), text: text, names: span{text.end, len(o.tokens)}})
	if o.readChildren(0); len(o.parts) > maxParts {
		return false
	}
	for i := range o.parts {
		p := &o.parts[i]
		if p.opening = len(o.passages); p.end == i+1 && p.words > 0 {
			o.passages = append(o.passages, p)
		}
	}
	return true
}

func (o *outline) readChildren(parent int) {
	for n := o.parts[parent].first.FirstChild; n != nil && len(o.parts) <= maxParts; n = n.NextSibling {
		if dom.IsBlank(n) {
			continue
		}
		i, outer := len(o.parts), &o.parts[parent]
		p := part{first: n, parent: parent, end: i + 1, depth: outer.depth + 1, isRun: !isBox(n), within: outer.within}
		for p.isRun && n.NextSibling != nil && !isBox(n.NextSibling) {
			n = n.NextSibling
		}
		if p.last = n; !p.isRun {
			p.within = o.settingOf(n, outer.within)
			p.shape = shapeOf(n)
		}
		p.path = p.shape + 31*(outer.shape+31*o.parts[outer.parent].shape)
		o.parts = append(o.parts, p)
		if p.isRun || isPassage(n) {
			o.measure(&o.parts[i])
		} else {
			o.readChildren(i)
		}
		if p := &o.parts[i]; p.words > 0 {
			o.name(p)
		}
		o.parts[parent].add(&o.parts[i].tally)
	}
	o.parts[parent].end = len(o.parts)
}

// isBox reports whether a node is a block, or holds one.
func isBox(n *html.Node) bool {
	return dom.IsBlock(n) || n.FirstChild != nil && (n.DataAtom == atom.Noscript || holds(n, dom.IsBlock))
}

// isPassage reports whether a box makes no sense in pieces.
func isPassage(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Blockquote, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return !holds(n, func(n *html.Node) bool { return n.DataAtom == atom.Div && n.FirstChild != n.LastChild })
	case atom.Ul, atom.Ol, atom.Dl:
		return !holds(n, func(n *html.Node) bool {
			return n.DataAtom == atom.Div && !dom.IsAlone(n) || n.DataAtom == atom.Article || dom.HeadingLevel(n) > 0
		})
	case atom.Table:
		headed := false
		return !holds(n, func(n *html.Node) bool {
			headed = headed || n.DataAtom == atom.Th
			return n.DataAtom == atom.Table || !headed && (n.DataAtom == atom.Ul || dom.HeadingLevel(n) > 0 || (n.DataAtom == atom.P || n.DataAtom == atom.Div) && !dom.IsAlone(n))
		})
	}
	return !holds(n, dom.IsBlock)
}

// cut removes the parts that are not kept. A part that holds a kept one is kept.
func (o *outline) cut(kept []bool) {
	for i := 1; i < len(o.parts); i++ {
		p := &o.parts[i]
		if kept[i] {
			continue
		}
		for p.first.Parent != nil && p.first != p.last {
			detach(p.last.PrevSibling)
		}
		// An empty block stays, to keep the text around it apart.
		become(p.last, atom.Div)
		empty(p.last)
		p.last.Attr, i = nil, p.end-1
	}
}
