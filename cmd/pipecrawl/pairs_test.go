//go:build unix

package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage/render"
)

// TestPairs runs each pair of the large features. Both take effect, or the
// command says why they cannot, with no request made and no file touched.
func TestPairs(t *testing.T) {
	features := []string{"check", "state", "since", "render", "exec", "warc", "mirror", "sitemaps", "each", "login", "folder", "postgres"}
	refusals := map[string]string{
		"check+since":     "check takes no --since: a link can break",
		"check+exec":      "check takes no --exec: it writes problems",
		"check+each":      "check takes no --each: it writes problems",
		"check+warc":      "check takes no --warc: it does not download",
		"check+mirror":    "check takes no --mirror: it does not download",
		"mirror+postgres": "--mirror does not work with a crawl in PostgreSQL: ",
		"state+postgres":  "--state can be given once: ",
		"since+postgres":  "--since does not work with a crawl in PostgreSQL: ",
		"warc+postgres":   "--warc does not work with a crawl in PostgreSQL: ",
	}
	run := func(t *testing.T, database string, chosen func(name string) bool) {
		for i, a := range features {
			for _, b := range features[i+1:] {
				if name := a + "+" + b; chosen(name) {
					t.Run(name, func(t *testing.T) { testPair(t, []string{a, b}, database, refusals[name]) })
				}
			}
		}
	}
	connects := func(name string) bool { return strings.HasSuffix(name, "+postgres") && refusals[name] == "" }
	run(t, "postgres://127.0.0.1/unused", func(name string) bool { return !connects(name) })
	t.Run("database", func(t *testing.T) { run(t, pgtest.ForTest(t).URL, connects) })
}

func testPair(t *testing.T, pair []string, database, refusal string) {
	has := func(feature string) bool { return slices.Contains(pair, feature) }
	if _, err := render.Find(""); err != nil && has("render") {
		sitetest.Missing(t, "Chromium")
	}
	folder, dir := t.TempDir(), t.TempDir()
	site := sitetest.Serve(t, sitetest.Routes{
		"*": http.FileServer(http.Dir(folder)).ServeHTTP, "/login": sitetest.HTML(`<form method=post action=in><input type=password name=p></form>`),
		"/in": sitetest.HTML("Welcome", "Set-Cookie", "a=b"),
	})
	seed, origin := site.URL, site.URL
	if has("folder") {
		seed, origin = folder, "http://site.localhost"
	}
	// Only a script and the sitemap lead to two pages, which are missing so that check names them.
	if err := os.CopyFS(folder, fstest.MapFS{
		"index.html":  {Data: []byte(`<a href="linked.html">a</a><script>document.write('<a href="scripted' + '.html">b</a>')</script>`)},
		"sitemap.xml": {Data: []byte(`<urlset><url><loc>` + origin + `/mapped.html</loc></url></urlset>`)},
	}); err != nil {
		t.Fatal(err)
	}
	flags := map[string][]string{
		"check":    {"check", "--offline", "--format", "json", "--fail-on", "none"},
		"state":    {"--state", "state"},
		"since":    {"--since", "earlier"},
		"render":   {"--render"},
		"exec":     {"--exec", `while read -r record; do printf '%s,"piped":true}\n' "${record%?}"; done`},
		"warc":     {"--warc", "archive"},
		"mirror":   {"--mirror", "copy"},
		"sitemaps": {"--sitemaps"},
		"each":     {"--each", "a", "--select", "text=:scope", "--follow", "a"},
		"login":    {"--login", site.URL + "/login", "--form", "p=secret"},
		"postgres": {"--state", database, "--crawl", t.Name()},
	}
	args := slices.Concat(flags[pair[0]], flags[pair[1]], []string{seed, "-o", "out"})
	if refusal != "" {
		cmd := exec.CommandContext(t.Context(), "pipecrawl", args...)
		cmd.Dir = dir
		said, err := cmd.CombinedOutput()
		files, _ := os.ReadDir(dir)
		if exitCodeOf(err) != exitUsage || !strings.Contains(string(said), refusal) || len(files) > 0 || len(site.Fetched()) > 0 {
			t.Errorf("%v, with the files %v and the requests %v; want %q in: %s", err, files, site.Fetched(), refusal, said)
		}
		return
	}
	if has("since") {
		output(t, dir, "pipecrawl", seed, "-o", "earlier")
	}
	output(t, dir, "pipecrawl", args...)
	out, _ := os.ReadFile(filepath.Join(dir, "out"))
	for sign, want := range map[string]bool{
		`"url":"` + origin + `/linked.html"`:   true,
		`"url":"` + origin + `/scripted.html"`: has("render"),
		`"url":"` + origin + `/mapped.html"`:   has("sitemaps"),
		`"verdict":"broken"`:                   has("check"),
		`"change":"`:                           has("since"),
		`"data":{"text":"a"}`:                  has("each"),
		`"data":{"text":"b"}`:                  has("each") && has("render"),
		`"piped":true`:                         has("exec"),
	} {
		if strings.Contains(string(out), sign) != want {
			t.Errorf("want %s to be there: %v, in:\n%s", sign, want, out)
		}
	}
	if slices.Contains(site.Fetched(), "/in") != has("login") {
		t.Errorf("the requests were %v", site.Fetched())
	}
	records := strings.Count(string(out), "\n")
	if has("warc") {
		if n := strings.Count(output(t, dir, "sh", "-c", "gzip -dc <archive"), "WARC-Type: response"); n != records+1 { // with robots.txt
			t.Errorf("%d responses are archived, of %d", n, records)
		}
	}
	if has("mirror") {
		if page := output(t, dir, "sh", "-c", "cat copy/*/index.html"); !strings.Contains(page, `href="`+origin+`/linked.html"`) ||
			strings.Contains(page, `href="`+origin+`/scripted.html"`) != has("render") || strings.Contains(page, "script-src 'none'") != has("render") {
			t.Errorf("the copy has: %s", page)
		}
	}
	if has("state") {
		output(t, dir, "pipecrawl", args...)
		if again, _ := os.ReadFile(filepath.Join(dir, "out")); string(again) != string(out) {
			t.Errorf("a second run changed the output from:\n%s\nto:\n%s", out, again)
		}
	}
	if has("postgres") && !has("check") {
		kept := output(t, dir, "pipecrawl", append([]string{"export"}, flags["postgres"]...)...)
		if strings.Count(kept, "\n") != records {
			t.Errorf("the database has:\n%s\nand the output:\n%s", kept, out)
		}
	}
}
