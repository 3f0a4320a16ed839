package extract

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A pruner copies a tree without what a reader would skip.
type pruner struct {
	keepChrome bool
	spared     map[*html.Node]bool // not chrome, whatever their names say
}

// A place is what an element's ancestors say about it.
type place struct {
	inContent bool // in the main element, an article or a section
	inHeading bool
	inCode    bool
}

func (pr pruner) copyChildren(dst, src *html.Node, at place) {
	for n := src.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			appendText(dst, n.Data)
		case n.Type != html.ElementNode, isUnread(n, at), !pr.keepChrome && pr.isChrome(n, at):
		case n.DataAtom == atom.A && isInPage(n) && (at.inHeading || dom.HasWord(n, "role", "doc-backlink")):
			pr.copyChildren(dst, n, at)
		case n.DataAtom == atom.Span && at.inCode && n.FirstChild == n.LastChild: // highlighting: most of the elements of some pages
			pr.copyChildren(dst, n, at)
		case n.DataAtom == atom.Sup:
			before, after := exponent(n)
			appendText(dst, before)
			pr.copyChildren(dst, n, at)
			appendText(dst, after)
		default:
			pr.copy(dst, n, at)
		}
	}
}

func (pr pruner) copy(dst, n *html.Node, at place) {
	at.inContent = at.inContent || n.DataAtom == atom.Article || n.DataAtom == atom.Section
	at.inHeading = at.inHeading || dom.HeadingLevel(n) > 0
	at.inCode = at.inCode || n.DataAtom == atom.Pre || n.DataAtom == atom.Code
	twin := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	dst.AppendChild(twin)
	pr.copyChildren(twin, n, at)
}

func appendText(dst *html.Node, text string) {
	if text != "" {
		dst.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	}
}

// exponent returns what goes around a superscript, so that 2³¹ does not become
// 231. Footnote marks, ordinals and trade marks need nothing.
func exponent(sup *html.Node) (before, after string) {
	if dom.Find(sup, func(n *html.Node) bool { return n.DataAtom == atom.A || n.DataAtom == atom.Sup }) != nil {
		return "", ""
	}
	text := dom.Line(sup)
	switch text {
	case "st", "nd", "rd", "th", "TM", "SM":
		return "", ""
	}
	if !strings.ContainsFunc(text, isAlphanumeric) || text[0] == '[' {
		return "", ""
	}
	if text[0] != '(' && strings.ContainsFunc(strings.TrimLeft(text, "-−"), func(r rune) bool { return !isAlphanumeric(r) }) {
		return "^(", ")"
	}
	return "^", ""
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isUnread reports whether an element is no part of the text that a page shows.
func isUnread(n *html.Node, at place) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Svg, atom.Select, atom.Datalist, atom.Textarea, atom.Audio, atom.Video, atom.Annotation, atom.Rp:
		return true
	case atom.Html, atom.Body: // hidden only until a script has run
		return false
	case atom.Button: // but an accordion has its headings in buttons
		return !at.inHeading && dom.Attr(n, "aria-expanded") == ""
	case atom.A:
		if isInPage(n) && isAid(n) {
			return true
		}
	}
	return dom.IsSource(n) || isHidden(n) || dom.HasWord(n, "class", "linenos")
}

func isHidden(n *html.Node) (hidden bool) {
	for _, a := range n.Attr {
		switch a.Key {
		case "hidden":
			hidden = hidden || a.Val != "until-found"
		case "aria-hidden":
			hidden = hidden || a.Val == "true"
		case "style":
			hidden = hidden || strings.Contains(strings.ToLower(strings.ReplaceAll(a.Val, " ", "")), "display:none")
		}
	}
	return hidden && !dom.HasWord(n, "role", "tabpanel") // which is a click away
}

func isInPage(link *html.Node) bool { return strings.HasPrefix(dom.Attr(link, "href"), "#") }

// isAid reports whether a link within the page is a permalink, or a way to skip
// about in it.
func isAid(link *html.Node) bool {
	text := link
	for text.FirstChild != nil && text.FirstChild == text.LastChild {
		text = text.FirstChild
	}
	if text.Type != html.TextNode {
		return false
	}
	label := strings.ToLower(strings.TrimSpace(text.Data))
	switch label {
	case "¶", "#", "§", "🔗", "\u200b", "↩", "↩\ufe0e", "back to top":
		return true
	}
	return strings.HasPrefix(label, "skip to ") || strings.HasPrefix(label, "skip nav")
}

// isChrome reports whether an element belongs to the site rather than the page.
func (pr pruner) isChrome(n *html.Node, at place) bool {
	if at.inCode {
		return false
	}
	switch dom.Attr(n, "role") {
	case "navigation", "banner", "contentinfo", "search", "menu", "menubar", "tablist", "toolbar", "dialog":
		return true
	case "complementary":
		return !at.inContent
	}
	switch n.DataAtom {
	case atom.Nav, atom.Search, atom.Dialog, atom.Noscript:
		return true
	case atom.Aside, atom.Footer:
		return !at.inContent
	case atom.Header:
		return !at.inContent && !hasTitle(n)
	case atom.Div, atom.Ul, atom.Ol, atom.Table:
		return !pr.spared[n] && (namesChrome(dom.Attr(n, "class"), at) || !at.inContent && namesChrome(dom.Attr(n, "id"), at) && !opensWithHeading(n))
	}
	return false
}

// hasTitle reports whether a header holds the page's own title. That of the
// site is a link.
func hasTitle(header *html.Node) bool {
	n := dom.Find(header, func(n *html.Node) bool { return n.DataAtom == atom.H1 || n.DataAtom == atom.Header })
	return n != nil && n.Parent.DataAtom != atom.A && dom.Find(n, func(n *html.Node) bool { return n.DataAtom == atom.A && !isInPage(n) }) == nil
}

// opensWithHeading reports whether n is a section, whose id is likely made from
// its title, as "navigation" may be.
func opensWithHeading(n *html.Node) bool {
	first := n.FirstChild
	for first != nil && first.FirstChild == nil {
		first = first.NextSibling
	}
	return first != nil && dom.HeadingLevel(first) > 0 && strings.EqualFold(strings.TrimRight(dom.Line(first), "¶#§ "), dom.Attr(n, "id"))
}

// namesChrome reports whether a class or id is one that sites give their chrome.
func namesChrome(names string, at place) bool {
	for name := range strings.FieldsSeq(names) {
		switch strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "-", ""), "_", "") {
		case "navbar", "navheader", "navfooter", "navlinks", "breadcrumb", "breadcrumbs", "pagination", "skiplinks", "cookiebanner", "cookienotice", "cookieconsent":
			return true
		case "nav", "navigation", "topnav", "mainnav", "sitenav", "sidenav", "menu", "mainmenu", "sidebar", "footer", "siteheader", "sitefooter", "masthead":
			if !at.inContent {
				return true
			}
		}
	}
	return false
}
