// Package dom reads the trees that x/net/html makes: their attributes, their
// blocks and their text.
package dom

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// MaxOutput bounds what is made of one tree. Nesting, spans and a long base
// URL can each make that many times larger than the page.
const MaxOutput = 64 << 20

// ErrTooLarge is the error of a result that is over MaxOutput.
var ErrTooLarge = errors.New("it would be over the limit of 64 MiB")

// Lookup returns the value of an attribute, whose name is given in lower case and
// may have a prefix, as xlink:href has.
func Lookup(n *html.Node, name string) (value string, found bool) {
	for i := range n.Attr {
		switch a := &n.Attr[i]; {
		case n.Namespace == "":
			found = a.Key == name
		case a.Namespace == "":
			found = strings.EqualFold(a.Key, name)
		default:
			found = a.Namespace+":"+a.Key == name
		}
		if found {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// Attr returns the value of an attribute, or "".
func Attr(n *html.Node, name string) string {
	value, _ := Lookup(n, name)
	return value
}

// Number returns the value of an attribute that is a whole number, perhaps of pixels.
func Number(n *html.Node, name string) (value int, ok bool) {
	if text := strings.TrimSuffix(Attr(n, name), "px"); text != "" {
		value, err := strconv.Atoi(text)
		return value, err == nil
	}
	return 0, false
}

// HasWord reports whether an attribute that is a list, as class and rel are,
// holds a word, in any case.
func HasWord(n *html.Node, name, word string) bool {
	list := Attr(n, name)
	if len(list) < len(word) {
		return false
	}
	for w := range strings.FieldsSeq(list) {
		if strings.EqualFold(w, word) {
			return true
		}
	}
	return false
}

// Find returns the first node below n that match accepts, or nil.
func Find(n *html.Node, match func(*html.Node) bool) *html.Node {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		if match(c) {
			return c
		}
		if found := Find(c, match); found != nil {
			return found
		}
	}
	return nil
}

// HeadingLevel returns 1 to 6 for a heading, and 0 for any other node.
func HeadingLevel(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}

// IsBlock reports whether browsers set an element apart from the text around it.
func IsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure,
		atom.Footer, atom.Form, atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Menu,
		atom.Nav, atom.Ol, atom.Option, atom.P, atom.Pre, atom.Search, atom.Section, atom.Summary, atom.Table,
		atom.Td, atom.Th, atom.Tr, atom.Ul:
		return true
	}
	return HeadingLevel(n) > 0
}

// IsSource reports whether an element holds code or markup, not text to be read.
func IsSource(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	}
	return false
}
