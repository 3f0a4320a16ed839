package urlx

import (
	"fmt"
	"strings"
	"testing"
)

// Saved crawls hold keys, so these values must never change.
func TestKeysAreStable(t *testing.T) {
	for s, want := range map[string]string{
		"":                     "99aa06d3014798d86001c324468d497f",
		"https://example.com/": "503c1beec51db0209ff1930daa8e5b98",
		"https://example.com/" + strings.Repeat("long/", 300): "7f8524bb7725e63744f9084278675b8b",
	} {
		if got := fmt.Sprintf("%x", KeyOf(s)); got != want {
			t.Errorf("KeyOf(%.30q) = %s, want %s", s, got, want)
		}
	}
}

func TestClean(t *testing.T) {
	n := Normalizer{Loose: true, DropParams: []string{"utm_*", "a b", `x\[\]`}}
	for u, want := range map[string]string{
		"http://u:p@a.test/A/%7e#f":                   "http://a.test/A/%7e",
		"http://a.test/?":                             "http://a.test/?",
		"http://a.test/?utm_a=1&utm_b":                "http://a.test/",
		"http://a.test/?z=%2f&&%75tm_a=1&a=utm_b&b=+": "http://a.test/?z=%2f&&a=utm_b&b=+",
		"http://a.test/?a+b=1&x%5B%5D=2&UTM_a=3":      "http://a.test/?UTM_a=3",
		"http://a.test/utm_a#?utm_a":                  "http://a.test/utm_a",
	} {
		if got := n.Clean(u); got != want {
			t.Errorf("Clean(%q) = %q, want %q", u, got, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range []struct{ u, exact, loose string }{
		{"HTTPS://Blog.Example.com/Path/", "HTTPS://Blog.Example.com/Path/", "blog.example.com/path"},
		{"http://u:p@a.test/#f", "http://a.test/", "a.test"},
		{"http://a.test:81/%7e%41%2f/?%c3%a9=%2D/", "http://a.test:81/~A%2F/?%C3%A9=-/", "a.test:81/~a%2f?%c3%a9=-/"},
		{"http://a.test/%%32F", "http://a.test/%%32F", "a.test/%%32f"},
		{"http://a.test/%2541%4", "http://a.test/%2541%4", "a.test/%2541%4"},
		{"http://a.test/a//?b&sid=1", "http://a.test/a//?b", "a.test/a/?b"},
		{"ftp://a.test/A", "ftp://a.test/A", "ftp://a.test/a"},
	} {
		for loose, want := range map[bool]string{false: c.exact, true: c.loose} {
			n := Normalizer{Loose: loose, DropParams: []string{"sid"}}
			if got := n.Canonical(c.u); got != want || n.Key(c.u) != KeyOf(want) {
				t.Errorf("%+v: Canonical(%q) = %q with key %x, want %q with key %x", n, c.u, got, n.Key(c.u), want, KeyOf(want))
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for glob, valid := range map[string]bool{"utm_*": true, "[a-c]?": true, "": false, "a[": false, "a*b[]": false, `a\`: false} {
		err := Normalizer{DropParams: []string{"ok", glob}}.Validate()
		if (err == nil) != valid || err != nil && !strings.Contains(err.Error(), fmt.Sprintf("%q", glob)) {
			t.Errorf("Validate(%q) = %v", glob, err)
		}
	}
}
