package extract_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

func newPage(contentType, body string) *stage.Page {
	mediaType, _, _ := strings.Cut(contentType, ";")
	p := &stage.Page{
		Record:   stage.Record{URL: "http://a.test/d/", Status: 200, ContentType: mediaType},
		Response: &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {contentType}}},
	}
	p.SetBody([]byte(body))
	return p
}

// run sends a page through the parse stage and then the others.
func run(t *testing.T, p *stage.Page, stages ...stage.Stage) *stage.Page {
	t.Helper()
	for _, s := range append([]stage.Stage{stage.Parse{}}, stages...) {
		if err := s.Process(t.Context(), p); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func newSelect(t *testing.T, specs ...string) *extract.Select {
	t.Helper()
	s, err := extract.NewSelect(specs...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSelect(t *testing.T) {
	const page = `<base href="b/"><h1> A
		<b>b</b>c<script>d</script></h1><ul><li>e<li>f<br>g</ul><pre><code>h
  i</code></pre><a href=" x#y " title="m@n">j</a><a>k</a><a href="http://[" class="@z"></a>
		<img srcset="a,1.png 1x,b.png, /c.png 2x" data-src=d.png><svg viewBox="0 1"><use xlink:href="#u"/></svg>`
	for css, want := range map[string][]string{
		"h1":               {"A bc"},
		"script":           {"d"},
		"li, ul":           {"e f g", "e", "f g"},
		"pre, code":        {"h\n  i", "h\n  i"},
		".none":            {},
		"a":                {"j", "k", ""},
		"a @HREF":          {"http://a.test/d/b/x#y", "http://["},
		"base@href":        {"http://a.test/d/b/"},
		`[title="m@n"]`:    {"j"},
		`[title*='@']@rel`: {},
		`.\@z`:             {""},
		"img@srcset":       {"http://a.test/d/b/a,1.png 1x, http://a.test/d/b/b.png, http://a.test/c.png 2x"},
		"img@data-src":     {"d.png"},
		"svg@viewBox":      {"0 1"},
		"use@xlink:href":   {"http://a.test/d/b/#u"},
	} {
		p := run(t, newPage("text/html", page), newSelect(t, "v="+css))
		if diff := cmp.Diff(want, p.Fields["v"]); diff != "" {
			t.Errorf("%s: %s", css, diff)
		}
	}
}

func TestBadSelect(t *testing.T) {
	for specs, want := range map[string]string{
		"h1": "NAME=CSS", "=h1": "NAME=CSS", "a[rel=next]": "NAME=CSS", "v=": "empty", "v=@href": "empty",
		"v=a@": "bad CSS", "v=a[": "bad CSS", "v=a::before": "bad CSS", "v=a v=b": "already",
	} {
		if _, err := extract.NewSelect(strings.Fields(specs)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", specs, err, want)
		}
	}
}

func TestHeaders(t *testing.T) {
	p := newPage("image/png", "")
	p.Response.Header["Set-Cookie"], p.Response.Header["Vary"] = []string{"a=secret"}, []string{"A", "B"}
	if diff := cmp.Diff(map[string]string{"content-type": "image/png", "vary": "A, B"}, run(t, p, extract.Headers{}).Headers); diff != "" {
		t.Error(diff)
	}
}

func TestBody(t *testing.T) {
	for _, c := range []struct {
		contentType, body, want string
		fails                   bool
	}{
		{"text/plain; charset=latin1", "caf\xe9", "café", false},
		{"text/csv", "\xff\xfea\x00", "a", false},
		{"text/plain; charset=utf-8", "a\xff", "a\uFFFD", false},
		{"application/ld+json", `"é"`, `"é"`, false},
		{"application/x-javascript", "a", "a", false},
		{"image/png", "a", "", false},
		{"text/plain", "\x1f\x8b\x08\x00", "", true},
	} {
		if p := run(t, newPage(c.contentType, c.body), extract.Body{}); p.BodyText != c.want || (p.Failed["body"] != "") != c.fails {
			t.Errorf("%s %q: got %q, and failed is %v", c.contentType, c.body, p.BodyText, p.Failed)
		}
	}
}

func TestMeta(t *testing.T) {
	p := run(t, newPage("text/html", `<html lang=de><meta name=Description content=" a "><meta name=description content=b>
		<link rel=Canonical href=c><link rel=alternate hreflang=fr href=/fr><link rel=alternate href=feed>
		<meta property=og:title content=T><meta property=og:image content=i.png><meta property=og:image content=j.png>
		<script type="application/ld+json">{"id": 12345678901234567890}</script><script type="application/ld+json">{,</script>
		<section id=s><span id=old></span><h1>One<a href="#s">¶</a></h1><h2><a name=two></a>Two</h2><h3></h3></section>
		<template><h2>Inert</h2></template>`), extract.Meta{})
	want := &stage.Meta{
		Description: "a", Canonical: "http://a.test/d/c", Language: "de",
		Headings:  []stage.Heading{{Level: 1, Text: "One", ID: "s"}, {Level: 2, Text: "Two", ID: "two"}},
		Hreflang:  map[string]string{"fr": "http://a.test/fr"},
		OpenGraph: map[string]string{"title": "T", "image": "http://a.test/d/i.png"},
		JSONLD:    []json.RawMessage{[]byte(`{"id": 12345678901234567890}`)},
	}
	if diff := cmp.Diff(want, p.Meta); diff != "" || p.Failed["meta.json_ld"] == "" {
		t.Error(diff, p.Failed)
	}
}

func TestText(t *testing.T) {
	for name, c := range map[string]struct{ css, html, want string }{
		"main":              {"", `x<main hidden>x</main><div role=main>a<nav>x</nav><aside>b</aside></div>x`, "a\nb"},
		"empty main":        {"", `<main> </main>a`, "a"},
		"landmarks":         {"", `<title>x</title><header><h1><a href=/>x</a></h1></header><article><header>a</header></article><aside>x</aside><footer>x</footer>`, "a"},
		"title in header":   {"", `<header><h1>a</h1><nav>x</nav></header>b`, "a\nb"},
		"names":             {"", `<div class=navheader>x</div>a<ul id=main-menu><li>x</ul>`, "a"},
		"misleading class":  {"", `<div class="page sidebar">all of the text</div>a`, "all of the text\na"},
		"section's id":      {"", `a long text<div id=menu><h2>Menu</h2>b</div>`, "a long text\nMenu\nb"},
		"index":             {"", `<nav>x</nav><ul><li><a href=a>a</a><li><a href=b>b</a></ul>`, "a\nb"},
		"only navigation":   {"", `<nav><a href=a>a</a></nav><script>x</script>`, "a"},
		"hidden":            {"", `<body hidden>a<p hidden>x<p style="DISPLAY: none">x<p aria-hidden=true>x<p role=tabpanel hidden>b`, "a\nb"},
		"controls":          {"", `<a href="#c">Skip to content</a><button>x</button><h2><button>a</button></h2><select><option>x</select>`, "a"},
		"powers":            {"", `2<sup>31</sup> x<sup>n-1</sup> 1<sup>st</sup> a<sup><a href="#n">1</a></sup>`, "2^31 x^(n-1) 1st a1"},
		"layout":            {"", "a&nbsp; b<br>c<pre>\n d\n\n e\n</pre><table><tr><td><p>f</p><td><td>g<tr><td>h</table>", "a b\nc\n d\n\n e\nf\t\tg\nh"},
		"empty first cells": {"", `<table><tr><th><th>a<th>b<tr><td><td><tr><td><td><td>c<tr><td>d<td>e</table>f`, "\ta\tb\n\t\tc\nd\te\nf"},
		"named":             {".c", `<main>x</main><nav class=c>a<i class=c>b</i></nav><i class=c>c</i>`, "ab\nc"},
		"named and absent":  {".c", `x<main>a</main>`, "a"},
	} {
		var s extract.Text
		if c.css != "" {
			var err error
			if s.Main, err = extract.NewMain(c.css); err != nil {
				t.Fatal(err)
			}
		}
		if got := run(t, newPage("text/html", c.html), s).Text; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func domStages(t *testing.T) []stage.Stage {
	return []stage.Stage{newSelect(t, "v=div"), extract.Meta{}, extract.Text{}, extract.Markdown{}}
}

func TestSharedTreeIsUnchanged(t *testing.T) {
	p := newPage("text/html", `<nav>a</nav><h1>b<a href="#b">¶</a></h1><div><a href=c>d<sup>2</sup></a></div>`)
	render := func() string {
		doc, err := p.DOM()
		var b bytes.Buffer
		if err != nil || html.Render(&b, doc) != nil {
			t.Fatal("cannot render the page", err)
		}
		return b.String()
	}
	before := render()
	if run(t, p, domStages(t)...); render() != before {
		t.Errorf("the tree became %s", render())
	}
}

func TestPagesWithoutContent(t *testing.T) {
	missing, unchanged := newPage("text/html", "<div>a"), newPage("text/html", "")
	missing.Status, unchanged.Response.StatusCode = 404, http.StatusNotModified
	for name, p := range map[string]*stage.Page{
		"404":         run(t, missing, domStages(t)...),
		"not HTML":    run(t, newPage("text/css", "<div>a"), domStages(t)...),
		"unchanged":   run(t, unchanged, append(domStages(t), extract.Headers{}, extract.Body{})...),
		"no response": run(t, new(stage.Page), append(domStages(t), extract.Headers{}, extract.Body{})...),
	} {
		if diff := cmp.Diff(stage.Content{}, p.Content); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFailedFields(t *testing.T) {
	p := run(t, newPage("text/html", `<base href="/`+strings.Repeat("x", 8000)+`/">`+strings.Repeat("<a href=y></a>", 9000)), newSelect(t, "v=a@href", "w=p"))
	if !strings.Contains(p.Failed["fields.v"], "64 MiB") || len(p.Fields) != 1 {
		t.Errorf("failed is %v, with %d fields", p.Failed, len(p.Fields))
	}
}
