package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A tidier takes out of a tree what nobody reads, and rewrites what carries meaning
// in its markup as plain elements and text. Text that needs no escaping in Markdown,
// which is formulas and ticks, becomes an [html.RawNode].
type tidier struct {
	clues
	shown map[*html.Node]bool // whatever their attributes say
	tabSet
	hasDialog func() bool
	veiled    []*html.Node // hidden, but to be shown if the page is little without them
	maybeTeX  []*html.Node // text with a delimiter of TeX in it
	code      []byte       // the listing that is being read
}

// A place is what an element's ancestors say about it.
type place uint8

const (
	inHeading place = 1 << iota
	inCode
	inLink
	inCell
	inProse
	inNoscript
	inMain
	inFigure // that has a caption
)

// traits are what an element's attributes say about it.
type traits struct {
	class, id, role, label string
	hidden                 bool // from the eye
	muted                  bool // from screen readers
	preformatted           bool
}

func traitsOf(n *html.Node) (t traits) {
	for i := range n.Attr {
		switch a := &n.Attr[i]; a.Key {
		case "class":
			t.class = a.Val
		case "id":
			t.id = a.Val
		case "role":
			t.role = a.Val
		case "aria-label":
			t.label = a.Val
		case "hidden":
			t.hidden = t.hidden || a.Val != "until-found"
		case "aria-hidden":
			t.muted = a.Val == "true"
		case "style":
			t.hidden = t.hidden || hasStyle(a.Val, "display", "none")
			t.preformatted = hasStyle(a.Val, "white-space", "pre") && strings.Contains(a.Val, "monospace")
		}
	}
	return t
}

// hasStyle reports whether an inline style gives a property a value that starts so.
func hasStyle(style, property, value string) bool {
	for declaration := range strings.SplitSeq(style, ";") {
		if name, rest, _ := strings.Cut(declaration, ":"); strings.EqualFold(strings.TrimSpace(name), property) {
			rest = strings.TrimSpace(rest)
			return len(rest) >= len(value) && strings.EqualFold(rest[:len(value)], value)
		}
	}
	return false
}

func (td *tidier) children(parent *html.Node, at place) {
	for n, next := parent.FirstChild, (*html.Node)(nil); n != nil; n = next {
		next = n.NextSibling
		switch {
		case n.Type == html.TextNode:
			if at&inCode == 0 && n.DataAtom == 0 && len(n.Data) >= len("$x$") && (strings.IndexByte(n.Data, '$') >= 0 || strings.IndexByte(n.Data, '\\') >= 0) {
				td.maybeTeX = append(td.maybeTeX, n)
			}
		case n.Type != html.ElementNode || !td.element(n, at):
			parent.RemoveChild(n)
		}
	}
}

// element tidies an element, and reports whether it stays. It leaves the siblings after it in place.
func (td *tidier) element(n *html.Node, at place) bool {
	var t traits
	if len(n.Attr) > 0 {
		t = traitsOf(n)
		switch use := useOf(t.class); {
		case use == aid, t.role == "tooltip", use == gutter && isNumbering(n):
			return false
		case use == formula && rewriteFormula(n, t):
			return true
		case use == tab || t.role == "tab":
			td.tabs = append(td.tabs, n)
			become(n, atom.Div)
		case use == panel || t.role == "tabpanel": // it is a click away
			td.panels = append(td.panels, n)
		case (t.hidden || t.muted) && !td.shown[n] && !td.isShownLater(n, t):
			if mayBeBulk(n, t) {
				td.veiled = append(td.veiled, n)
				break
			}
			return t.muted && !t.hidden && (n.DataAtom == atom.Img && at&inFigure != 0 && rewriteImage(n, t, at) || rewriteTick(n, t, at))
		}
	}
	if at&inMain == 0 && (n.DataAtom == atom.Main || t.role == "main") {
		td.mains, at = append(td.mains, n), at|inMain
	}
	switch n.DataAtom {
	case atom.Span, atom.I:
		if n.FirstChild == nil {
			return rewriteIcon(n, t, at)
		}
	case atom.A:
		if at |= inLink; isAid(n) {
			return false
		} else if isInPage(n) && (at&inHeading != 0 || t.role == "doc-backlink") {
			become(n, atom.Span)
		}
	case atom.P, atom.Li, atom.Dd:
		at |= inProse
	case atom.Td, atom.Th:
		at |= inCell
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if at&inHeading == 0 && t.id == "" { // what tells its anchor may be about to go
			n.Attr = append(n.Attr, html.Attribute{Key: "id", Val: Anchor(n)})
		}
		at |= inHeading
	case atom.Pre, atom.Listing, atom.Xmp, atom.Plaintext:
		return td.rewriteListing(n)
	case atom.Div, atom.Table, atom.Code:
		if at&inCode == 0 && isListing(n, t) {
			return td.rewriteListing(n)
		} else if n.DataAtom == atom.Code {
			at |= inCode
		}
	case atom.Dt, atom.Dl, atom.Section, atom.Tr, atom.Em, atom.Strong, atom.Br:
	case atom.Kbd, atom.Samp, atom.Tt:
		at |= inCode
	default:
		return td.rarer(n, t, at)
	}
	if td.children(n, at); n.FirstChild != n.LastChild && at&inCode == 0 && n.DataAtom != atom.P && n.DataAtom != atom.Dt {
		spaceApart(n)
	}
	return true
}

