package htmltree

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// dump writes all that a tree holds. x/net/html sorts the attributes of some elements.
func dump(t testing.TB, root *html.Node) string {
	var b strings.Builder
	var walk func(n *html.Node)
	walk = func(n *html.Node) {
		attrs := slices.SortedFunc(slices.Values(n.Attr), func(a, b html.Attribute) int {
			return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Namespace, b.Namespace))
		})
		fmt.Fprintf(&b, "(%d %s%q%s %q", n.Type, n.Namespace, n.Data, n.DataAtom, attrs)
		var before *html.Node
		for c := range n.ChildNodes() {
			if c.Parent != n || c.PrevSibling != before {
				t.Fatalf("%q is badly linked", c.Data)
			}
			walk(c)
			before = c
		}
		if b.WriteString(")"); n.LastChild != before {
			t.Fatalf("%q has the wrong last child", n.Data)
		}
	}
	walk(root)
	return b.String()
}

// compare holds a borrowed tree equal to that of x/net/html, and reports whether this package built it.
func compare(t testing.TB, page string) (own bool) {
	t.Helper()
	b := new(builder)
	b.build([]byte(page))
	want, err := html.ParseWithOptions(strings.NewReader(page), html.ParseOptionEnableScripting(false))
	if err != nil || b.limited {
		return false
	}
	err = Borrow(t.Context(), []byte(page), false, func(doc *html.Node) {
		if got, want := dump(t, doc), dump(t, want); got != want {
			t.Fatalf("%q:\n got %s\nwant %s", page, got, want)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return !b.hard
}

func randomPage(random *rand.Rand) string {
	groups := [][]string{
		strings.Fields("p div span a b i li ul h1 h2 br pre"),
		strings.Fields("table tr td th tbody thead caption col colgroup form input p b a div"),
		strings.Fields("html head body title meta base script style noscript template link p"),
		strings.Fields("svg math mi mtext annotation-xml foreignObject desc title clipPath g a font p b image"),
		strings.Fields("select option optgroup button input hr textarea object dl dd dt ruby rt rb rtc nobr x-y dialog iframe img source"),
		strings.Fields("a b i em font code p div blockquote span"),
	}
	tags := slices.Concat(groups[random.IntN(len(groups))], groups[random.IntN(len(groups))])
	attrs := []string{"", "", "", "", " id=a", ` B="c" b='d'`, "/", " type=hidden", ` viewbox="0" xlink:href=x/`, " encoding=text/html", " size",
		` href="?a&copy=1&amp;b&lt&notit;&#65x&NotEqualTilde;"`, " = a = 'b'c"}
	texts := []string{"a", " ", "\n", "\r\nb", " c ", "&amp;", "&notit; &#x41 &#; &", "<", "<!--d-->", "<!-->", "<!--e--!>", "<?f>", "</>", "</ g>", "<![CDATA[h]]>",
		"<!DOCTYPE html>", `<!doctype html public "-//W3C//DTD HTML 3.2//EN">`}
	var page strings.Builder
	for range random.IntN(30) {
		switch tag := tags[random.IntN(len(tags))]; random.IntN(7) {
		case 0, 1, 2:
			page.WriteString("<" + tag + attrs[random.IntN(len(attrs))] + ">")
		case 3, 4:
			page.WriteString("</" + tag + ">")
		default:
			page.WriteString(texts[random.IntN(len(texts))])
		}
	}
	return page.String()[:page.Len()-min(page.Len(), random.IntN(8)/7*random.IntN(9))]
}

func TestSameTreeAsXNet(t *testing.T) {
	const pages = 10_000
	random, own := rand.New(rand.NewPCG(1, 2)), 0
	for range pages {
		if compare(t, randomPage(random)) {
			own++
		}
	}
	if own < pages*9/10 {
		t.Errorf("only %d of %d pages were built without x/net/html", own, pages)
	}
}

func FuzzParse(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(randomPage(random))
	}
	f.Add("<frameset><frame src=a></frameset>")
	f.Add("<p>a\x00b<template><tr><td>c")
	f.Fuzz(func(t *testing.T, page string) { compare(t, page) })
}

func TestDeepPagesKeepTheirText(t *testing.T) {
	for _, opening := range []string{"<font size=2>", "<div>", "<table><tr><td>", "<p><b id=%d>", "<svg><g>", "\x00<div>", "<template><tr></template><ul><li>"} {
		var page, want, got strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&page, "%s%d,", strings.ReplaceAll(opening, "%d", fmt.Sprint(i)), i)
			fmt.Fprintf(&want, "%d,", i)
		}
		nodes := 0
		for n := range Parse([]byte(page.String())).Descendants() {
			if nodes++; n.Type == html.TextNode {
				got.WriteString(n.Data)
			}
		}
		if got.String() != want.String() || nodes > page.Len() {
			t.Errorf("%q: %d nodes, with %d bytes of text for %d", opening, nodes, got.Len(), want.Len())
		}
	}
}

func TestParsedTreeOutlivesItsPage(t *testing.T) {
	page := []byte("<p id=a>b")
	doc := Parse(page)
	want := dump(t, doc)
	copy(page, "<i xx=y>z")
	if compare(t, string(page)); dump(t, doc) != want {
		t.Errorf("the tree became %s", dump(t, doc))
	}
}
