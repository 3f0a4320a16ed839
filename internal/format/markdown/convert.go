// Package markdown writes a tree of HTML as CommonMark, with GitHub's tables and
// strikethrough, in one pass. The text of the page stays text: the only HTML in
// the result is the <br> within a table's cell.
package markdown

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A converter tells its writer what each element means.
type converter struct {
	writer
	base                *urlx.Base
	headings            []Heading
	wantsHeadings       bool
	inItem              bool
	inSignature         bool
	lastLink, lastImage mark
	imageEnd            int // where that ends in the output
}

// A Document is Markdown, and where its sections start.
type Document struct {
	Text     string
	Headings []Heading
}

// A Heading starts a section.
type Heading struct {
	Offset, Level int
	Text, Anchor  string
}

// writers holds the memory of converters.
var writers = sync.Pool{New: func() any { return new(writer) }}

// Convert returns a tree that package content has tidied as Markdown, with its URLs resolved
// against base, or [dom.ErrTooLarge]. The headings are there only if they are asked for.
func Convert(content *html.Node, base *urlx.Base, headings bool) (Document, error) {
	const keptBytes = 4 << 20
	w := writers.Get().(*writer) //nolint:errcheck // the pool holds nothing else
	c := converter{base: base, wantsHeadings: headings}
	c.out, c.targets, c.code = w.out[:0], w.targets[:0], w.code[:0]
	c.node(content)
	if c.closeAll(); c.full() {
		return Document{}, dom.ErrTooLarge
	}
	if len(c.out)+c.spent <= keptBytes {
		*w = c.writer
		defer writers.Put(w)
	}
	return c.document(), nil
}

func (c *converter) document() Document {
	var text strings.Builder
	text.Grow(len(c.out))
	copied := 0
	for i, h := range c.headings {
		writeClean(&text, c.out[copied:h.Offset])
		c.headings[i].Offset, copied = text.Len(), h.Offset
	}
	writeClean(&text, c.out[copied:])
	return Document{text.String(), c.headings}
}

func writeClean(dst *strings.Builder, text []byte) {
	for part := range bytes.SplitSeq(text, []byte(erased)) {
		if !utf8.Valid(part) {
			part = bytes.ToValidUTF8(part, []byte("\uFFFD"))
		}
		dst.Write(part)
	}
}

func (c *converter) children(n *html.Node) {
	if n.Type == html.TextNode { // a cell of a lean tree
		c.text(n.Data)
	}
	for child := n.FirstChild; child != nil && !c.full(); child = child.NextSibling {
		c.node(child)
	}
}

func (c *converter) node(n *html.Node) {
	if n.Type == html.TextNode && n.DataAtom == 0 {
		c.text(n.Data)
		return
	} else if n.Type == html.RawNode {
		c.raw(n.Data)
		return
	}
	content := func() { c.children(n) }
	switch n.DataAtom {
	case atom.A:
		if link, ok := c.target(n, "href", &c.lastLink); ok {
			c.marked(link, content)
		} else {
			content()
		}
	case atom.Img:
		c.image(n)
	case atom.Iframe:
		if link, ok := c.target(n, "src", &c.lastLink); ok {
			c.part(space)
			c.marked(link, func() { c.text(dom.Attr(n, "title")) })
			c.part(space)
		}
	case atom.B, atom.Strong:
		c.emphasis(bold, content)
	case atom.I, atom.Em, atom.Cite, atom.Dfn, atom.Var:
		c.emphasis(italic, content)
	case atom.Del, atom.S, atom.Strike:
		c.marked(mark{emphasis: struck}, content)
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

// emphasis is left out within code, which it would cut into pieces, and a heading is bold already.
func (c *converter) emphasis(e emphasis, content func()) {
	if c.inCode || e == bold && c.flat == " " {
		content()
	} else {
		c.marked(mark{emphasis: e}, content)
	}
}

// target returns the mark of a link to an attribute's URL, unless that leads nowhere. It
// is the last one again if the URL is the same.
func (c *converter) target(n *html.Node, attr string, last *mark) (link mark, ok bool) {
	ref, ok := dom.Lookup(n, attr)
	if !ok {
		return link, false
	}
	start := len(c.targets)
	all, err := c.base.AppendResolve(c.targets, ref)
	url := all[start:]
	if c.spent += len(url); err != nil || c.full() {
		return link, false
	}
	if !isPlainURL(url) {
		if scheme, _, _ := bytes.Cut(url, []byte(":")); slices.Contains([]string{"javascript", "vbscript", "data"}, string(scheme)) {
			return link, false
		}
		public, _, _ := urlx.CutUserinfo(string(url))
		all = appendDestination(all[:start], public)
	}
	if bytes.Equal(all[start:], all[last.start:last.end]) {
		c.targets = all[:start]
	} else {
		c.targets, *last = all, mark{start: int32(start), end: int32(len(all))}
	}
	return *last, true
}

func (c *converter) image(n *html.Node) {
	alt, described := dom.Lookup(n, "alt")
	last := c.lastImage
	src, ok := c.target(n, "src", &c.lastImage)
	if alt = strings.TrimSpace(alt); !ok || described && alt == "" { // an empty alt marks decoration
		c.text(alt)
		return
	}
	if src == last && len(c.out) == c.imageEnd { // its larger self, shown on hover
		return
	}
	c.prepare('!')
	c.out = append(c.out, "!["...)
	c.open = append(c.open, src)
	dom.Words(alt, c.escape, func() { c.out = append(c.out, ' ') })
	c.closeTo(len(c.open)-1, false)
	c.imageEnd = len(c.out)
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
	case level > 0 && shows(n):
		c.line(noGap, "###### "[6-level:])
		if c.wantsHeadings && len(c.indent) == 0 {
			c.headings = append(c.headings, Heading{c.start, level, dom.Line(n), dom.Attr(n, "id")})
		}
		c.flatly(" ", content)
	case n.DataAtom == atom.Hr && len(c.out) > 0 && !c.due():
		c.line(blankLine, "---")
	case n.DataAtom == atom.Blockquote:
		c.nest("> ", "> ", content)
	case n.DataAtom == atom.Tr && dom.Find(n, breaksLine) == nil: // in a table that lays out the page
		for cell := range n.ChildNodes() {
			c.children(cell)
			c.part(space)
		}
	case isCaption(n):
		c.emphasis(bold, content)
	default:
		if !c.table(n) {
			content()
		}
	}
	c.apart()
}

func breaksLine(n *html.Node) bool {
	return n.DataAtom != atom.Td && n.DataAtom != atom.Th && dom.IsBlock(n) || n.DataAtom == atom.Br && n.NextSibling != nil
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
	for class := dom.Attr(n, "class"); class != ""; {
		var name string
		if name, class, _ = strings.Cut(class, " "); name == "caption" || name == "rubric" || name == "admonition-title" {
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

func shows(n *html.Node) bool { return n != nil && (isVisible(n) || dom.Find(n, isVisible) != nil) }

func isVisible(n *html.Node) bool {
	return n.Type != html.ElementNode && !dom.IsBlank(n) || n.DataAtom == atom.Iframe || n.DataAtom == atom.Img && dom.Attr(n, "alt") != ""
}
