package check

import (
	"context"
	"errors"
	"net/netip"
	"path/filepath"
	"testing"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
)

func TestFolderIsServedAsByAStaticHost(t *testing.T) {
	r := runFolder(t, map[string]string{
		"robots.txt":         "User-agent: *\nDisallow: /",
		"a.html":             links("d", "d/#x", "d/index.html#x", "d/?q#x", "/b#top", "b.html?q", "50%25 %23é (1).htm", "bare/", "http://localhost:3000/"),
		"b.html":             `<link rel=stylesheet href="s.css?v=1"><link rel=stylesheet href="s.css?v=2">`,
		"s.css":              "a {\n  background: url(gone.png) }",
		"d/index.html":       links("gone", "#x"),
		"50% #é (1).htm":     links("#self"),
		"bare/unlinked.html": "\r\n<p>é <a href='../orphan'>An <b>orphan</b></a>",
	}, pipecrawl.Config{}, Options{})

	file := func(name string) string { return filepath.Join("out", name) }
	got := map[string][]Referrer{}
	for _, p := range r.Problems {
		got[p.URL+" "+p.Detail] = p.Referrers
	}
	odd := base + "50%25%20%23%C3%A9%20%281%29.htm"
	same(t, map[string][]Referrer{
		base + "bare/ the directory has no index.html": {{base + "a.html", file("a.html"), 8, 10, "x"}},
		base + "d/gone no such file":                   {{base + "d/", file("d/index.html"), 1, 10, "x"}},
		base + "gone.png no such file":                 {{base + "s.css", file("s.css"), 2, 19, ""}},
		base + "orphan no such file":                   {{base + "bare/unlinked.html", file("bare/unlinked.html"), 2, 15, "An orphan"}},
		odd + "#self no such anchor":                   {{odd, file("50% #é (1).htm"), 1, 10, "x"}},
		base + "d/#x no such anchor": {
			{base + "a.html", file("a.html"), 2, 10, "x"}, {base + "a.html", file("a.html"), 3, 10, "x"},
			{base + "a.html", file("a.html"), 4, 10, "x"}, {base + "d/", file("d/index.html"), 2, 10, "x"},
		},
	}, got)
	same(t, Tally{Pages: 5, Links: 15, Unchecked: map[stage.Reason]int{stage.SkipPrivate: 1}}, r.Tally)
}

func TestBaseURLOffline(t *testing.T) {
	const docs = "https://a.test/docs/"
	r := runFolder(t, map[string]string{
		"index.html": links(docs+"a#x", docs+"b", "/docs", "/blog/", "https://a.test/docs-old/"),
		"a.html":     "<p id=x>",
		"robots.txt": "Sitemap: https://b.test/sitemap.xml",
	}, pipecrawl.Config{Seeds: []string{docs}, Sitemaps: true, Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
		t.Errorf("looked up %s", host)
		return nil, errors.ErrUnsupported
	}}, Options{Offline: true})
	expect(t, r, map[string]string{docs + "b": "broken missing_file"})
	same(t, 2, r.Unchecked[stage.SkipScope])
}

func TestAnchors(t *testing.T) {
	files := map[string]string{
		"a.html": `<p id=id><a name=name></a><input name=field><p id="é"><p id="a%20b"><p id="50% é"><p id=user-content-x>
			<template><p id=inert></template><svg><g id=shape /></svg>`,
		"good.html": links("a#", "a#top", "a#TOP", "a#id", "a#name", "a#é", "a#%C3%A9", "a#a%20b", "a#a b", "a#50%%20%c3%a9", "a#shape",
			"a#:~:text=hi", "a#id:~:text=hi", "a#/route", "a#!route"),
		"bad.html": links("a#ID", "a#field", "a#inert", "a#x", "a#x:~:text=hi", "a#ü", "a#%C3%BC", "a#%"),
	}
	want := map[string]string{}
	for _, fragment := range []string{"ID", "field", "inert", "x", "%C3%BC", "%"} {
		want[base+"a#"+fragment] = "broken missing_anchor"
	}
	expect(t, runFolder(t, files, pipecrawl.Config{}, Options{}), want)
	expect(t, runFolder(t, files, pipecrawl.Config{}, Options{Anchors: AnchorsNone}), map[string]string{})
}
