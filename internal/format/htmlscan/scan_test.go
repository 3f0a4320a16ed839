package htmlscan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func scan(page string, opt Options) *Doc { return new(Scanner).Scan([]byte(page), opt) }

// each formats every link and joins the results with spaces.
func each(links []Link, format func(Link) string) string {
	var out []string
	for _, l := range links {
		out = append(out, format(l))
	}
	return strings.Join(out, " ")
}

func href(l Link) string   { return string(l.Href) }
func tagged(l Link) string { return l.Tag + ":" + string(l.Href) }

func checkLinks(t *testing.T, opt Options, format func(Link) string, cases map[string]string) {
	t.Helper()
	for page, want := range cases {
		if got := each(scan(page, opt).Links, format); got != want {
			t.Errorf("%q with %+v:\n got %q\nwant %q", page, opt, got, want)
		}
	}
}

func TestMarkup(t *testing.T) {
	cases := map[string]string{
		`<A HREF=1><a href = '2' href=no><a/href="3"/><a x="y"href=4/>`:      "1 2 3 4/",
		`<p title="><a href=no>" x='>'><a href=1>`:                           "1",
		`<p x=y="><a href=1>"><p ="><a href=2>">`:                            "1 2",
		`</p x="><a href=no>"><a href=1>`:                                    "1",
		`1 < 2 <<a href=1></ <a href=no><?<a href=no><!<a href=no>`:          "1",
		`<a href=1><a href="no"`:                                             "1",
		`<!--><a href=1><!---><a href=2><!--!><a href=no>--!><a href=3>`:     "1 2 3",
		`<textarea></textareas><a href=no></TEXTAREA ><a href=1>`:            "1",
		`<noscript><a href=1></noscript><noframes><a href=no>`:               "1",
		`<plaintext></plaintext><a href=no>`:                                 "",
		`<script/><a href=no></script><a href=1>`:                            "1",
		`<script><!--</script><a href=1>`:                                    "1",
		`<script><!--><script></script><a href=1>`:                           "1",
		`<script><!-- 1 < 2 <script></script><a href=no></script><a href=1>`: "1",
		`<script><!--<script>--></script><a href=1>`:                         "1",

		`<template><template></template><a href=no></template><a href=1>`:                    "1",
		`</template><template/><svg><a href=no></template><a href=1>`:                        "1",
		`<template shadowrootmode=open><a href=1><template><a href=no></template><a href=2>`: "1 2",
		`<template><template shadowrootmode=open><a href=no>`:                                "",

		`<svg><title/><a xlink:href=no href=1 /><a xlink:href=2></svg><a xlink:href=no>`: "1 2",
		`<svg><![CDATA[><a href=no>]]></svg><![CDATA[><a href=1>]]>`:                     "1",
		`<svg><desc><xmp><a href=no></xmp></desc><xmp><a href=1>`:                        "1",
		`<svg><font><xmp><a href=1></xmp><font size=1><xmp><a href=no>`:                  "1",
		`<div><svg><path></div><xmp><a href=no>`:                                         "",
		`<svg></path><xmp><a href=1>`:                                                    "1",
		`<math><a href=no /><mi><a href=1></a></mi><annotation-xml><svg><a href=2>`:      "1 2",

		`<a href="?a&amp;b=1&copy=2&amp;amp;"><a href='&lt"&notit;&#x41'>`: `?a&b=1&copy=2&amp; <"&notit;A`,
		"<a href='\x00 \xe2\x82 \xff\xff é\r\n'>":                          "\uFFFD \uFFFD \uFFFD\uFFFD é\n",
	}
	for _, opt := range []Options{{}, {Assets: true, Text: true, Anchors: true}} {
		checkLinks(t, opt, href, cases)
	}
}

func TestXML(t *testing.T) {
	checkLinks(t, Options{XML: true, Assets: true}, href, map[string]string{
		`<script src="1"/><title/><iframe src="2"/><template/><a href="3"/>`:      "1 2 3",
		`<script><![CDATA[ > </script><a href="no"> ]]></script><a href="1"/>`:    "1",
		`<style>a{b:url(1&amp;2)}<![CDATA[ p>a{b:url(3&amp;)} ]]></style>url(no)`: "1&2 3&amp;",
	})
	doc := scan(`<title>a &amp; <![CDATA[<b>]]></title><a href="1"/>text`, Options{XML: true, Text: true})
	if doc.Title != "a & <b>" || len(doc.Links[0].Text) > 0 {
		t.Errorf("title %q and link text %q", doc.Title, doc.Links[0].Text)
	}
}

