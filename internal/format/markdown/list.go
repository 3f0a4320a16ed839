package markdown

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A list is the state of a list between its items. A definition list is written
// as a list of its terms, each with its definitions under it.
type list struct {
	ordered bool
	begun   bool
	number  int
	gap     gap // before the next item
}

func (c *converter) list(n *html.Node) {
	l := list{ordered: n.DataAtom == atom.Ol, number: 1, gap: blankLine}
	if start, ok := dom.Number(n, "start"); ok && start >= 0 && start < 1e8 {
		l.number = start
	}
	if c.inItem {
		l.gap = newLine
	}
	c.items(n, &l)
	c.apart()
}

func (c *converter) items(parent *html.Node, l *list) {
	for n := parent.FirstChild; n != nil && !c.full(); n = n.NextSibling {
		switch {
		case dom.IsBlank(n):
		case n.DataAtom == atom.Div && parent.DataAtom == atom.Dl:
			c.items(n, l)
		case n.DataAtom == atom.Li && !isSection(n):
			c.item(l, func() { c.children(n) })
		case n.DataAtom == atom.Dt:
			c.item(l, func() {
				c.children(n)
				for next := n.NextSibling; next != nil && (next.DataAtom == atom.Dd || dom.IsBlank(next)); next = next.NextSibling {
					if n = next; n.DataAtom == atom.Dd {
						c.part(lineBreak)
						c.children(n)
					}
				}
			})
		default:
			c.apart()
			c.node(n)
			l.gap = blankLine
		}
	}
}

func (c *converter) item(l *list, content func()) {
	marker := "- "
	if l.ordered {
		if !l.begun && l.number != 1 { // only a 1 can interrupt a paragraph
			l.gap = blankLine
		}
		marker = strconv.Itoa(l.number) + ". "
		l.number++
	}
	if c.flat != "" {
		c.part(lineBreak)
		content()
		return
	}
	if !c.due() {
		c.gap = l.gap
	}
	outer, blanks, size := c.inItem, c.blanks, len(c.out)+len(c.code)
	if c.gap == blankLine && len(c.out) > 0 {
		blanks++ // the one before the item
	}
	c.inItem = true
	c.nest(marker, strings.Repeat(" ", len(marker)), content)
	c.inItem = outer
	if len(c.out)+len(c.code) > size {
		if l.begun, l.gap = true, newLine; c.blanks > blanks {
			l.gap = blankLine
		}
	}
}

// isSection reports whether an item is a section of the page, which a list only
// lays out.
func isSection(item *html.Node) bool {
	for n := item.FirstChild; n != nil; {
		switch {
		case dom.IsBlank(n), n.Type == html.ElementNode && n.FirstChild == nil:
			n = n.NextSibling
		case n.DataAtom == atom.Section, n.DataAtom == atom.Article, dom.HeadingLevel(n) > 0:
			return true
		case n.DataAtom == atom.Li:
			return false
		default:
			n = n.FirstChild
		}
	}
	return false
}
