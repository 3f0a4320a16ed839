package content

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

func isInPage(link *html.Node) bool { return strings.HasPrefix(dom.Attr(link, "href"), "#") }

// isAid reports whether a link is a permalink, or a way to skip about in the page or to edit it.
func isAid(link *html.Node) bool {
	text := link.LastChild
	for text != nil && text.Type != html.TextNode {
		text = text.LastChild
	}
	const longest = 40
	if text == nil || len(text.Data) > longest {
		return false
	}
	label := strings.TrimSpace(text.Data)
	startsWith := func(word string) bool { return len(label) >= len(word) && strings.EqualFold(label[:len(word)], word) }
	if label == "" || label[0] < 0x80 && label != "#" && !slices.ContainsFunc([]string{"back", "edit", "[edit", "skip", "sugg"}, startsWith) {
		return false
	}
	switch label = strings.ToLower(dom.Line(link)); label {
	case "¶", "#", "§", "🔗", "◆", "\u200b", "↩", "↩\ufe0e", "back to top":
		return isInPage(link)
	case "edit", "[edit]", "edit source":
		return mentions(dom.Attr(link, "href"), "=edit", "/edit/", "/_edit/")
	case "edit this page", "edit page", "edit this section", "suggest an edit", "suggest edits":
		return true
	}
	return strings.HasPrefix(label, "edit on git") || strings.HasPrefix(label, "edit this page on ") ||
		isInPage(link) && (strings.HasPrefix(label, "skip to ") || strings.HasPrefix(label, "skip nav"))
}

// isWorded reports whether what a button shows is a part of the page: a word in a
// sentence, the title of a section that it opens, or a picture that it enlarges.
func isWorded(button *html.Node, at place) bool {
	inText := at&inHeading != 0
	for _, n := range []*html.Node{button.PrevSibling, button.NextSibling} {
		inText = inText || n != nil && isText(n)
	}
	if inText {
		label := strings.ToLower(dom.Line(button))
		return label != "copy" && !strings.HasPrefix(label, "copy ")
	}
	if _, opens := dom.Lookup(button, "aria-expanded"); opens || mentions(dom.Attr(button, "class"), "accordion", "faq") {
		return dom.Attr(button, "aria-haspopup") == ""
	}
	return !hasText(button) && holds(button, func(n *html.Node) bool { return n.DataAtom == atom.Img && !isSmall(n, iconPixels) })
}

// rewriteCheckbox writes a box that belongs to an item of a list or to a cell as GitHub's Markdown does.
func rewriteCheckbox(n *html.Node, at place) {
	if at&(inProse|inCell) == 0 || !strings.EqualFold(dom.Attr(n, "type"), "checkbox") {
		return
	}
	_, disabled := dom.Lookup(n, "disabled")
	if _, checked := dom.Lookup(n, "checked"); checked {
		becomeText(n, html.RawNode, "[x]")
	} else if disabled || dom.Attr(n, "name") == "" && dom.Attr(n, "id") == "" { // the others are for filling in, or work a menu
		becomeText(n, html.RawNode, "[ ]")
	} else {
		return
	}
	n.Parent.InsertBefore(newText(" "), n.NextSibling)
}
