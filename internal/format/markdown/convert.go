// Package markdown writes a tree of HTML as CommonMark, with GitHub's tables and
// strikethrough, in one pass. The text of the page stays text: the only HTML in
// the result is the <br> within a table's cell.
package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A converter tells its writer what each element means.
type converter struct {
	writer
	base        *urlx.Base
	languages   map[*html.Node]string // one wrapper may hold many code blocks
	inItem      bool
	inSignature bool
	lastImage   string
	imageEnd    int // where that ends in the output
}

// Convert returns content as Markdown, with its URLs resolved against base, or
// [dom.ErrTooLarge]. Take scripts and the like out of the tree first.
func Convert(content *html.Node, base *urlx.Base) (string, error) {
	c := converter{base: base, languages: map[*html.Node]string{}}
	if c.node(content); c.full() {
		return "", dom.ErrTooLarge
	}
	return c.String(), nil
}

func (c *converter) children(n *html.Node) {
	for child := n.FirstChild; child != nil && !c.full(); child = child.NextSibling {
		c.node(child)
	}
}

func (c *converter) node(n *html.Node) {
	if n.Type == html.TextNode {
		c.text(n.Data)
		return
	}
	content := func() { c.children(n) }
	switch n.DataAtom {
	case atom.A:
		if target := c.target(n, "href"); target != "" {
			c.marked(mark{"[", "](" + target + ")"}, content)
		} else {
			content()
		}
	case atom.Img:
		c.image(n)
	case atom.B, atom.Strong:
		c.emphasis("**", content)
	case atom.I, atom.Em, atom.Cite, atom.Dfn, atom.Var:
		c.emphasis("*", content)
	case atom.Del, atom.S, atom.Strike:
		c.marked(mark{"~~", "~~"}, content)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		c.inlineCode(n)
	case atom.Br:
		if c.gap == lineBreak {
			c.part(blankLine)
		}
		c.part(lineBreak)
	case atom.Pre:
		c.codeBlock(n)
	case atom.Ul, atom.Ol, atom.Menu, atom.Dl:
		c.list(n)
	default:
		if dom.IsBlock(n) {
			c.block(n)
		} else {
			content()
		}
	}
}

// emphasis is left out within code, which it would cut into pieces.
func (c *converter) emphasis(syntax string, content func()) {
	if c.inCode {
		content()
	} else {
		c.marked(mark{syntax, syntax}, content)
	}
}

// target returns an attribute as a link's destination, or "" if it leads nowhere.
func (c *converter) target(n *html.Node, attr string) string {
	ref, ok := dom.Lookup(n, attr)
	if !ok {
		return ""
	}
	url, err := c.base.Resolve(ref)
	c.spent += len(url)
	if scheme, _, _ := strings.Cut(url, ":"); err != nil || scheme == "javascript" || scheme == "vbscript" || scheme == "data" {
		return ""
	}
	url, _, _ = urlx.CutUserinfo(url)
	return destination(url)
}

func (c *converter) image(n *html.Node) {
	alt, described := dom.Lookup(n, "alt")
	src := c.target(n, "src")
	if alt = strings.TrimSpace(alt); src == "" || described && alt == "" { // an empty alt marks decoration
		c.text(alt)
		return
	}
	if src == c.lastImage && len(c.out) == c.imageEnd { // its larger self, shown on hover
		return
	}
	c.prepare('!')
	c.out = append(c.out, "!["...)
	c.open = append(c.open, mark{"[", "](" + src + ")"})
	dom.Words(alt, c.escape, func() { c.out = append(c.out, ' ') })
	c.closeTo(len(c.open)-1, false)
	c.lastImage, c.imageEnd = src, len(c.out)
}

func (c *converter) block(n *html.Node) {
	content := func() { c.children(n) }
	if n.DataAtom == atom.P && followsLabel(n) {
		c.part(space)
	} else {
		c.apart()
	}
	switch level := dom.HeadingLevel(n); {
	case c.flat != "":
		content()
	case level > 0 && dom.Find(n, isVisible) != nil:
		c.line(noGap, strings.Repeat("#", level)+" ")
		c.flatly(" ", content)
	case n.DataAtom == atom.Hr && len(c.out) > 0 && !c.due():
		c.line(blankLine, "---")
	case n.DataAtom == atom.Blockquote:
		c.nest("> ", "> ", content)
	case isCaption(n):
		c.emphasis("**", content)
	default:
		if !c.table(n) {
			content()
		}
	}
	c.apart()
}

// followsLabel reports whether a paragraph has a label beside it, as a footnote has.
func followsLabel(p *html.Node) bool {
	n := p.PrevSibling
	if n != nil && dom.IsBlank(n) {
		n = n.PrevSibling
	}
	return n != nil && n.DataAtom == atom.Span && dom.HasWord(n, "class", "label")
}

// isCaption reports whether a block is the title of what follows, and no heading.
func isCaption(n *html.Node) bool {
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		if class == "caption" || class == "rubric" || class == "admonition-title" {
			return true
		}
	}
	return n.DataAtom == atom.Caption || n.DataAtom == atom.Summary || n.DataAtom == atom.Legend
}

// apart asks for a blank line, unless a bullet waits for its first word.
func (c *converter) apart() {
	if !c.due() || c.gap < newLine {
		c.part(blankLine)
	}
}

func isVisible(n *html.Node) bool {
	return n.Type == html.TextNode && !dom.IsBlank(n) || n.DataAtom == atom.Img && dom.Attr(n, "alt") != ""
}
