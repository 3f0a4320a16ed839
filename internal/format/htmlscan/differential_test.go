package htmlscan

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/net/html"
	textunicode "golang.org/x/text/encoding/unicode"
)

// findings is the part of a Doc that x/net/html can vouch for.
type findings struct {
	Links, Anchors []string
	Bases, Titles  []string // only the first of each counts
}

func (f *findings) element(ns, name string, attrs []html.Attribute) {
	get := func(ns, key string) (string, bool) {
		i := slices.IndexFunc(attrs, func(a html.Attribute) bool { return a.Namespace == ns && a.Key == key })
		if i < 0 {
			return "", false
		}
		return attrs[i].Val, true
	}
	if id, _ := get("", "id"); id != "" {
		f.Anchors = append(f.Anchors, id)
	}
	if anchor, _ := get("", "name"); anchor != "" && ns == "" && name == "a" {
		f.Anchors = append(f.Anchors, anchor)
	}
	url, ok := get("", "href")
	switch ns + ":" + name {
	case ":base":
		if ok {
			f.Bases = append(f.Bases, url)
		}
		return
	case ":a", ":area":
	case "svg:a":
		if !ok {
			url, ok = get("xlink", "href")
		}
	case ":frame", ":iframe":
		url, _ = get("", "src")
		ok = url != ""
	default:
		return
	}
	if ok {
		f.Links = append(f.Links, name+":"+url)
	}
}

// check compares f with a scan, on both the skimming path and the full one.
func (f *findings) check(t *testing.T, page []byte) {
	t.Helper()
	title := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune(whitespace, r) {
			return -1
		}
		return r
	}, append(f.Titles, "")[0])
	title = strings.Join(strings.FieldsFunc(title, func(r rune) bool { return strings.ContainsRune(whitespace, r) }), " ")

	for _, opt := range []Options{{}, {Assets: true, Text: true, Anchors: true}} {
		doc := new(Scanner).Scan(page, opt)
		got := findings{Anchors: doc.Anchors, Bases: []string{doc.Base}, Titles: []string{doc.Title}}
		for _, l := range doc.Links {
			if slices.Contains([]string{"a", "area", "frame", "iframe"}, l.Tag) {
				got.Links = append(got.Links, tagged(l))
			}
		}
		want := findings{Links: f.Links, Bases: append(f.Bases, "")[:1], Titles: []string{title}}
		if opt.Anchors {
			want.Anchors = f.Anchors
		}
		if fmt.Sprintf("%q", want) != fmt.Sprintf("%q", got) {
			t.Fatalf("%.2000q with %+v (-x/net/html +Scan):\n%s", page, opt, cmp.Diff(want, got, cmpopts.EquateEmpty()))
		}
	}
}

// In a script's "<!--", the Tokenizer takes a '<' that opens no tag for the end
// of the escape. The standard does not, so the two may differ on such a script.
var strayInEscapedScript = regexp.MustCompile(`(?s)<!--.*<[^a-zA-Z/]`)

