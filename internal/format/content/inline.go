package content

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

const digits = "0123456789"

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// markSuperscript keeps 2³¹ from becoming 231, and $14⁹⁵ from becoming $1495. Footnote
// marks, ordinals and trade marks need nothing.
func markSuperscript(sup *html.Node) {
	if holds(sup, func(n *html.Node) bool { return n.DataAtom == atom.A || n.DataAtom == atom.Sup }) {
		return
	}
	text := dom.Line(sup)
	switch text {
	case "st", "nd", "rd", "th", "TM", "SM":
		return
	}
	before := "^"
	switch base := textBefore(sup); {
	case !strings.ContainsFunc(text, isAlphanumeric) || text[0] == '[':
		return
	case len(text) <= 3 && len(strings.TrimLeft(text, ".,")) == 2 && strings.Trim(text[1:], digits) == "" && endsInPrice(base):
		if before = "."; !unicode.IsDigit(rune(text[0])) || strings.HasSuffix(base, ".") || strings.HasSuffix(base, ",") {
			return
		}
	case text[0] != '(' && strings.ContainsFunc(strings.TrimLeft(text, "-−"), func(r rune) bool { return !isAlphanumeric(r) }):
		before = "^("
		sup.AppendChild(newText(")"))
	}
	sup.InsertBefore(newText(before), sup.FirstChild)
}

// textBefore returns the text of the last few nodes before n.
func textBefore(n *html.Node) (text string) {
	for range 3 {
		if n = n.PrevSibling; n == nil {
			break
		}
		last := n
		for last.LastChild != nil {
			last = last.LastChild
		}
		if last.Type == html.TextNode {
			text = last.Data[max(len(last.Data)-32, 0):] + text
		}
	}
	return text
}

func endsInPrice(text string) bool {
	rest := strings.TrimRight(text, digits+".,")
	sign, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(rest))
	return rest != text && unicode.Is(unicode.Sc, sign)
}

// nestStrayLists moves a list that is the child of a list into the item before it, where browsers show it.
func nestStrayLists(list *html.Node) {
	var item *html.Node
	for n, next := list.FirstChild, (*html.Node)(nil); n != nil; n = next {
		switch next = n.NextSibling; {
		case n.DataAtom == atom.Li:
			item = n
		case item != nil && (n.DataAtom == atom.Ul || n.DataAtom == atom.Ol):
			item.AppendChild(detach(n))
		case !dom.IsBlank(n):
			item = nil
		}
	}
}

// spaceApart puts a space between the elements of a block that has no text of its own, where
// two words would run together. Such elements are labels, which a style sheet sets apart.
func spaceApart(block *html.Node) {
	for n := block.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode && !dom.IsBlank(n) || n.DataAtom == atom.P {
			return
		}
	}
	for n := block.FirstChild; n.NextSibling != nil; n = n.NextSibling {
		if next := n.NextSibling; isLabel(n) && isLabel(next) {
			left, right := n, next
			for left.LastChild != nil {
				left = left.LastChild
			}
			for right.FirstChild != nil {
				right = right.FirstChild
			}
			if left.Type == html.TextNode && right.Type == html.TextNode && runTogether(left.Data, right.Data) {
				block.InsertBefore(newText(" "), next)
			}
		}
	}
}

func isLabel(n *html.Node) bool {
	switch n.DataAtom {
	case atom.A, atom.Time, atom.Label, atom.Button, atom.Small:
		return true
	case atom.Span, atom.Strong, 0:
		return dom.Attr(n, "class") != ""
	}
	return false
}

// runTogether leaves alone single letters, which may be a word's initial, and what goes on in lower case.
func runTogether(left, right string) bool {
	last, size := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	return len(left) > size && isAlphanumeric(last) && (unicode.IsUpper(first) || unicode.IsDigit(first) || unicode.Is(unicode.Sc, first))
}