func TestKindsOfLink(t *testing.T) {
	pages := map[string]string{
		`<a href><a name=x><area href=1><frame src=2><iframe src=3></iframe><iframe src="">`:     "a: area:1 frame:2 iframe:3",
		`<meta http-equiv=REFRESH content="0;url=1"><meta http-equiv=refresh content=5>`:         "meta:1",
		`<link rel=next href=1><link rel="x Canonical" href=2><link rel="prefetch next" href=3>`: "link:1 link:2 link:3",
		`<link rel=preconnect href=no><link rel=dns-prefetch href=no><link href=no>`:             "",
		`<input src=no><svg><use href="#no"/><link rel=next href=no>`:                            "",
	}
	checkLinks(t, Options{}, tagged, pages)
	checkLinks(t, Options{Assets: true}, tagged, pages)

	assets := map[string]string{
		`<link rel="alternate stylesheet" href=1><link rel="shortcut icon" href=2>`: "link:1 link:2",
		`<link rel=prefetch href=1><link rel=preload imagesrcset="2 1x">`:           "link:1 link:2",
		`<img src=1 srcset="2 2x"><image src=3><input type=IMAGE src=4><img src>`:   "img:1 img:2 img:3 input:4",
		`<video src=1 poster=2><source src=3 srcset=4><track src=5><audio src=6>`:   "video:1 video:2 source:3 source:4 track:5 audio:6",
		`<script src=1>url(no)</script><embed src=2><object data=3>`:                "script:1 embed:2 object:3",
		`<style>@import "1&amp;";</style><p style="a:url(&quot;2&quot;)">url(no)`:   "style:1&amp; style:2",
		`<svg><image href=1 /><use xlink:href="2#x"/><style>a{b:url(3)}</style>`:    "image:1 use:2#x style:3",
		`<video poster=1></video><IMG SRCSET=2><P class=x STYLE=a:url(3)><b>`:       "video:1 img:2 style:3",
		`<img srcset=" ,a,b 1x,c,, d (x, y) 2x , e">`:                               "img:a,b img:c img:d img:e",
	}
	checkLinks(t, Options{Assets: true}, tagged, assets)
	for page := range assets {
		checkLinks(t, Options{}, tagged, map[string]string{page: ""})
	}
}

func TestRel(t *testing.T) {
	checkLinks(t, Options{}, func(l Link) string { return "[" + l.Rel + "]" }, map[string]string{
		"<a href rel=' NoFollow\n ugc '><a href><area href rel=me><link href=x rel=NEXT>": "[nofollow ugc] [] [me] [next]",
	})
}

func TestText(t *testing.T) {
	long := strings.Repeat("x", maxText-1)
	checkLinks(t, Options{Text: true, Assets: true}, func(l Link) string { return "[" + string(l.Text) + "]" }, map[string]string{
		"<a href> one\n <b>t</b>wo &lt; 3 < 4\x1b </a>no":                                    "[one two < 3 < 4]",
		`<a href>one<a href>two<a>no`:                                                        "[one] [two]",
		`<a href>one<br>two<img src=x alt=" a  b "></a><area href alt=c>`:                    "[one two a b] [a b] [c]",
		`<a href>a<script>no</script><style>no</style><!--no--><template>no</a></template>b`: "[ab]",
		"<a href>" + long + "é":                                                              "[" + long + "]",
		"<a href>" + long + "yz":                                                             "[" + long + "y]",
	})
}

func TestOffset(t *testing.T) {
	const page = `<a href="@1"><a href=@&amp;><img srcset="@2 1x, @3"><style>a{b:url( "@4" )}</style><p style='a:url(@5)'>`
	links := scan(page, Options{Assets: true}).Links
	if got, want := each(links, func(l Link) string { return page[l.Offset:][:2] }), "@1 @& @2 @3 @4 @5"; got != want {
		t.Errorf("offsets point at %q, want %q", got, want)
	}
}

