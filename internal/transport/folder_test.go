package transport

import (
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// site returns files that hold their own names.
func site(names ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte(name), ModTime: time.Unix(1e9, 0)}
	}
	return files
}

func TestFolderPaths(t *testing.T) {
	files := site("index.html", "x.html", "dir/index.html", "old/index.htm", "bare/a.css", "both.html", "both/index.html", "é b.TXT", "100%.png", "LICENSE")
	c := newClient(t, Options{Base: alwaysOK, Folders: map[string]fs.FS{
		"http://site.localhost/docs/": files, "http://site.localhost/docs/api/": site("inner.html"),
	}})
	const html = " text/html"
	for target, want := range map[string]string{
		"/docs/":                 "200 index.html" + html,
		"/docs/x.html?q=1":       "200 x.html" + html,
		"/docs/x":                "200 x.html" + html,
		"/docs/dir/":             "200 dir/index.html" + html,
		"/docs//dir//":           "200 dir/index.html" + html,
		"/docs/old/":             "200 old/index.htm" + html,
		"/docs/both":             "200 both.html" + html,
		"/docs/both/":            "200 both/index.html" + html,
		"/docs/api/inner":        "200 inner.html" + html,
		"/docs/bare/a.css":       "200 bare/a.css text/css",
		"/docs/%C3%A9%20b.TXT":   "200 é b.TXT text/plain",
		"/docs/100%.png":         "200 100%.png image/png",
		"/docs/100%25.png":       "200 100%.png image/png",
		"/docs/LICENSE":          "200 LICENSE application/octet-stream",
		"/docs":                  "301 http://site.localhost/docs/",
		"/docs/dir?q":            "301 http://site.localhost/docs/dir/?q",
		"/docs/bare/":            "404",
		"/docs/x.html/":          "404",
		"/docs/x/":               "404",
		"/docs/%00":              "404",
		"/docs/..%2Fdocs/x.html": "404",
		"/docsx.html":            "404",
		"/robots.txt":            "404",
	} {
		r := get(t, c, "http://site.localhost"+target)
		got := strings.TrimSpace(fmt.Sprintf("%d %s%s %s", r.StatusCode, r.Header.Get("Location"), r.body, r.Header.Get("Content-Type")))
		if got != want || r.from != urlx.Folder || r.ContentLength != int64(len(r.body)) {
			t.Errorf("%s: got %q from zone %d, want %q", target, got, r.from, want)
		}
	}
	for urlPath, want := range map[string]string{"": "index.html", "/": "index.html", "dir": "dir/index.html", "/x": "x.html", "bare/": "", "../x": ""} {
		if name, ok := File(files, urlPath); name != want || ok != (want != "") {
			t.Errorf("File(%q) = %q, %v", urlPath, name, ok)
		}
	}
}

func TestFolderReach(t *testing.T) {
	files := site("index.html")
	c := newClient(t, Options{Base: alwaysOK, Folders: map[string]fs.FS{"https://a.test/docs/": files, "http://site.localhost/docs/": files}})
	const network = urlx.Public | urlx.Private
	for _, tc := range []struct {
		url           string
		in            bool
		with, without urlx.Zone // who answers, with and without Folder in reach
	}{
		{"https://a.test/docs/", true, urlx.Folder, 0},
		{"https://a.test/docs/missing", true, urlx.Folder, 0},
		{"https://a.test/robots.txt", false, urlx.Folder, urlx.Public},
		{"https://a.test/docs2/", false, urlx.Public, urlx.Public},
		{"http://a.test/docs/", false, urlx.Public, urlx.Public},
		{"http://site.localhost/other", false, urlx.Folder, 0},
	} {
		without := exchange(t.Context(), c, Request{URL: tc.url, Reach: network})
		with := get(t, c, tc.url)
		if with.from != tc.with || without.from != tc.without || (without.kind() == "private") != (tc.without == 0) || c.InFolder(tc.url) != tc.in {
			t.Errorf("%+v: got zones %d and %d, error %v", tc, with.from, without.from, without.err)
		}
	}
}

