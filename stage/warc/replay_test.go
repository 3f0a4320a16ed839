package warc_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/warc"
)

// made returns a record as wget writes it.
func made(kind, url, block string, fields ...string) string {
	return fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: <%s>\r\nContent-Type: application/http;msgtype=%[1]s\r\n%[3]sContent-Length: %d\r\n\r\n%s\r\n\r\n",
		kind, url, strings.Join(fields, ""), len(block), block)
}

func answer(url, body string, fields ...string) string {
	return made("response", url, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"+body, fields...)
}

func zipped(members ...string) string {
	var b bytes.Buffer
	for _, text := range members {
		w := gzip.NewWriter(&b)
		must(io.WriteString(w, text))
		_ = w.Close()
	}
	return b.String()
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.warc")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t *testing.T, path string) *warc.Archive {
	t.Helper()
	a, err := warc.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a
}

// outcomes crawls, and returns what came of each URL.
func outcomes(t *testing.T, cfg pipecrawl.Config) map[string]string {
	t.Helper()
	got := map[string]string{}
	cfg.Skips = true
	for p, err := range must(pipecrawl.New(cfg)).Pages(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		got[p.URL] = strings.TrimSpace(fmt.Sprint(p.Status, " ", p.Title, p.Location, string(p.Reason)))
	}
	return got
}

func TestReplayOfOursAndOfWgets(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/robots.txt": sitetest.Text("User-agent: *\nDisallow: /no"),
		"/":           sitetest.Links("/moved", "/gone", "/no", "/long", "/a|b?c=d|e", "/caf%C3%A9"),
		"/moved":      sitetest.Redirect(301, "/here"),
		"/gone":       sitetest.Status(404),
		"/long":       sitetest.HTML(strings.Repeat("<p>in chunks", 9000) + "<title>long</title>"),
		"*":           sitetest.HTML("<title>other</title>"),
	})
	cfg := pipecrawl.Config{Seeds: []string{site.URL}}
	want := outcomes(t, cfg)
	same(t, "URLs", len(want), 8)
	replays := func(t *testing.T, path string) {
		t.Helper()
		asked, cfg := len(site.Log()), cfg
		cfg.Replay = open(t, path)
		same(t, "replay", outcomes(t, cfg), want)
		same(t, "requests", len(site.Log()), asked)
	}
	t.Run("ours", func(t *testing.T) { replays(t, write(t, cfg)) })
	for name, flag := range map[string]string{"a.warc.gz": "-q", "a.warc": "--no-warc-compression"} {
		t.Run("wget's "+name, func(t *testing.T) {
			if _, err := exec.LookPath("wget"); err != nil {
				sitetest.Missing(t, "wget")
			}
			cmd := exec.CommandContext(t.Context(), "wget", "-r", "--no-proxy", "--warc-file=a", flag, site.URL)
			cmd.Dir = t.TempDir()
			_ = cmd.Run() // it fails for the 404
			replays(t, filepath.Join(cmd.Dir, name))
		})
	}
}

func TestReplayNeverWaits(t *testing.T) {
	const base = "http://a.test/"
	file := made("response", base+"robots.txt", "HTTP/1.1 200 OK\r\n\r\nUser-agent: *\nCrawl-delay: 60")
	home, want := `<a href=/new></a><a href="http://10.0.0.1/"></a>`, map[string]string{base: "200", base + "new": "0 unarchived", "http://10.0.0.1/": "0 unarchived"}
	for i := range 30 {
		url, status := fmt.Sprint(base, i), []int{503, 429, 403}[i/10]
		file += made("response", url, fmt.Sprintf("HTTP/1.1 %d No\r\nRetry-After: 100\r\n\r\n", status))
		home, want[url] = home+"<a href="+url+"></a>", fmt.Sprint(status)
	}
	a := open(t, saved(t, file+answer(base, home)))
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		same(t, "records", outcomes(t, pipecrawl.Config{Seeds: []string{base}, Replay: a, Delay: time.Hour, Scope: "any"}), want)
		same(t, "time on the fake clock", time.Since(start), 0)
	})
}

