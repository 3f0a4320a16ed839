package mirror_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/disk"
	"github.com/pipecrawl/pipecrawl/stage/mirror"
	"github.com/pipecrawl/pipecrawl/stage/since"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

// A web answers by whole URLs, with an ETag, and with no network.
type web map[string]http.HandlerFunc

func (w web) RoundTrip(req *http.Request) (*http.Response, error) {
	answer, handler := httptest.NewRecorder(), w[req.URL.String()]
	if handler == nil {
		handler = http.NotFound
	}
	handler(answer, req)
	resp := answer.Result()
	resp.Header.Set("Etag", fmt.Sprintf(`"%x"`, xxh3.Hash(answer.Body.Bytes())))
	if resp.StatusCode == http.StatusOK && req.Header.Get("If-None-Match") == resp.Header.Get("Etag") {
		resp.StatusCode, resp.Body = http.StatusNotModified, http.NoBody
	}
	return resp, nil
}

// A run is one crawl of a.test into a folder.
type run struct {
	pipecrawl.Config
	dir, since, records string
}

func (r run) do(t *testing.T) (written int, err error) {
	t.Helper()
	r.Seeds, r.Assets, r.Retries = []string{"a.test"}, true, new(0)
	p, m := must(pipecrawl.New(r.Config)), mirror.New(r.dir)
	outputs := []frontier.Output{m}
	if r.records != "" {
		outputs = append(outputs, pipecrawl.NDJSONFile(r.records))
	}
	if r.since != "" {
		must(since.Install(p, r.since, ""))
	}
	err = errors.Join(m.Install(p), p.Run(t.Context(), outputs...))
	return m.Written(), err
}

// files returns the files of the sites in a copy.
func files(dir string) map[string]string {
	all, root := map[string]string{}, os.DirFS(dir)
	_ = fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if !must(d, err).IsDir() && name != mirror.StartPage && name != ".pipecrawl/journal" {
			all[name] = string(must(fs.ReadFile(root, name)))
		}
		return nil
	})
	return all
}

func copyOf(t *testing.T, cfg pipecrawl.Config) map[string]string {
	t.Helper()
	r := run{Config: cfg, dir: t.TempDir()}
	must(r.do(t))
	return files(r.dir)
}

var html, text = sitetest.HTML, sitetest.Text

func TestLinks(t *testing.T) {
	const home = `<link rel=stylesheet href="//cdn.test/s.css?v=1" integrity="x"><a href="#top"></a><a href="/old#a"></a><a href="/to-part#a"></a>` +
		`<a href="/gone#a"></a><a href="/away"></a><a href="//other.test/"></a><a href="mailto:a@a.test"></a><a href="/index.html"></a><a href="/loop"></a>`
	same(t, "files", copyOf(t, pipecrawl.Config{Transport: web{
		"http://a.test/": html(home), "http://a.test/index.html": html(home),
		"http://a.test/old":           sitetest.Redirect(301, "/d/new"),
		"http://a.test/to-part":       sitetest.Redirect(302, "/d/new#part"),
		"http://a.test/away":          sitetest.Redirect(302, "http://other.test/"),
		"http://a.test/loop":          sitetest.Redirect(302, "/loop"),
		"http://a.test/d/new":         html(`<base href="/e/"><img srcset="a%20(1).png 2x"><a href="#x"></a><a href="../%64/new"></a>`),
		"http://a.test/e/a%20(1).png": text("image"),
		"http://cdn.test/s.css?v=1":   sitetest.Reply(200, "text/css", `a { b: url(/f/font.woff#iefix); c: url("none.png") }`),
		"http://cdn.test/f/font.woff": text("font"),
	}}), map[string]string{
		"a.test/index.html": `<link rel=stylesheet href="../cdn.test/s@v=1.css" ><a href="#top"></a><a href="d/new.html#a"></a><a href="d/new.html#part"></a>` +
			`<a href="http://a.test/gone#a"></a><a href="http://a.test/away"></a><a href="http://other.test/"></a><a href="mailto:a@a.test"></a>` +
			`<a href="index.html"></a><a href="http://a.test/loop"></a>`,
		"a.test/d/new.html":    `<base href=""><img srcset="../e/a%20%281%29.png 2x"><a href="http://a.test/e/#x"></a><a href="new.html"></a>`,
		"a.test/e/a (1).png":   "image",
		"cdn.test/s@v=1.css":   `a { b: url(f/font.woff#iefix); c: url("http://cdn.test/none.png") }`,
		"cdn.test/f/font.woff": "font",
	})
}

