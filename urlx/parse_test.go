package urlx

import (
	"strings"
	"testing"
)

func TestSeed(t *testing.T) {
	for in, want := range map[string]string{
		"example.com":                    "http://example.com/",
		"\uFEFF Example.COM/A\u00a0\r\n": "http://example.com/A",
		"localhost:8080/x":               "http://localhost:8080/x",
		"127.0.0.1:80":                   "http://127.0.0.1/",
		"[::1]:8":                        "http://[::1]:8/",
		"user:pw@host/":                  "http://user:pw@host/",
		"//host":                         "http://host/",
		"HTTPS://a.test#f":               "https://a.test/#f",
		"a.test/?u=https://b.test/":      "http://a.test/?u=https://b.test/",
	} {
		if got, err := Seed(in); got != want {
			t.Errorf("Seed(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestSeedErrors(t *testing.T) {
	for in, want := range map[string]string{
		" ":             "empty",
		"ftp://x":       `"ftp://x": the scheme is ftp`,
		"mailto:a@b":    `"mailto:a@b": the scheme is mailto`,
		"tel:911":       "the scheme is tel",
		`C:\site`:       "only http and https",
		"/abs/path":     "no host",
		"///abs":        "no host",
		"./x":           "no host",
		"https://":      "no host",
		"a.test\ttitle": "tab",
		"my sites":      "space",
		"a.test:http":   "port",
	} {
		if got, err := Seed(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Seed(%q) = %q, %v; want an error with %q", in, got, err, want)
		}
	}
}

func TestErrorsHideThePassword(t *testing.T) {
	for _, in := range []string{
		"http://u:secret@", "http://u:secret@a b/", "http://u:secret/x@a.test/", "http://u:x@secret@a b",
		"u:secret@a:b", "//u:secret@[", "ftp://u:secret@a b", "u:/secret@a b\t/", "http:u:secret@a:b",
	} {
		for _, parse := range []func(string) (string, error){Parse, Seed} {
			if _, err := parse(in); err != nil && strings.Contains(err.Error(), "secret") {
				t.Errorf("%q: %v", in, err)
			}
		}
		if _, err := Seed(in); err == nil {
			t.Errorf("Seed(%q) gave no error", in)
		}
	}
}

func TestParts(t *testing.T) {
	for u, want := range map[string][5]string{
		"https://a.test:8443/b/@c?d=/e#f?g": {"https://a.test:8443", "a.test:8443", "a.test", "/b/@c", "/b/@c?d=/e"},
		"http://[::1]:8/?":                  {"http://[::1]:8", "[::1]:8", "::1", "/", "/?"},
		"mailto:a@b.test?u=http://c/":       {"", "", "", "a@b.test", "a@b.test?u=http://c/"},
		"file:///a":                         {"", "", "", "/a", "/a"},
		"":                                  {},
	} {
		if got := [5]string{Origin(u), Host(u), Hostname(u), Path(u), Target(u)}; got != want {
			t.Errorf("parts of %q = %q, want %q", u, got, want)
		}
	}
}

func TestCutUserinfo(t *testing.T) {
	for u, want := range map[string][3]string{
		"http://a%40b:p%3Aw+%@a.test/": {"http://a.test/", "a@b", "p:w+%"},
		"socks5://u@a.test:1":          {"socks5://a.test:1", "u", ""},
		"http://a.test/@u:p@b":         {"http://a.test/@u:p@b", "", ""},
		"mailto:a@b.test":              {"mailto:a@b.test", "", ""},
	} {
		if rest, user, password := CutUserinfo(u); [3]string{rest, user, password} != want {
			t.Errorf("CutUserinfo(%q) = %q, %q, %q; want %q", u, rest, user, password, want)
		}
	}
}
