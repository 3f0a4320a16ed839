package content

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
	"github.com/pipecrawl/pipecrawl/internal/format/markdown"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// TestRandomPages mixes all that the rewrites look for. The content must be a sound tree, and the same each time.
func TestRandomPages(t *testing.T) {
	tags := strings.Fields("div div span p main a h1 h2 pre code table tr td th ul li img noscript picture source button svg math mfrac sup " +
		"figure figcaption template script iframe input label nav body html i")
	attrs := []string{"", "", "", " hidden", " aria-hidden=true", " role=tab", " role=tabpanel", " role=main", " role=dialog", " class=line", " class=fragment",
		" class=gutter", " class=katex", " class=math", " class=MathJax", " class=tabbed-labels", " class=headerlink", " class=fa-check", " class=memname", " id=B:0", " id=S:0",
		" id=P:1", " id=S:1", " href=#a", " src=a alt=b", " type=math/tex", " type=checkbox checked", " srcset=,", " aria-label=c", " shadowrootmode=open"}
	texts := []string{"a", " ", "1", "$5", `\(\alpha\)`, `$$\frac$$`, "¶", "\xff", "<!--/$-->", "<meta name=generator content=doxygen>", strings.Repeat("Some words, of prose. ", 15)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		page := ""
		for range random.IntN(40) {
			page += []string{"<" + tags[random.IntN(len(tags))] + attrs[random.IntN(len(attrs))] + ">", "</" + tags[random.IntN(len(tags))] + ">",
				texts[random.IntN(len(texts))]}[random.IntN(5)%3]
		}
		chosen, without := tags[random.IntN(len(tags))], tags[random.IntN(len(tags))]
		if first, second := convert(t, page, chosen, without), convert(t, page, chosen, without); first != second {
			t.Fatalf("%q became %q, and then %q", page, first, second)
		}
	}
}

func convert(t *testing.T, page, chosen, without string) (all string) {
	t.Helper()
	defer func() {
		if v := recover(); v != nil {
			t.Errorf("%q, with %s and without %s", page, chosen, without)
			panic(v)
		}
	}()
	err := htmltree.Borrow(t.Context(), []byte(page), len(page)%4 == 0, func(doc *html.Node) {
		PlaceStreamed(doc)
		first := func(name string) []*html.Node {
			if n := dom.Find(doc, func(n *html.Node) bool { return n.Type == html.ElementNode && n.Data == name }); n != nil && len(page)%2 == 1 {
				return []*html.Node{n}
			}
			return nil
		}
		for _, h := range first("h2") {
			all += HeadingText(h) + Anchor(h)
		}
		root, _ := Main(doc, Options{Chosen: first(chosen), Without: first(without)})
		for n := range root.Descendants() {
			if next := n.NextSibling; next != nil && (next.PrevSibling != n || next.Parent != n.Parent) || next == nil && n.Parent.LastChild != n {
				t.Fatalf("%q: %q is badly linked", page, n.Data)
			}
		}
		converted, err := markdown.Convert(root, new(urlx.NewBase("http://a.test/")), true)
		if all += dom.Text(root) + converted.Text; err != nil || len(converted.Split(50)) == 0 && converted.Text != "" {
			t.Fatalf("%q has no pieces: %v", page, err)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}
