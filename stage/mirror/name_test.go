package mirror

import (
	"io/fs"
	"math/rand/v2"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestNames(t *testing.T) {
	n, tag := names{}, regexp.MustCompile(`-[0-9a-f]{8}`)
	for _, c := range []struct{ target, mediaType, want string }{ // in this order
		{"/", "text/html", "index.html"},
		{"/index.html", "text/html", "index-TAG.html"},
		{"/Docs/Page.HTM", "text/html", "Docs/Page.HTM"},
		{"/docs/page.htm", "text/html", "Docs/page-TAG.htm"},
		{"/a", "text/plain", "a"},
		{"/a/b", "text/html", "a_/b.html"},
		{"/a_", "", "a_-TAG"},
		{"/p.php?id=1&x=a/b", "text/html", "p.php@id=1&x=a%2Fb.html"},
		{"/s.css?v=2", "text/css", "s@v=2.css"},
		{"/logo", "image/svg+xml", "logo.svg"},
		{"/raw/x.html", "text/plain", "raw/x.html.txt"},
		{"/raw/get?f=x.html", "text/plain", "raw/get@f=x.html.txt"},
		{"/..%2F..%2Fx/%2e%2e%5Cy", "", "%2E.%2F..%2Fx/%2E.%5Cy"},
		{"/.git//config.", "", "%2Egit/_/config%2E"},
		{"/aux/NUL.txt", "", "_aux/_NUL.txt"},
		{"/PROGRA~1", "", "_PROGRA%7E1"},
		{"/caf%C3%A9%20%FF%00", "", "café %FF%00"},
		{"/CAFE%CC%81%20%FF%00", "", "CAFE\u0301 %FF%00-TAG"},
		{"/#/guide/one", "text/html", "index@_guide_one.html"},
		{"/" + strings.Repeat("x", 300) + ".png", "image/png", strings.Repeat("x", 107) + "-TAG.png"},
		{strings.Repeat("/folder", 40) + "/f.png", "image/png", "_long/f.png"},
	} {
		if got := tag.ReplaceAllString(n.give("http://a.test:81"+c.target, c.mediaType), "-TAG"); got != "a.test_81/"+c.want {
			t.Errorf("%s: got %s, want %s", c.target, got, c.want)
		}
	}
}

func TestRandomNamesAreSafeAndApart(t *testing.T) {
	parts := []string{"/", "/", "/", "a", "A", ".", "%2e", "%2F", "%5C", "%20", "?", "con", ".html", "index", "_", "%C3%A9", "e%CC%81", ":", "*", strings.Repeat("%C3%9F", 50)}
	unsafe := regexp.MustCompile(`(?i)[<>:"\\|?*\x00-\x1f]|[. ](/|$)|/con(\.|/|$)|[^/]{140}`)
	random, n := rand.New(rand.NewPCG(1, 2)), names{}
	isFolder := map[string]bool{}
	for range 5000 {
		ref := "http://a.test/"
		for range random.IntN(8) {
			ref += parts[random.IntN(len(parts))]
		}
		url, err := urlx.Parse(ref)
		if err != nil {
			t.Fatal(err)
		}
		name := n.give(url, []string{"text/html", ""}[random.IntN(2)])
		if _, taken := isFolder[nameKey(name)]; taken || !fs.ValidPath(name) || unsafe.MatchString(name) || len(name) > maxPath+20 {
			t.Fatalf("%s got %q; taken: %t", url, name, taken)
		}
		isFolder[nameKey(name)] = false
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if folder, taken := isFolder[nameKey(dir)]; taken && !folder {
				t.Fatalf("%s got %q, which is within a file", url, name)
			}
			isFolder[nameKey(dir)] = true
		}
	}
}