func TestFolderValidators(t *testing.T) {
	files := site("a.html")
	c := newClient(t, Options{Folders: map[string]fs.FS{"http://site.localhost/": files}})
	ask := func(method string, h http.Header) result {
		return exchange(t.Context(), c, Request{Method: method, URL: "http://site.localhost/a", Header: h, Reach: urlx.Folder})
	}
	head := ask("HEAD", nil)
	if head.body != "" || head.Header.Get("Content-Length") != "6" || head.Header.Get("Last-Modified") != "Sun, 09 Sep 2001 01:46:40 GMT" {
		t.Errorf("HEAD got %v, %q", head.Header, head.body)
	}
	known := http.Header{"if-none-match": {head.Header.Get("ETag")}, "If-Modified-Since": {head.Header.Get("Last-Modified")}}
	if r := ask("GET", known); r.StatusCode != http.StatusNotModified || r.body != "" {
		t.Errorf("an unchanged file got %d", r.StatusCode)
	}
	files["a.html"].ModTime = time.Unix(1e9, 1)
	if r := ask("GET", known); r.StatusCode != http.StatusOK {
		t.Errorf("an edited file got %d", r.StatusCode)
	}
	if r := ask("POST", nil); r.StatusCode != http.StatusMethodNotAllowed {
		t.Errorf("POST got %d", r.StatusCode)
	}
}

type lockedFS struct{ fstest.MapFS }

func (lockedFS) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
}

func TestUnreadableFile(t *testing.T) {
	c := newClient(t, Options{Folders: map[string]fs.FS{"http://site.localhost/": lockedFS{site("a.html")}}})
	r := exchange(t.Context(), c, Request{URL: "http://site.localhost/a", Reach: urlx.Folder})
	if kind, message, retry := Classify(r.err); kind != "file" || message != "cannot read a.html: permission denied" || retry {
		t.Errorf("got %s, %s, retry %v", kind, message, retry)
	}
}

func TestFolderRules(t *testing.T) {
	files := site("app.html", "kept.html", "forced.html")
	files["_redirects"] = &fstest.MapFile{Data: []byte(
		"/old /kept 308\n/kept /no\n/forced /kept 302!\n/shut /app.html 410\n/api/* https://b.test/:splat 200\n/* /app.html 200")}
	c := newClient(t, Options{Folders: map[string]fs.FS{"http://site.localhost/": files}})
	for target, want := range map[string]string{
		"/old": "308 /kept", "/kept": "200 kept.html", "/forced": "302 /kept", "/shut": "410 ", "/api/x": "302 https://b.test/x",
		"/a/route": "200 app.html", "/lost.png": "404 ", "/robots.txt": "404 ",
	} {
		if r := get(t, c, "http://site.localhost"+target); fmt.Sprint(r.StatusCode, " ", r.Header.Get("Location"), r.body) != want {
			t.Errorf("%s: got %d %v %q, want %s", target, r.StatusCode, r.Header, r.body, want)
		}
	}
}

// caselessFS is a disk that ignores letter case. Its names are in lower case.
type caselessFS struct{ files fs.FS }

func (c caselessFS) Open(name string) (fs.File, error) { return c.files.Open(strings.ToLower(name)) }

func TestLetterCaseCountsOnAnyDisk(t *testing.T) {
	c := newClient(t, Options{Folders: map[string]fs.FS{"http://site.localhost/": caselessFS{site("img/é.png", "d/index.html", "a.html")}}})
	for target, want := range map[string]int{
		"/img/%C3%A9.png": 200, "/img/%C3%89.png": 404, "/IMG/%C3%A9.png": 404, "/d/": 200, "/D/": 404, "/a": 200, "/A": 404, "/a.HTML": 404,
	} {
		if r := get(t, c, "http://site.localhost"+target); r.StatusCode != want {
			t.Errorf("%s: got %d, want %d", target, r.StatusCode, want)
		}
	}
}
