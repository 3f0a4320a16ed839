package markdown_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
)

// TestRoundTrip has a CommonMark renderer read the Markdown of random pages.
// It must see the page's text, no more and no less, and only the page's links.
func TestRoundTrip(t *testing.T) {
	tags := strings.Fields("p div h2 b i s code pre ul ol li dl dt dd blockquote table tr th td a")
	words := append(strings.Fields("a b é 1 1. 2) * ** _ ` ``` # - --- + = > ~ ~~~ | : ! [ ] ( ) [x]: \\ &lt; &lt;b> &amp; amp; #1; <br> <hr>"),
		" ", " ", " ", "\n", `<a href="/x(1)|*">`, `<a href="/y)?a&amp;copy;">`, `<img src=/i alt="]">`,
		"<table><tr><th>h<th>h<tr><td>", "<ul><li>", "<ol start=2><li>")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		page := "<main>a<p>"
		for range random.IntN(25) {
			switch tag := tags[random.IntN(len(tags))]; random.IntN(6) {
			case 0:
				page += "<" + tag + ">"
			case 1:
				page += "</" + tag + ">"
			default:
				page += words[random.IntN(len(words))]
			}
		}
		if _, inTable, _ := strings.Cut(page, "<table>"); strings.Contains(inTable, "<pre>") {
			continue // a table with lines of code repeats its header; see TestConvert
		}
		p := process(t, page)
		if got, want := roundTrip(t, p); got.text != want.text || slices.ContainsFunc(got.links, func(l string) bool { return !slices.Contains(want.links, l) }) {
			t.Fatalf("%q became\n%s\nwhich reads as %q, want %q", page, p.Markdown, got, want)
		}
	}
}

// A reading is a tree's text, without white space, and its links.
type reading struct {
	text  string
	links []string
}

func roundTrip(t *testing.T, p *stage.Page) (got, want reading) {
	t.Helper()
	var rendered bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := renderer.Convert([]byte(p.Markdown), &rendered); err != nil {
		t.Fatal(err)
	}
	after, err := html.Parse(&rendered)
	if err != nil {
		t.Fatal(err)
	}
	before, err := p.DOM()
	if err != nil {
		t.Fatal(err)
	}
	read := func(root *html.Node) (r reading) {
		for n := range root.Descendants() {
			if href, ok := dom.Lookup(n, "href"); ok {
				url, _ := p.Resolver().Resolve(href)
				r.links = append(r.links, strings.ReplaceAll(url, "%7C", "|")) // the renderer escapes it
			}
		}
		r.text = strings.Join(strings.Fields(dom.Text(root)), "")
		return r
	}
	return read(after), read(before)
}
