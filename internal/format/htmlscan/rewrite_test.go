package htmlscan

import (
	"bytes"
	"testing"
)

// toNew moves the references that start with "old".
func toNew(href []byte) ([]byte, bool) {
	if rest, ok := bytes.CutPrefix(href, []byte("old")); ok {
		return append([]byte("new"), rest...), true
	}
	return href, false
}

func TestRewrite(t *testing.T) {
	for _, c := range [][2]string{
		{`<A  HREF = 'old' title=old>old</a><!-- <a href=old> -->`, `<A  HREF = 'new' title=old>old</a><!-- <a href=old> -->`},
		{`<a href=old?a&amp;b><a href="keep?a&b&#38;"><a href>`, `<a href="new?a&amp;b"><a href="keep?a&b&#38;"><a href>`},
		{`<a href='old"&#39;><'>`, `<a href='new"&#39;>&lt;'>`},
		{`<img src=keep srcset="old1 1x,keep 2x,  old?a&amp;b 3x" data-src="old.png">`, `<img src=keep srcset="new1 1x,keep 2x,  new?a&amp;b 3x" data-src="new.png">`},
		{`<p style="background: url(&quot;old 1&quot;), url( old2 )">`, `<p style="background: url(&quot;new\20 1&quot;), url( new2 )">`},
		{`<style>@import 'old'; p { content: "old"; x: url("old\3c /style>") }</style>`, `<style>@import 'new'; p { content: "old"; x: url("new\3c /style>") }</style>`},
		{`<svg><style>p { x: url(old) } /* &lt; */</style><use xlink:href="old#a"/></svg>`, `<svg><style>p { x: url(new) } /* &#60; */</style><use xlink:href="new#a"/></svg>`},
		{`<meta http-equiv=refresh content="0; URL='old'"><meta name=x content=old>`, `<meta http-equiv=refresh content="0; URL='new'"><meta name=x content=old>`},
		{`<base target=_top href="http://a.test/"><form action="old"><link rel=pingback href="old">`, `<base target=_top href=""><form action="new"><link rel=pingback href="new">`},
		{`<link integrity="x" rel=stylesheet href="old" crossorigin><script src=keep integrity=x></script>`, `<link  rel=stylesheet href="new" ><script src=keep integrity=x></script>`},
		{`<script>"<a href=old>"</script><textarea><a href=old></textarea><a href="old`, `<script>"<a href=old>"</script><textarea><a href=old></textarea><a href="old`},
	} {
		if got := new(Scanner).Rewrite(nil, []byte(c[0]), false, toNew); string(got) != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

// FuzzRewrite checks that a page is not changed but for its base if no link is
// moved, and else has as many links as before.
func FuzzRewrite(f *testing.F) {
	f.Add(`<a href=old style="x:url('old')"><img srcset="old 1x"><style>@import "old"</style><meta http-equiv=refresh content="1;old">`)
	f.Fuzz(func(t *testing.T, page string) {
		var s Scanner
		text := []byte(page)
		kept := s.Rewrite(nil, text, false, func(href []byte) ([]byte, bool) { return href, false })
		if !bytes.Equal(kept, text) && !bytes.Contains(bytes.ToLower(text), []byte("<base")) {
			t.Errorf("%q became %q", text, kept)
		}
		moved := s.Rewrite(nil, text, false, toNew)
		if before, after := len(s.Scan(text, Options{Assets: true}).Links), len(s.Scan(moved, Options{Assets: true}).Links); before != after {
			t.Errorf("%q has %d links, and %q has %d", text, before, moved, after)
		}
	})
}