// checkTokens compares Scan with the Tokenizer on any bytes at all, up to the
// first token that the Tokenizer alone cannot judge.
func checkTokens(t *testing.T, page []byte) {
	t.Helper()
	var f findings
	valid := func(s string) string {
		s, err := textunicode.UTF8.NewDecoder().String(s)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	z := html.NewTokenizer(bytes.NewReader(page))
	end, templates, opened := 0, 0, ""
	for z.Next() != html.ErrorToken {
		size := len(z.Raw())
		tok, parent := z.Token(), opened
		opened = ""
		if tok.Type == html.StartTagToken || tok.Type == html.SelfClosingTagToken {
			opened = tok.Data
		}
		if opened == "svg" || opened == "math" ||
			slices.ContainsFunc(tok.Attr, func(a html.Attribute) bool { return a.Key == "shadowrootmode" }) ||
			parent == "script" && strayInEscapedScript.MatchString(tok.Data) {
			f.check(t, page[:end])
			return
		}
		end += size
		if templates == 0 {
			for i, a := range tok.Attr {
				tok.Attr[i].Val = valid(a.Val)
			}
			f.element("", opened, tok.Attr)
			if parent == "title" && tok.Type == html.TextToken {
				f.Titles[len(f.Titles)-1] = valid(tok.Data)
			}
			if opened == "title" {
				f.Titles = append(f.Titles, "")
			}
		}
		switch {
		case opened == "noscript":
			z.NextIsNotRawText()
		case opened == "template":
			templates++
		case tok.Type == html.EndTagToken && tok.Data == "template":
			templates = max(templates-1, 0)
		}
	}
	f.check(t, page)
}

// parseTree gathers the findings of html.Parse, with scripting off.
func parseTree(t *testing.T, page []byte) *findings {
	t.Helper()
	root, err := html.ParseWithOptions(bytes.NewReader(page), html.ParseOptionEnableScripting(false))
	if err != nil {
		t.Fatal(err)
	}
	var f findings
	var walk func(*html.Node)
	walk = func(parent *html.Node) {
		for n := range parent.ChildNodes() {
			if n.Type != html.ElementNode {
				continue
			}
			f.element(n.Namespace, n.Data, n.Attr)
			switch n.Namespace + ":" + n.Data {
			case ":template":
			case ":title":
				f.Titles = append(f.Titles, "")
				if n.FirstChild != nil {
					f.Titles[len(f.Titles)-1] = n.FirstChild.Data
				}
			default:
				walk(n)
			}
		}
	}
	walk(root)
	return &f
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// soup strings together fragments of markup with no regard for sense.
func soup(r *rand.Rand) []byte {
	var b []byte
	for range r.IntN(40) {
		name := pick(r, "a", "A", "area", "base", "p", "frame", "iframe", "script", "SCRIPT", "style", "title",
			"textarea", "xmp", "noscript", "noembed", "noframes", "template", "img")
		b = append(b, pick(r, "<"+name, "<"+name+">", "</"+name, "</"+name+">", "<a href=", "<a href=x>", "<p x=",
			" href=", " HREF", " src=", " id=", " name=", " srcset=", " style=", "url(", "\\", "=", `"`, "'", " ", "\r\n", "/",
			"<", ">", ">", "<!--", "-->", "--!>", "-", "<!", "<?", "</", "<![CDATA[", "]]>",
			"&amp;", "&", "&lt", "&copy", "&#x41", ";", "x", "é", "\x00", "\xff", "\xe2\x82")...)
	}
	return b
}

// Tags whose quoted values hold what looks like markup are where a leap could land wrongly.
func TestQuotedMarkupMatchesTokenizer(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 10_000 {
		var b []byte
		for range r.IntN(60) {
			b = append(b, pick(r, "<p", "<div ", "</p ", "<?", "</ ", "<a href=x>", "<!--", "-->", ">", ">", "<b>", " t=", " t =\n", "=",
				`"`, "'", ` t="`, ` t='`, `">`, `'>`, " id=i", "some words between the tags, ")...)
		}
		checkTokens(t, b)
	}
}

func TestSoupMatchesTokenizer(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		checkTokens(t, soup(r))
	}
}

// tree writes properly nested elements of HTML, svg and math, among probes whose
// links count in one of these and not in another.
func tree(r *rand.Rand, ns string, depth int, inForeign bool) string {
	var b strings.Builder
	for range r.IntN(4) {
		link := fmt.Sprintf("<a %s=%d></a>", pick(r, "href", "xlink:href"), r.IntN(1000))
		raw := pick(r, "script", "style", "title", "textarea", "xmp", "iframe")
		b.WriteString(pick(r, link, "text", "<!--"+link+"-->", "<![CDATA[>"+link+"]]>", "<svg/>",
			fmt.Sprintf("<base href=%d />", r.IntN(1000)), "<"+raw+">"+link+"</"+raw+">"))
		if ns != "html" && r.IntN(4) == 0 {
			b.WriteString("<" + raw + "/>")
		}
		if depth == 0 {
			continue
		}
		children := map[string][]string{
			"html": {"html div", "html span", "html noscript", "svg svg", "svg SVG", "math math"},
			"svg":  {"svg g", "svg svg", "svg math", "svg mi", "svg font", "html foreignObject", "html desc", "html title"},
			"math": {"math mrow", "math svg", "math desc", "html mi", "html mtext", "html annotation-xml encoding=TEXT/html"},
		}[ns]
		if !inForeign { // html.Parse gives up at a template inside svg or math
			children = append(children, "html template")
		}
		childNS, open, _ := strings.Cut(pick(r, children...), " ")
		name, _, _ := strings.Cut(open, " ")
		content := tree(r, childNS, depth-1, inForeign || childNS != "html")
		if ns == "html" && childNS != "html" && r.IntN(4) == 0 { // break out instead of closing
			fmt.Fprintf(&b, "<%s>%s%s", open, content, pick(r, "<br>", "<p></p>", "<font size=1></font>"))
		} else {
			fmt.Fprintf(&b, "<%s id=%d>%s</%s>", open, r.IntN(1000), content, name)
		}
	}
	return b.String()
}

func TestTreesMatchParse(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		page := []byte("<body>" + tree(r, "html", 4, false))
		parseTree(t, page).check(t, page)
	}
}

func FuzzScan(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		f.Add(soup(r))
		f.Add([]byte(tree(r, "html", 2, false)))
	}
	f.Add([]byte(`<meta charset=koi8-r><meta http-equiv=refresh content="0;url='a'"><link rel=icon href=b>` +
		`<img alt=c srcset="d 1x,e (f)"><style>@import "g";a{b:url(\68),image-set("i")}</style>`))
	f.Fuzz(func(t *testing.T, page []byte) {
		original := bytes.Clone(page)
		checkTokens(t, page)
		checkNotable(t, page)

		// Whatever the page holds, skimming misses nothing and the results are sound.
		for _, xml := range []bool{false, true} {
			skimmed := new(Scanner).Scan(page, Options{XML: xml})
			full := new(Scanner).Scan(page, Options{XML: xml, Text: true, Anchors: true})
			if got, want := each(skimmed.Links, tagged), each(full.Links, tagged); got != want {
				t.Errorf("skimming found %q, want %q", got, want)
			}
			assets := new(Scanner).Scan(page, Options{XML: xml, Text: true, Assets: true})
			for _, l := range append(CSS(page), assets.Links...) {
				if l.Offset < 0 || l.Offset > len(page) || len(l.Text) > maxText ||
					!utf8.Valid(l.Href) || !utf8.Valid(l.Text) || !utf8.ValidString(l.Rel) {
					t.Errorf("unsound link %+v", l)
				}
			}
		}
		if text, _ := Decode(page, "text/html"); !utf8.Valid(text) && !bytes.HasSuffix(page, text) {
			t.Errorf("Decode made invalid UTF-8: %q", text)
		}
		if !bytes.Equal(page, original) {
			t.Error("the page was modified")
		}
	})
}
