package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// The endings of a selector that ask for something other than all of an element's text.
const (
	ownTextPart = "::text"
	htmlPart    = "::html"
)

// ownText returns the text in n that is in none of its elements.
func ownText(n *html.Node) string {
	var words []string
	for c := range n.ChildNodes() {
		if c.Type == html.TextNode {
			words = append(words, strings.Fields(c.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func innerHTML(n *html.Node) string {
	if n.DataAtom == atom.Script || n.DataAtom == atom.Style { // their text is not escaped
		return dom.Verbatim(n)
	}
	var b strings.Builder
	for c := range n.ChildNodes() {
		_ = html.Render(&b, c) // it fails only on a tree that no parser makes
	}
	return strings.TrimSpace(b.String())
}

// line is like [dom.Line], but keeps apart what only style sheets do: an old price
// and the new one in <del>9.00</del>7.50 or <i>$9</i><b>$7</b>.
func line(n *html.Node) string {
	if n.FirstChild == n.LastChild && (n.FirstChild == nil || n.FirstChild.Type == html.TextNode) {
		return dom.Line(n)
	}
	n = clone(n)
	var before string
	for c := range n.Descendants() {
		switch {
		case c.DataAtom == atom.Del || c.DataAtom == atom.Ins || c.DataAtom == atom.S || c.DataAtom == atom.Strike:
			c.InsertBefore(&html.Node{Type: html.TextNode, Data: " "}, c.FirstChild)
			c.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		case c.Type == html.TextNode:
			// Frameworks put comments within one text, and a search marks a part of a word.
			marked := c.Parent.DataAtom == atom.Mark
			if prev := c.PrevSibling; !marked && (prev == nil || prev.Type != html.CommentNode && prev.DataAtom != atom.Mark) && fuse(before, c.Data) {
				c.Data = " " + c.Data
			}
			before = c.Data
		}
	}
	return dom.Line(n)
}

// fuse reports whether two pieces of text are amounts that would read as one. "$"
// and "9" are not, and neither are "9" and ".50".
func fuse(a, b string) bool {
	end, _ := utf8.DecodeLastRuneInString(a)
	start, _ := utf8.DecodeRuneInString(b)
	return unicode.In(end, unicode.Nd, unicode.Sc) && unicode.In(start, unicode.Nd, unicode.Sc) &&
		strings.ContainsFunc(a, unicode.IsDigit) && strings.ContainsFunc(b, unicode.IsDigit)
}

// clone returns a copy of n and all in it, with no parent.
func clone(n *html.Node) *html.Node {
	copied := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	for c := range n.ChildNodes() {
		copied.AppendChild(clone(c))
	}
	return copied
}
