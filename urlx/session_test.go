package urlx_test

import (
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestWhatMakesNoNewPage(t *testing.T) {
	for pair, same := range map[string]bool{
		"/a;jsessionid=1A /a": true, "/a;JSESSIONID=1A?x=1 /a?x=1": true, "/a;jsessionid=1/b;v=2 /a/b;v=2": true, "/?PHPSESSID=9f /": true,
		"/?a=1&CFID=2&CFTOKEN=3 /?a=1": true, "/(S(lit3py55t21z5v55vlm25s55))/a /a": true, "/?b=2&a=1 /?a=1&b=2": true, "/?b&%61=1 /?a=1&b": true,
		"/?sid=42 /?sid=43": false, "/?a=1&a=2 /?a=2&a=1": false, "/a;v=1 /a;v=2": false, "/jsessionid=1 /jsessionid=2": false,
		"/?q=jsessionid /": false, "/wiki/(A) /wiki": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		a, b = "http://a.test"+a, "http://a.test"+b
		if got := (urlx.Normalizer{}).Key(a) == (urlx.Normalizer{}).Key(b); got != same || (urlx.Normalizer{}).Clean(a) != a {
			t.Errorf("%s: same is %v, or the URL has changed", pair, got)
		}
		if literal := (urlx.Normalizer{Literal: true}); literal.Key(a) == literal.Key(b) {
			t.Errorf("%s: the keys of format 1 have changed", pair)
		}
	}
}

func TestDroppingPathParameters(t *testing.T) {
	const url = "http://a.test/a;t=1;k=2/b;t=3;t?t=4&k=5"
	for literal, want := range map[bool]string{false: "http://a.test/a;k=2/b;t?k=5", true: "http://a.test/a;t=1;k=2/b;t=3;t?k=5"} {
		if got := (urlx.Normalizer{DropParams: []string{"t"}, Literal: literal}).Clean(url); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSessionParam(t *testing.T) {
	for _, c := range []struct{ page, links, want string }{
		{"/", "/a?sid=X /b?f=1&sid=X /c;sid=X /d", "sid"},
		{"/?s=Y", "/a?s=X /b?s=X /c?s=X", "s"},
		{"/?sid=X", "/a?sid=X /b?sid=X /c?sid=X", ""},    // the session lasts, or it is this story's id
		{"/", "/a?sid=X /a?sid=Y /b?sid=X /b?sid=Y", ""}, // stories
		{"/", "/a?sid=42 /b?sid=42 /c?sid=42", ""},
		{"/", "/a?doc=X /b?doc=X /c?doc=X", ""},
		{"/", "/a?sid=X /b?sid=X /c?sid=X /d /e /f", ""},
	} {
		fill := strings.NewReplacer("X", "9f2c41d07a9f2c41d07a", "Y", "51be0c77d351be0c77d3", " /", " http://a.test/").Replace
		if got := urlx.SessionParam("http://a.test"+fill(c.page), strings.Fields(fill(" "+c.links))); got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}