func TestLinksWithASessionID(t *testing.T) {
	const id = "?sid=0123456789abcdef0123"
	got := copyOf(t, pipecrawl.Config{Transport: web{
		"http://a.test/": sitetest.Links("/"+id, "/a"+id, "/b"+id), "http://a.test/a": html("a"), "http://a.test/b": html("b"),
	}})
	same(t, "home", got["a.test/index.html"], `<a href="index.html">link</a><a href="a.html">link</a><a href="b.html">link</a>`)
}

func TestCharsets(t *testing.T) {
	const link = `<a href="/q?é">`
	got := copyOf(t, pipecrawl.Config{Transport: web{
		"http://a.test/":       sitetest.Links("own", "header", "utf8", "marked"),
		"http://a.test/own":    sitetest.Reply(200, "text/html", "<meta charset=latin1>\xe9<a href=\"/q?\xe9\">"),
		"http://a.test/header": sitetest.Reply(200, "text/html; charset=iso-8859-15", "\xa4<a href=\"/q?\xe9\">"),
		"http://a.test/utf8":   html("é"),
		"http://a.test/marked": html("\uFEFF" + link),
		"http://a.test/q?%E9":  text("latin"), "http://a.test/q?%C3%A9": text("utf8"),
	}})
	same(t, "a charset of its own", got["a.test/own.html"], "<meta charset=latin1>\xe9<a href=\"q@%25E9\">")
	same(t, "one from the header", got["a.test/header.html"], "\uFEFF€<a href=\"q@%25E9\">")
	same(t, "UTF-8 from the header", got["a.test/utf8.html"], "\uFEFFé")
	same(t, "a byte order mark", got["a.test/marked.html"], "\uFEFF<a href=\"q@%C3%A9\">")
}

func TestLargeFile(t *testing.T) {
	large := strings.Repeat("0123456789", 3_400_000)
	page := large[:9<<20]
	got := copyOf(t, pipecrawl.Config{Transport: web{"http://a.test/": html(page + `<a href="/large">`), "http://a.test/large": text(large)}})
	same(t, "a page of several blocks", got["a.test/index.html"] == page+`<a href="large">`, true)
	same(t, "whole, and with no temporary file left", []any{got["a.test/large"] == large, len(got)}, []any{true, 2})
}

func TestUpdate(t *testing.T) {
	site := web{
		"http://a.test/":     sitetest.Links("/same", "/edited", "/removed", "/added", "/failing", "/a.txt", "/b.txt", "/lost.txt"),
		"http://a.test/same": sitetest.Links("/"), "http://a.test/edited": html("one"), "http://a.test/removed": html("old"), "http://a.test/failing": html("kept"),
		"http://a.test/a.txt": text("a"), "http://a.test/b.txt": text("b"), "http://a.test/lost.txt": text("lost"),
	}
	tmp := t.TempDir()
	r := run{Config: pipecrawl.Config{Transport: site}, dir: filepath.Join(tmp, "copy"), records: filepath.Join(tmp, "1")}
	same(t, "written at first", must(r.do(t)), 9)
	first := files(r.dir)
	same(t, "written again", must(r.do(t)), 0)
	r.since, r.records = r.records, filepath.Join(tmp, "2")
	same(t, "written since", must(r.do(t)), 0)

	other := r
	other.dir = filepath.Join(tmp, "other")
	must(other.do(t))
	same(t, "a new copy of pages that have not changed", files(other.dir), first)

	site["http://a.test/edited"], site["http://a.test/added"], site["http://a.test/b.txt"] = html("two"), html("new"), text("c")
	delete(site, "http://a.test/removed")
	want := copyOf(t, r.Config)
	site["http://a.test/failing"] = sitetest.Status(500)
	untouched, past := filepath.Join(r.dir, "a.test", "same.html"), time.Unix(1e9, 0)
	if err := errors.Join(os.Remove(filepath.Join(r.dir, "a.test", "lost.txt")), os.Chtimes(untouched, past, past)); err != nil {
		t.Fatal(err)
	}
	same(t, "written: three changes, the lost file, and the page whose links have changed", must(r.do(t)), 5)
	same(t, "files", files(r.dir), want)
	same(t, "time of an unchanged file", must(os.Stat(untouched)).ModTime(), past)
}

