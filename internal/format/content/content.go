// Package content finds the main content of a page, and rewrites it so that its meaning
// survives as text or Markdown.
//
// It tidies the page's tree, and sees what the markup marks as content. That is the answer
// for documentation, short pages and indexes. On other pages a small model decides.
package content

import (
	"slices"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// Options are what the user says of a page.
type Options struct {
	Chosen  []*html.Node // the content, if these hold any; a body is taken with its chrome
	Without []*html.Node // no part of it
	Model   *Model       // nil for the built-in one
}

// Main cuts a page down to its main content, and returns the root of that.
func Main(doc *html.Node, opt Options) (root *html.Node, isChosen bool) {
	for _, n := range opt.Without {
		blank(n)
	}
	c, chosen := tidy(doc, opt.Chosen)
	if marking := markRoots(chosen); marking != nil {
		return marking.cut(), true
	}
	body := bodyOf(doc)
	marking := markedContent(body, c.mains)
	if c.generated {
		return marking.cut(), false
	}
	w := workspaces.Get().(*workspace) //nolint:errcheck // the pool holds nothing else
	defer workspaces.Put(w)
	if !w.outline.read(body, c, marking) || w.outline.isShort() {
		return marking.cut(), false
	}
	if w.sheet.describe(&w.outline); opt.Model == nil {
		opt.Model = builtIn()
	}
	kept := w.outline.choose(opt.Model.judge(&w.sheet))
	if w.outline.isTooLittle(kept) {
		return marking.cut(), false
	}
	w.outline.cut(kept)
	return body, false
}

type workspace struct {
	outline outline
	sheet   sheet
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// blank leaves an element with nothing in it. A block or a cell still keeps its neighbours apart.
func blank(n *html.Node) {
	if n.Attr = nil; !dom.IsBlock(n) && n.DataAtom != atom.Html {
		become(n, atom.Span)
	}
	for n.FirstChild != nil {
		detach(n.FirstChild)
	}
}

// tidy returns those of the chosen elements that were in the page.
func tidy(doc *html.Node, chosen []*html.Node) (clues, []*html.Node) {
	td := tidier{hasDialog: sync.OnceValue(func() bool { return holds(doc, isDialog) })}
	for _, n := range chosen { // they count even if they are hidden, or in what is
		for ; n != nil && !td.shown[n]; n = n.Parent {
			if td.shown == nil {
				td.shown = map[*html.Node]bool{}
			}
			td.shown[n] = true
		}
	}
	chosen = slices.DeleteFunc(chosen, func(n *html.Node) bool { return !isWithin(n, doc) })
	td.children(doc, 0)
	td.dropVeiled(doc)
	td.mains = slices.DeleteFunc(td.mains, func(n *html.Node) bool { return !isWithin(n, doc) })
	if td.doxygen {
		tidyDoxygen(doc)
	}
	td.findTeX()
	td.labelPanels()
	return td.clues, chosen
}
