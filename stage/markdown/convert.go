package markdown

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/dom"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A converter tells its writer what each element means.
type converter struct {
	writer
	base   *urlx.Base
	inItem bool
}

func convert(content *html.Node, base *urlx.Base) (string, error) {
	c := converter{base: base}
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
		c.codeSpan(content)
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

func (c *converter) codeSpan(content func()) {
	outer := c.inCode
	c.inCode = true
	content()
	c.inCode = outer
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
	c.prepare('!')
	c.out = append(c.out, "!["...)
	c.open = append(c.open, mark{"[", "](" + src + ")"})
	dom.Words(alt, c.escape, func() { c.out = append(c.out, ' ') })
	c.closeTo(len(c.open)-1, false)
}

func (c *converter) block(n *html.Node) {
	content := func() { c.children(n) }
	c.apart()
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
	default:
		if !c.table(n) {
			content()
		}
	}
	c.apart()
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
	c.line(noGap, fence+language(n))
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
func language(pre *html.Node) string {
	near := []*html.Node{pre.FirstChild, pre, pre.Parent, pre.Parent.Parent}
	for _, n := range near {
		if n == nil {
			continue
		}
		name := cmp.Or(dom.Attr(n, "data-language"), dom.Attr(n, "data-lang"))
		for class := range strings.FieldsSeq(dom.Attr(n, "class")) {
			for _, prefix := range []string{"language-", "lang-", "highlight-source-", "highlight-"} {
				if rest, ok := strings.CutPrefix(class, prefix); ok {
					name = cmp.Or(name, rest)
				}
			}
		}
		switch name = strings.ToLower(name); {
		case name == "default", name == "none", name == "rouge":
		case name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") == "":
			return name
		}
	}
	return ""
}
