package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

func (c *converter) inlineCode(n *html.Node) {
	switch {
	case c.inCode || c.inSignature:
		c.children(n)
	case isSignature(n):
		c.inSignature = true
		c.children(n)
		c.inSignature = false
	default:
		c.codeSpan(func() { c.children(n) })
	}
}

func (c *converter) codeSpan(content func()) {
	outer := c.inCode
	c.inCode = true
	content()
	c.inCode = outer
}

// isSignature reports whether code has links in some of its parts. A code span
// cannot hold a link, and a span for each part is harder to read than none.
func isSignature(code *html.Node) bool {
	return code.FirstChild != code.LastChild &&
		dom.Find(code, func(n *html.Node) bool { return n.DataAtom == atom.A && dom.Attr(n, "href") != "" }) != nil
}

func (c *converter) codeBlock(n *html.Node) {
	code := strings.ReplaceAll(dom.Verbatim(n), "\r", "\n")
	if code == "" {
		return
	}
	c.apart()
	if c.flat != "" {
		for line := range strings.SplitSeq(code, "\n") {
			c.codeSpan(func() { c.text(line) })
			c.part(lineBreak)
		}
		return
	}
	c.fenced(code, dom.Attr(n, "data-lang"))
}

func (c *converter) fenced(code, language string) {
	fence := fenceFor(code, 3)
	c.line(noGap, fence+language)
	for line := range strings.SplitSeq(code, "\n") {
		if c.full() {
			return
		}
		c.line(newLine, line)
	}
	c.line(newLine, fence)
	c.part(blankLine)
}