func (td *tidier) rarer(n *html.Node, t traits, at place) bool {
	switch n.DataAtom {
	case atom.Script:
		return td.script(n)
	case atom.Meta, atom.Link, atom.Title:
		td.note(n)
		return false
	case atom.Style, atom.Noembed, atom.Noframes, atom.Datalist, atom.Rp:
		return false
	case atom.Template:
		if dom.Attr(n, "shadowrootmode") == "" {
			return false
		}
		become(n, atom.Div)
	case atom.Math:
		return rewriteFormula(n, t)
	case atom.Svg:
		return rewriteIcon(n, t, at)
	case atom.Img:
		return rewriteImage(n, t, at)
	case atom.Iframe, atom.Video, atom.Audio, atom.Embed:
		return at&inNoscript == 0 && rewritePlayer(n, t)
	case atom.Input:
		rewriteCheckbox(n, at)
	case atom.Select, atom.Textarea:
		empty(n) // controls stay, without their text, as a sign of what their block is for
	case atom.Button:
		if !isWorded(n, at) {
			empty(n)
		}
	case atom.Noscript:
		at |= inNoscript
		defer showFallbackImage(n)
	case atom.Figure:
		if dom.Find(n, func(n *html.Node) bool { return n.DataAtom == atom.Figcaption }) != nil {
			at |= inFigure
		}
	case atom.Sup:
		defer markSuperscript(n)
	case atom.Ul, atom.Ol:
		defer nestStrayLists(n)
	case 0:
		if n.Data == "mjx-container" && rewriteFormula(n, t) {
			return true
		}
	}
	td.children(n, at)
	return true
}

// A use is what a class marks an element as.
type use uint8

const (
	ordinary use = iota
	aid          // to getting about or editing, or a tooltip
	gutter
	line
	formula
	tab
	panel
)

func useOf(class string) use {
	for class != "" {
		var name string
		switch name, class, _ = strings.Cut(class, " "); name {
		case "mw-editsection", "editsection", "mw-jump-link", "mw-cite-backlink", "headerlink", "permalink-anchor", "hash-link", "edit-this-page",
			"theme-edit-this-page", "ttc", "twoslash-popup-container", "tooltiptext", "copybtn", "copy-button", "MathJax_Preview":
			return aid
		case "linenos", "lineno", "linenodiv", "gutter", "rouge-gutter", "line-number", "line-numbers", "line-numbers-rows", "line-numbers-wrapper", "linenumber",
			"line-num", "lines-num", "ln", "lnt", "blob-num", "hljs-ln-numbers", "crayon-nums", "cm-gutters", "CodeMirror-linenumber", "source-line-no":
			return gutter
		case "line", "code-line", "cm-line", "ec-line", "view-line", "token-line", "crayon-line", "CodeMirror-line", "blob-code", "lines-code":
			return line
		case "math", "katex", "katex-display", "mwe-math-element", "MathJax", "MathJax_Display", "MathJax_SVG", "MathJax_SVG_Display", "MathJax_CHTML",
			"MJXc-display", "arithmatex", "math-container", "formulaInl", "formulaDsp", "latex", "tex":
			return formula
		case "tab-pane", "tabbed-block":
			return panel
		case "tabbed-labels":
			return tab
		}
	}
	return ordinary
}
