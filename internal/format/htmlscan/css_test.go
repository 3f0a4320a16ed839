package htmlscan

import "testing"

func TestCSS(t *testing.T) {
	for sheet, want := range map[string]string{
		`a{b:url(1),URL( 2 ),url("3"),url( '4' )}`:                              "1 2 3 4",
		"\uFEFF@import '1';@IMPORT url(2) screen;@import/**/\"3\" layer('no');": "1 2 3",
		`@import url("1") supports(a:url(no));a{content:"no"}`:                  "1",
		`@namespace x url(no);@supports (a:url(no)){a{b:url(1)}}`:               "1",
		`/* url(no) */a{b:"url(no) \" url(no)";c:myurl(no);d:url(1/*2*/)}`:      "1/*2*/",
		`a{b:url(),url(""),url(#no),url(n o),url(n"o),url(1)}`:                  "1",
		`a{b:u\72l(\31 \)\ x),url("\0000e9\0\110000")}`:                         "1) x é\uFFFD\uFFFD",
		"a{b:url('1\\\r\n2');c:url('no\n);d:url(3)}":                            "12 3",
		`a{b:image-set("1" type("no"),url(2) 2x,"3" 3x) "no"}`:                  "1 2 3",
		`a{b:-webkit-image-set("1" 1x)}`:                                        "1",
		`a{b:url(data:x;y,z)}`:                                                  "data:x;y,z",
		"a{b:url(\xff":                                                          "\uFFFD",
	} {
		if got := each(CSS([]byte(sheet)), href); got != want {
			t.Errorf("CSS(%q) = %q, want %q", sheet, got, want)
		}
	}
}
