package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A marking is what the markup alone says is a page's content: the roots, without the chrome in them.
type marking struct {
	roots, chrome []*html.Node
	spared        map[*html.Node]bool // not chrome, whatever their names say
}

// markedContent takes the first of these that holds anything: the main elements, the
// body without the site's chrome, the whole body.
func markedContent(body *html.Node, mains []*html.Node) *marking {
	if m := markRoots(mains); m != nil {
		return m
	}
	if m := (&marking{roots: []*html.Node{body}, spared: spine(body)}); m.findChrome(body, false) {
		return m
	}
	return &marking{roots: []*html.Node{body}}
}

// markRoots takes elements as the content, or returns nil if they hold none. A body is taken with its chrome.
func markRoots(roots []*html.Node) *marking {
	m, found := new(marking), false
	for _, root := range roots {
		switch root.DataAtom {
		case atom.Body, atom.Html:
			found = found || hasText(root)
		default:
			found = m.findChrome(root, true) || isSubstance(root) || found
		}
		m.roots = append(m.roots, root)
	}
	if !found {
		return nil
	}
	return m
}

// cut returns a tree of the marked content.
func (m *marking) cut() *html.Node {
	for _, n := range m.chrome {
		detach(n)
	}
	content := newElement(atom.Div)
	for _, root := range m.roots {
		block := newElement(atom.Div) // keeps inline roots apart
		block.AppendChild(detach(root))
		content.AppendChild(block)
	}
	return content
}

// findChrome reports whether an element holds more than chrome. inContent is set in the main element, an article or a section.
func (m *marking) findChrome(parent *html.Node, inContent bool) (more bool) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.FirstChild == nil:
			more = more || isSubstance(n)
		case n.DataAtom == atom.Code, n.DataAtom == atom.Dt, n.DataAtom == atom.A: // most elements are in these
			more = more || holds(n, isSubstance)
		case n.DataAtom != atom.Span && m.isChrome(n, inContent):
			m.chrome = append(m.chrome, n)
		default:
			more = m.findChrome(n, inContent || n.DataAtom == atom.Article || n.DataAtom == atom.Section) || more
		}
	}
	return more
}

func isMain(n *html.Node) bool {
	return n.DataAtom == atom.Main || len(n.Attr) > 0 && dom.Attr(n, "role") == "main"
}

func isText(n *html.Node) bool {
	return n.Type == html.RawNode || n.Type == html.TextNode && !dom.IsBlank(n)
}

func hasText(n *html.Node) bool { return holds(n, isText) }

// isSubstance reports whether a node is text, or a picture that is described.
func isSubstance(n *html.Node) bool {
	return isText(n) || n.DataAtom == atom.Img && len(strings.Fields(dom.Attr(n, "alt"))) > 2
}

// spine returns the elements that hold most of the text of a page. Whatever
// their class says, as in <div class="page sidebar">, they are not beside it.
func spine(body *html.Node) map[*html.Node]bool {
	type holder struct {
		n    *html.Node
		size int
	}
	var holders []holder
	seen := 0
	var walk func(n *html.Node)
	walk = func(n *html.Node) {
		before := seen
		for c := n.FirstChild; c != nil; c = c.NextSibling {
			if c.Type == html.TextNode {
				seen += len(strings.TrimSpace(c.Data))
			} else if c.DataAtom != atom.A { // a long menu is still a menu
				walk(c)
			}
		}
		if size := seen - before; 4*size > 3*seen {
			holders = append(holders, holder{n, size})
		}
	}
	walk(body)
	spared := map[*html.Node]bool{}
	for _, h := range holders {
		if 4*h.size > 3*seen {
			spared[h.n] = true
		}
	}
	return spared
}

// isChrome reports whether an element belongs to the site rather than the page.
func (m *marking) isChrome(n *html.Node, inContent bool) bool {
	switch dom.Attr(n, "role") {
	case "navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog":
		return true
	case "complementary":
		return !inContent
	}
	switch n.DataAtom {
	case atom.Nav, atom.Search, atom.Dialog, atom.Noscript:
		return true
	case atom.Aside, atom.Footer:
		return !inContent
	case atom.Header:
		return !inContent && !hasTitle(n)
	case atom.Div, atom.Ul, atom.Ol, atom.Table, atom.Section, atom.Address, atom.Hr:
		class := dom.Attr(n, "class")
		if strings.Contains(class, "menu") && isDropdown(n.Parent) {
			return true
		}
		return (namesChrome(class, inContent) || namesChrome(dom.Attr(n, "id"), inContent) && !opensWithHeading(n)) && !m.spared[n]
	}
	return false
}

func isDropdown(n *html.Node) bool {
	const longest = 256 // it is asked for each child
	return len(dom.Attr(n, "class")) <= longest && dom.HasWord(n, "class", "dropdown")
}

// hasTitle reports whether a header holds the page's own title. That of the
// site is a link.
func hasTitle(header *html.Node) bool {
	n := dom.Find(header, func(n *html.Node) bool { return n.DataAtom == atom.H1 || n.DataAtom == atom.Header })
	return n != nil && n.Parent.DataAtom != atom.A && !holds(n, func(n *html.Node) bool { return n.DataAtom == atom.A && !isInPage(n) })
}

// opensWithHeading reports whether n is a section, whose id is likely made from
// its title, as "navigation" may be.
func opensWithHeading(n *html.Node) bool {
	first := n.FirstChild
	for first != nil && first.FirstChild == nil {
		first = first.NextSibling
	}
	return first != nil && dom.HeadingLevel(first) > 0 && strings.HasSuffix(string(squeeze(nil, dom.Line(first))), string(squeeze(nil, dom.Attr(n, "id"))))
}

// squeeze appends the letters and digits of a name, in lower case.
func squeeze(dst []byte, name string) []byte {
	for i := range len(name) {
		if c := name[i]; 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' {
			dst = append(dst, c|0x20)
		}
	}
	return dst
}

// namesChrome reports whether a class or id is one that sites give their chrome.
func namesChrome(names string, inContent bool) bool {
	var room [16]byte
	for names != "" {
		var name string
		if name, names, _ = strings.Cut(names, " "); len(name) > len(room) {
			continue
		}
		switch string(squeeze(room[:0], name)) {
		case "navbar", "navheader", "navfooter", "navlinks", "navpath", "breadcrumb", "breadcrumbs", "pagination", "skiplinks", "cookiebanner", "cookienotice",
			"cookieconsent", "relatedposts", "sharebuttons", "socialshare", "commentsarea", "commentrespond", "printfooter", "catlinks", "navbox",
			"noprint", "sitesub", "modal", "dropdownmenu", "secondarynav", "vectordropdown", "mwportlet":
			return true
		case "nav", "navigation", "topnav", "mainnav", "sitenav", "sidenav", "menu", "mainmenu", "sidebar", "footer", "siteheader", "sitefooter", "masthead":
			if !inContent {
				return true
			}
		}
	}
	return false
}
