package markdown

import (
	"cmp"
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
	fence := fenceFor(code, 3)
	c.line(noGap, fence+c.language(n))
	for line := range strings.SplitSeq(code, "\n") {
		if c.full() {
			return
		}
		c.line(newLine, line)
	}
	c.line(newLine, fence)
	c.part(blankLine)
}

// language returns what a pre, its code or its wrappers say that it is written in.
func (c *converter) language(pre *html.Node) string {
	for _, n := range []*html.Node{pre.FirstChild, pre, pre.Parent, pre.Parent.Parent} {
		if n == nil {
			continue
		}
		name, known := c.languages[n]
		if !known {
			name = languageOf(n)
			c.languages[n] = name
		}
		if name != "" {
			return name
		}
	}
	return ""
}

func languageOf(n *html.Node) string {
	const longest = 32
	name := cmp.Or(dom.Attr(n, "data-language"), dom.Attr(n, "data-lang"))
	for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
		for _, prefix := range []string{"language-", "lang-", "highlight-source-", "highlight-"} {
			if rest, ok := strings.CutPrefix(class, prefix); ok {
				name = cmp.Or(name, rest)
			}
		}
	}
	name = strings.ToLower(name)
	if name == "default" || name == "none" || name == "rouge" || len(name) > longest ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return name
}