func TestDocument(t *testing.T) {
	got := scan(`<svg id=s><title>no</title><base href=no></svg>
		<template id=t shadowrootmode=open><base href=no><title>no</title><meta name=no content><p id=no></template>
		<title> A &amp;`+"\x1b\n"+` <b> </title><title>no</title>
		<base target=x><base href="/a&amp;b"><base href=no>
		<meta name=ROBOTS content="NoIndex"><meta name=no><meta content=no>
		<a name=n id="&eacute;"></a><p name=no id="">`, Options{Anchors: true})
	want := &Doc{Base: "/a&b", Title: "A & <b>", Directives: []string{"NoIndex"}, Anchors: []string{"s", "t", "é", "n"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDrain(t *testing.T) {
	var page strings.Builder
	for i := range 5 * drainAt {
		fmt.Fprintf(&page, `<a href="?%d&amp;">one <img src=%[1]d alt=two> three</a>`, i)
	}
	show := func(l Link) string { return tagged(l) + "[" + string(l.Text) + "]" }
	opt := Options{Assets: true, Text: true}
	want := each(scan(page.String(), opt).Links, show)
	var batches []string
	opt.Drain = func(links []Link) { batches = append(batches, each(links, show)) }
	left := scan(page.String(), opt).Links
	if got := strings.TrimSpace(strings.Join(batches, " ")); got != want || len(left) > 0 || len(batches) < 5 {
		t.Errorf("%d batches gave %.200s and left %d links, want %.200s", len(batches), got, len(left), want)
	}
}

func TestReuse(t *testing.T) {
	var s Scanner
	opt := Options{Text: true, Anchors: true}
	first := []byte(`<title>one</title><base href=b><a id=i rel=r href="&amp;">text<svg><template>`)
	doc := s.Scan(first, opt)
	kept := []string{doc.Title, doc.Base, doc.Anchors[0], doc.Links[0].Rel}
	clear(first)

	const second = `<title>two</title><base href=c><a id=j rel=s href="x&amp;">more`
	if diff := cmp.Diff(scan(second, opt), s.Scan([]byte(second), opt)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"one", "b", "i", "r"}, kept); diff != "" {
		t.Error(diff)
	}
}

// A quadratic scan of any of these pages would outlast the test's timeout.
func TestRepetitivePages(t *testing.T) {
	const n = 100_000
	for _, c := range []struct {
		before, repeated, after string
		links                   int
	}{
		{"", "<a href=x>text ", "", n},
		{"<a href='", "&amp;&amp;", "'>", 1},
		{"<a href='", "&lt;&", "'>", 1},
		{"<a ", "x=y ", "href=x>", 1},
		{"<a href=x>", " <b> ", "", 1},
		{"<svg>", "<g></x>", "<a href=x>", 1},
		{"", "<template>", strings.Repeat("</x></template>", n) + "<a href=x>", 1},
		{"<script>", "<!--<script>", "--></script><a href=x>", 1},
		{"<!--", "->", "--><a href=x>", 1},
		{"<title>", "</titl", "</title><a href=x>", 1},
		{"<img srcset='", "x 1x,", "'>", n},
		{"<style>", `url(\78)`, "", n},
	} {
		page := c.before + strings.Repeat(c.repeated, n) + c.after
		if got := len(scan(page, Options{Assets: true, Text: true, Anchors: true}).Links); got != c.links {
			t.Errorf("%q repeated: %d links, want %d", c.repeated, got, c.links)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	page := []byte(`<!DOCTYPE html><meta charset="utf-8"><title>Index</title>`)
	for i := range 200 {
		page = fmt.Appendf(page, `<div class="row even" id="m%d"><code><a href="../pkg/Type%[1]d.html#method(int)" title="class in pkg">Type%[1]d</a>&nbsp;method</code></div>
<div class="block">Returns the <em>value</em> of <a href="/find?q=%[1]d&amp;page=2" rel="nofollow">this member</a>.</div>
`, i)
	}
	for _, c := range []struct {
		name string
		opt  Options
	}{{"links", Options{}}, {"everything", Options{Assets: true, Text: true, Anchors: true}}} {
		b.Run(c.name, func(b *testing.B) {
			var s Scanner
			b.SetBytes(int64(len(page)))
			b.ReportAllocs()
			for b.Loop() {
				s.Scan(page, c.opt)
			}
		})
	}
}
