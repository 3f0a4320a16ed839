package redirects

import (
	"fmt"
	"strings"
	"testing"
)

const file = `# Moved
/old   /new   # a comment
/docs/ /guide/#start 302
/v1/*  /:splat 308
/news/:year/:slug /blog/:year-:slug.html
/img/*.jpg /images/:splat.webp
/store id=:id /item/:id 301
/caf%C3%A9 /cafe
/thé /tea
/local /fr 302 Country=fr
/forced /new 301!
https://old.test/* https://a.test:8443/:splat 301!
/half
/bad /new soon
/app/* /app.html 200
/old /second
`

func TestMatch(t *testing.T) {
	for _, text := range []string{file, "\uFEFF" + strings.ReplaceAll(file[len("# Moved\n"):], "\n", "\r\n\r\n"), strings.ReplaceAll(file, " /", "\t/")} {
		rules := Parse([]byte(text))
		for target, want := range map[string]string{
			"/old": "301 /new", "/old/": "301 /new", "/old?a": "301 /new", "/older": "0 ", "/Old": "0 ",
			"/docs": "302 /guide/#start",
			"/v1":   "308 /", "/v1/a%20b/": "308 /a%20b/", "/v10": "0 ",
			"/news/2020/tea/": "301 /blog/2020-tea.html", "/news/2020": "0 ", "/news/2020/a/b": "0 ",
			"/img/a/b.jpg": "301 /images/a/b.webp",
			"/store?id=7":  "301 /item/7", "/store": "0 ",
			"/caf%c3%a9": "301 /cafe", "/th%C3%A9": "301 /tea",
			"/local": "0 ", "/half": "0 ", "/bad": "0 ",
			"/app/x": "200 /app.html",
		} {
			path, query, _ := strings.Cut(target, "?")
			if to, status := rules.Match("https://a.test", path, query, false); fmt.Sprint(status, " ", to) != want {
				t.Errorf("%s: %d %s, want %s", target, status, to, want)
			}
		}
	}
}

func TestFilesComeFirstUnlessForced(t *testing.T) {
	rules := Parse([]byte(file))
	for _, c := range [][3]string{{"https://a.test", "/old", ""}, {"https://a.test", "/forced", "/new"}, {"https://old.test", "/x", "https://a.test:8443/x"}} {
		if to, _ := rules.Match(c[0], c[1], "", true); to != c[2] {
			t.Errorf("%v: %q", c, to)
		}
	}
}