func TestResume(t *testing.T) {
	site := web{"http://a.test/": sitetest.Links("/0")}
	for i := range 10 {
		site[fmt.Sprint("http://a.test/", i)] = html(fmt.Sprintf(`<title>%d</title><img src="/%[1]d.png"><a href="/%d"></a>`, i, i+1))
		site[fmt.Sprintf("http://a.test/%d.png", i)] = text("image")
	}
	r, state := run{Config: pipecrawl.Config{Transport: site}, dir: t.TempDir()}, t.TempDir()
	want := copyOf(t, r.Config)
	resume := func(r run) error {
		store := must(disk.Open(state))
		r.Store = store
		_, err := r.do(t)
		return errors.Join(err, store.Close())
	}
	for _, r.MaxPages = range []int{4, 13, 0} {
		if err := resume(r); err != nil {
			t.Fatal(err)
		}
		journal := must(os.OpenFile(filepath.Join(r.dir, ".pipecrawl", "journal"), os.O_WRONLY|os.O_APPEND, 0))
		must(journal.WriteString("a record that a kill has left unfinished"))
		_ = journal.Close()
	}
	same(t, "files", files(r.dir), want)
	r.dir = t.TempDir()
	if err := resume(r); err == nil || !strings.Contains(err.Error(), "not the copy that this crawl was writing") {
		t.Errorf("in another folder: %v", err)
	}
}

func TestJournalDoesNotGrowForEver(t *testing.T) {
	site := web{"http://a.test/other": html("other")}
	r := run{Config: pipecrawl.Config{Transport: site}, dir: t.TempDir()}
	var sizes []int64
	for i := range 12 {
		site["http://a.test/"] = html(fmt.Sprint(`<a href="other"></a>`, i))
		must(r.do(t))
		sizes = append(sizes, must(os.Stat(filepath.Join(r.dir, ".pipecrawl", "journal"))).Size())
	}
	same(t, fmt.Sprint("sizes ", sizes), sizes[11] < 3*sizes[0], true)
	same(t, "files", files(r.dir), map[string]string{"a.test/index.html": `<a href="other.html"></a>11`, "a.test/other.html": "other"})
}

func TestOtherFoldersAreLeftAlone(t *testing.T) {
	r, outside := run{Config: pipecrawl.Config{Transport: web{"http://a.test/": html("home")}}, dir: t.TempDir()}, t.TempDir()
	mine := filepath.Join(r.dir, "notes.txt")
	_ = must(os.Create(mine)).Close()
	if _, err := r.do(t); err == nil || !strings.Contains(err.Error(), "no copy that pipecrawl made") || len(must(os.ReadDir(r.dir))) != 1 {
		t.Errorf("in a folder with a file: %v", err)
	}

	r.dir = t.TempDir()
	must(r.do(t))
	host := filepath.Join(r.dir, "a.test")
	if err := errors.Join(os.RemoveAll(host), os.Symlink(outside, host)); err != nil {
		t.Skip("cannot make a symbolic link:", err)
	}
	if _, err := r.do(t); err == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("through a symbolic link: %v", err)
	}
}
