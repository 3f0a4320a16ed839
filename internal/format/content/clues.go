package content

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// clues are what a page says of itself beside its text.
type clues struct {
	title, description string
	mains              []*html.Node // the outermost main elements
	genres             genre
	generated          bool // by a tool for documentation
	doxygen            bool
	typesets           bool // it loads MathJax or KaTeX
}

// A genre is a set of the kinds of page that Open Graph and schema.org name.
type genre uint8

const (
	article genre = 1 << iota
	product
	discussion
	collection
)

func (c *clues) note(n *html.Node) {
	switch content := dom.Attr(n, "content"); n.DataAtom {
	case atom.Title:
		c.title = cmp.Or(c.title, dom.Line(n))
	case atom.Link:
		href := dom.Attr(n, "href")
		c.typesets = c.typesets || strings.Contains(href, "katex")
		c.generated = c.generated || strings.Contains(href, "_static/pygments.css") // Sphinx does not always name itself
	default:
		switch cmp.Or(dom.Attr(n, "name"), dom.Attr(n, "property")) {
		case "description", "og:description":
			c.description = cmp.Or(c.description, content)
		case "og:type":
			c.noteType(content)
		case "generator", "Generator", "GENERATOR":
			c.doxygen = c.doxygen || mentions(content, "doxygen")
			c.generated = c.generated || mentions(content, "docutils", "sphinx", "docbook", "javadoc", "doxygen", "rustdoc", "mkdocs", "docusaurus",
				"mdbook", "bookdown", "gitbook", "vitepress", "vuepress", "starlight", "antora", "asciidoc", "makeinfo", "texi2", "exdoc", "pandoc", "gtk-doc", "mediawiki")
		}
	}
}

func (c *clues) noteType(name string) {
	switch strings.ToLower(name) {
	case "article", "newsarticle", "blogposting":
		c.genres |= article
	case "product", "productgroup", "og:product":
		c.genres |= product
	case "discussionforumposting", "qapage":
		c.genres |= discussion
	case "collectionpage", "itemlist", "product.group":
		c.genres |= collection
	}
}

// script notes what a script tells, and reports whether it stays, as a formula.
func (td *tidier) script(n *html.Node) bool {
	if isTeXScript(n) {
		return rewriteFormula(n, traits{})
	}
	kind, text := dom.Attr(n, "type"), ""
	if n.FirstChild != nil {
		text = n.FirstChild.Data
	}
	const start = 200
	td.typesets = td.typesets || mentions(dom.Attr(n, "src"), "mathjax", "katex") || strings.Contains(text[:min(len(text), start)], "MathJax")
	for found := kind == "application/ld+json"; found; {
		if _, text, found = strings.Cut(text, `"@type"`); found {
			name, _, _ := strings.Cut(strings.TrimLeft(text, ` :["`), `"`)
			td.noteType(name)
		}
	}
	return false
}