func TestWhichResponseIsServed(t *testing.T) {
	const url = "http://a.test/api"
	request := func(method, accept, body string) string {
		return made("request", url, method+" /api HTTP/1.1\r\nAccept: "+accept+"\r\n\r\n"+body)
	}
	a := open(t, saved(t, zipped(
		request("GET", "text/html", ""), answer(url, "first try"),
		request("GET", "text/html", ""), answer(url, "page"),
		request("POST", "*/*", "q=1"), answer(url, "one"),
		answer(url, "two"), request("POST", "*/*", "q=2"), // in the order of other programs
		answer(url, "data"), request("GET", "application/json", ""),
		answer(url+"/a%2Fb", "slash"), answer(url+"/part", "some", "WARC-Truncated: length\r\n"),
	)))
	for _, c := range []struct{ method, path, accept, body, want string }{
		{"GET", "", "text/html", "", "page"},
		{"GET", "", "application/json", "", "data"},
		{"GET", "", "other", "", "data"},
		{"POST", "", "", "q=1", "one"},
		{"POST", "", "", "q=2", "two"},
		{"POST", "", "", "q=3", stage.ErrUnarchived.Error()},
		{"PUT", "", "", "q=1", stage.ErrUnarchived.Error()},
		{"GET", "/a%2fb", "", "", "slash"},
		{"GET", "/a/b", "", "", stage.ErrUnarchived.Error()},
		{"GET", "/part", "", "", "some" + io.ErrUnexpectedEOF.Error()},
	} {
		req := must(http.NewRequestWithContext(t.Context(), c.method, url+c.path, strings.NewReader(c.body)))
		req.Header.Set("Accept", c.accept)
		var got []byte
		resp, err := a.RoundTrip(req)
		if err == nil {
			got, err = io.ReadAll(resp.Body)
			err = errors.Join(err, resp.Body.Close())
		}
		if err != nil {
			got = append(got, err.Error()...)
		}
		same(t, fmt.Sprint(c), string(got), c.want)
	}
}

func TestRequestsWithBodiesAreArchivedAndReplayed(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML(""), "/find": func(w http.ResponseWriter, r *http.Request) {
		sitetest.HTML("<title>"+r.Method+" "+r.PostFormValue("q"))(w, r)
	}})
	posts := func(queries ...string) stage.Step {
		return stage.Step{Name: "posts", Stage: stage.Func(func(_ context.Context, p *stage.Page) error {
			for _, q := range queries {
				form := &stage.Request{Method: "POST", ContentType: "application/x-www-form-urlencoded", Body: "q=" + q}
				p.Links = append(p.Links, stage.Link{URL: "/find", Request: form})
			}
			return nil
		})}
	}
	cfg := pipecrawl.Config{Seeds: []string{site.URL}, Skips: true}
	cfg.Replay = open(t, write(t, cfg, posts("tea", "tin")))
	site.Close()
	p := must(pipecrawl.New(cfg))
	if err := p.InsertAfter("fetch", posts("tin", "pot", "tea")); err != nil {
		t.Fatal(err)
	}
	var got []string
	for page, err := range p.Pages(t.Context()) {
		got = append(got, must(page, err).Title+string(page.Reason))
	}
	slices.Sort(got)
	same(t, "titles", got, []string{"", "POST tea", "POST tin", "unarchived"})
}

func TestBadArchives(t *testing.T) {
	one, two := answer("http://a.test/", "<a href=b></a>"), answer("http://a.test/b", strings.Repeat("b", 99))
	for content, want := range map[string]string{
		"":                 "no HTTP response",
		`{"type":"page"}`:  "at byte 0: this is not the start of a WARC record",
		one + "stray text": fmt.Sprintf("at byte %d: this is not", len(one)),
		zipped(one + two):  "unpack it with gunzip",
		"WARC/1.1\r\n\r\n": "no Content-Length",
		strings.TrimSuffix(zipped(one), "\x00") + "\x01": "checksum",
	} {
		if _, err := warc.Open(saved(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", content, err, want)
		}
	}
	for _, parts := range [][2]string{{one, two}, {zipped(one), zipped(two)}} {
		for n := 3; n < len(parts[1])-len("\r\n\r\n"); n += 17 {
			a := open(t, saved(t, parts[0]+parts[1][:n]))
			same(t, "cut", a.Cut, true)
			same(t, "records", outcomes(t, pipecrawl.Config{Seeds: []string{"a.test"}, Replay: a}), map[string]string{"http://a.test/": "200", "http://a.test/b": "0 unarchived"})
		}
	}
}
