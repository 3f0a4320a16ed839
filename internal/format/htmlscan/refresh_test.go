package htmlscan

import "testing"

func TestRefresh(t *testing.T) {
	for value, want := range map[string]string{
		"0;url=/a":          "/a",
		" 1.5 , URL = /a;b": "/a;b",
		".5 /a":             "/a",
		"0; url='/a b'c":    "/a b",
		`0; "/a'b`:          "/a'b",
		"0; urls.html":      "urls.html",
		"0;;a":              ";a",
		"5":                 "",
		"5; url=":           "",
		"5x; url=/a":        "",
		"-1; url=/a":        "",
		"; url=/a":          "",
		"url=/a":            "",
		"":                  "",
	} {
		if got, ok := Refresh(value); got != want || ok != (want != "") {
			t.Errorf("Refresh(%q) = %q, %v, want %q", value, got, ok, want)
		}
	}
}
