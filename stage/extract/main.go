package extract

import (
	"context"
	"fmt"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
)

// Main finds a page's main content. It drops a part for its markup, never for having
// little text or many links, so short pages and indexes keep their content.
//
// The zero Main takes the first of these that holds any text: the page's main
// element, its body without navigation, its whole body.
type Main struct {
	source string
	css    cascadia.Matcher
}

// NewMain returns a Main that takes the elements that a CSS selector matches.
// On a page where they hold no text, it does as the zero Main does.
func NewMain(css string) (Main, error) {
	matcher, err := parseCSS(css)
	if err != nil {
		return Main{}, fmt.Errorf("%q: %w", css, err)
	}
	return Main{css, matcher}, nil
}

// shape returns the options that a stage which uses m has through it.
func (m Main) shape() []string {
	if m.css == nil {
		return nil
	}
	return []string{"--content " + m.source}
}

// copy returns a new tree of the main content of a page, without navigation,
// controls, scripts, permalinks and what is hidden. It shares the page's attributes.
func (m Main) copy(ctx context.Context, p *stage.Page) (*html.Node, error) {
	doc, err := p.DOM()
	if err != nil {
		return nil, err
	}
	for _, css := range []cascadia.Matcher{m.css, cascadia.Selector(isMain)} {
		if css == nil {
			continue
		}
		content := newBlock()
		err := search(ctx, doc, css, false, func(n *html.Node) error {
			block := newBlock() // keeps inline matches apart
			pruner{}.copy(block, n, place{inContent: true})
			content.AppendChild(block)
			return nil
		})
		if err != nil || hasText(content) {
			return content, err
		}
	}
	content := newBlock()
	if (pruner{spared: spine(doc)}).copyChildren(content, doc, place{}); !hasText(content) {
		content = newBlock()
		pruner{keepChrome: true}.copyChildren(content, doc, place{})
	}
	return content, nil
}

func newBlock() *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
}

func isMain(n *html.Node) bool {
	return (n.DataAtom == atom.Main || dom.HasWord(n, "role", "main")) && !isHidden(n)
}

func hasText(n *html.Node) bool {
	return dom.Find(n, func(n *html.Node) bool { return n.Type == html.TextNode && !dom.IsBlank(n) }) != nil
}

// spine returns the elements that hold most of the text of a page. Whatever
// their class says, as in <div class="page sidebar">, they are not beside it.
func spine(doc *html.Node) map[*html.Node]bool {
	var size func(n *html.Node, note func(*html.Node, int)) int
	size = func(n *html.Node, note func(*html.Node, int)) (total int) {
		if n.Type == html.TextNode {
			return len(strings.TrimSpace(n.Data))
		}
		if dom.IsSource(n) || n.DataAtom == atom.A { // a long menu is still a menu
			return 0
		}
		for c := n.FirstChild; c != nil; c = c.NextSibling {
			total += size(c, note)
		}
		note(n, total)
		return total
	}
	whole, holders := size(doc, func(*html.Node, int) {}), map[*html.Node]bool{}
	size(doc, func(n *html.Node, part int) {
		if 4*part > 3*whole {
			holders[n] = true
		}
	})
	return holders
}
