package header

import (
	"slices"
	"strings"
	"testing"
)

func TestContentType(t *testing.T) {
	for values, want := range map[string]string{ // | parts two headers
		"":                                   " ",
		" Text/HTML ; Charset=GBK ":          "text/html GBK",
		"text/html charset=utf-8":            " ",
		"html":                               " ",
		"*/*":                                " ",
		"application/unknown":                " ",
		"text/plain|text/html":               "text/html ",
		"text/html;charset=gbk|*/*|nonsense": "text/html gbk",
		"text/html;charset=gbk, text/html":   "text/html gbk",
		"text/plain;charset=gbk|text/html":   "text/html ",
		"text/html;charset=a|text/html;charset=b":        "text/html b",
		"text/html;a=1;a=2;;b;charset=gbk":               "text/html gbk",
		"text/html;charset=gbk;charset=utf-8":            "text/html gbk",
		`text/html;a="x\",y/z;charset=a";charset="gbk"x`: "text/html gbk",
	} {
		if mediaType, charset := ContentType(strings.Split(values, "|")); mediaType+" "+charset != want {
			t.Errorf("%s: got %q and %q, want %q", values, mediaType, charset, want)
		}
	}
}

func TestLinks(t *testing.T) {
	got := Links([]string{
		`</2?a=1,2>; rel=next, </s.css>; rel=preload; as=style,</de>;title="a, <b>; rel=x";REL="Alternate  nofollow"`,
		`junk, <//a.test>; rel=preconnect, </dark.css>; rel="alternate stylesheet", </bare>, </1>; rel="prev"; rel=next, <open; rel=next`,
	})
	if want := []Link{{"/2?a=1,2", "next"}, {"/de", "alternate nofollow"}, {"/1", "prev"}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
