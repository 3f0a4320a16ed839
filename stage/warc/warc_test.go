package warc_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/warc"
)

type record struct {
	textproto.MIMEHeader
	head, payload string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// write crawls, and returns the path of the archive.
func write(t *testing.T, cfg pipecrawl.Config, later ...stage.Step) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.warc.gz")
	cfg.KeepWire, cfg.Retries = true, new(0)
	p := must(pipecrawl.New(cfg))
	for _, step := range append(later, stage.Step{Name: "warc", Stage: warc.Stage{}, Workers: 4}) {
		if err := p.InsertAfter("fetch", step); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.Run(t.Context(), must(warc.File(path, "test/1"))); err != nil {
		t.Fatal(err)
	}
	return path
}

// archive crawls, and returns the records by type and path, such as "response /".
// It leaves out robots.txt.
func archive(t *testing.T, cfg pipecrawl.Config, later ...stage.Step) map[string]record {
	t.Helper()
	records, path := map[string]record{}, write(t, cfg, later...)
	for file := bytes.NewReader(must(os.ReadFile(path))); file.Len() > 0; {
		r := readMember(t, file)
		name := r.Get("WARC-Type")
		same(t, "warcinfo is the first record, and no other", name == "warcinfo", len(records) == 0)
		if uri := r.Get("WARC-Target-URI"); uri != "" {
			name += " /" + strings.SplitN(uri, "/", 4)[3]
		}
		if _, twice := records[name]; twice {
			t.Errorf("%s is there twice", name)
		} else if !strings.HasSuffix(name, "/robots.txt") {
			records[name] = r
		}
	}
	return records
}

// readMember reads a gzip member, which must be one record with the right
// length and digests. It does without gowarc, to be a second opinion.
func readMember(t *testing.T, file *bytes.Reader) (r record) {
	t.Helper()
	member := must(gzip.NewReader(file))
	member.Multistream(false)
	text := textproto.NewReader(bufio.NewReader(member))
	same(t, "version", must(text.ReadLine()), "WARC/1.1")
	r.MIMEHeader = must(text.ReadMIMEHeader())
	rest := string(must(io.ReadAll(text.R)))
	block := rest[:must(strconv.Atoi(r.Get("Content-Length")))]
	same(t, "after the block", rest[len(block):], "\r\n\r\n")
	r.head, r.payload, _ = strings.Cut(block, "\r\n\r\n")
	digest := func(s string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(s))) }
	same(t, "block digest", r.Get("WARC-Block-Digest"), digest(block))
	if r.Get("WARC-Type") == "response" {
		same(t, "payload digest", r.Get("WARC-Payload-Digest"), digest(r.payload))
	}
	return r
}

func TestPayloadIsAsItWasSent(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(io.WriteString(w, "<title>zipped</title>"))
	_ = w.Close()
	const limit = 2 << 20
	large := strings.Repeat("x", limit) // past what gowarc would keep in memory
	partly := func(then func(*http.Request)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			must(io.WriteString(w, "part"))
			_ = http.NewResponseController(w).Flush()
			then(r)
		}
	}
	cases := map[string]struct {
		handler                    http.HandlerFunc
		status, payload, truncated string
	}{
		"/gzip":     {sitetest.HTML(zipped.String(), "Content-Encoding", "gzip"), "200 OK", zipped.String(), ""},
		"/large":    {sitetest.Reply(200, "application/pdf", large), "200 OK", large, ""},
		"/empty":    {sitetest.Status(204), "204 No Content", "", ""},
		"/error":    {sitetest.Reply(404, "text/html", large), "404 Not Found", large, ""},
		"/redirect": {sitetest.Reply(301, "text/html", "moved", "Location", "/gzip"), "301 Moved Permanently", "moved", ""},
		"/chunked":  {partly(func(*http.Request) {}), "200 OK", "part", ""},
		"/a|b?c=%":  {sitetest.Text("odd"), "200 OK", "odd", ""},
		"/over":     {sitetest.Text(large + "more"), "200 OK", large, "length"},
		"/slow":     {partly(func(r *http.Request) { <-r.Context().Done() }), "200 OK", "part", "time"},
		"/cut":      {partly(func(*http.Request) { panic(http.ErrAbortHandler) }), "200 OK", "part", "disconnect"},
	}
	routes, cfg := sitetest.Routes{}, pipecrawl.Config{MaxBody: limit, Timeout: time.Second}
	site := sitetest.Serve(t, routes)
	for path, c := range cases {
		routes[path], cfg.Seeds = c.handler, append(cfg.Seeds, site.URL+path)
	}
	records := archive(t, cfg)
	same(t, "records", len(records), 1+2*len(cases))
	for path, c := range cases {
		request, response := records["request "+path], records["response "+path]
		status, header, _ := strings.Cut(response.head, "\r\n")
		same(t, path, []string{status, response.Get("WARC-Truncated")}, []string{"HTTP/1.1 " + c.status, c.truncated})
		same(t, path+": the payload is right", response.payload == c.payload, true)
		same(t, path+": the header says chunked", strings.Contains(header, "chunked"), false)
		same(t, path+": the header says gzip", strings.Contains(header, "Content-Encoding: gzip"), path == "/gzip")
		same(t, path+": request", strings.Split(request.head, "\r\n")[:2], []string{"GET " + path + " HTTP/1.1", "Host: " + site.Listener.Addr().String()})
		same(t, path+": concurrent to", request.Get("WARC-Concurrent-To"), response.Get("WARC-Record-ID"))
	}
}

func TestSecretsStayOut(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/":     sitetest.HTML(`<a href=/next></a>`, "Set-Cookie", "session=secret"),
		"/next": sitetest.HTML(""),
	})
	records := archive(t, pipecrawl.Config{
		Seeds:  []string{strings.Replace(site.URL, "//", "//user:secret@", 1)},
		Header: http.Header{"X-Key": {"secret"}},
	})
	sent := site.Log()[2].Header
	same(t, "sent", []bool{sent.Get("Authorization") != "", sent.Get("Cookie") != "", sent.Get("X-Key") != ""}, []bool{true, true, true})
	same(t, "records", len(records), 5)
	for name, r := range records {
		if text := fmt.Sprint(r); strings.Contains(text, "secret") || strings.Contains(text, "Authorization") {
			t.Errorf("%s holds a secret: %s", name, text)
		}
	}
}

func TestOnlyGzipIsOffered(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML("")})
	write(t, pipecrawl.Config{Seeds: []string{site.URL}})
	for _, r := range site.Log() {
		same(t, r.Target, r.Header.Get("Accept-Encoding"), "gzip")
	}
}

func TestHTTP2(t *testing.T) {
	server := httptest.NewUnstartedServer(sitetest.HTML("two"))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	r := archive(t, pipecrawl.Config{Seeds: []string{server.URL}, Transport: server.Client().Transport})["response /"]
	same(t, "response", []string{r.Get("WARC-Protocol"), strings.Split(r.head, "\r\n")[0], r.payload}, []string{"h2", "HTTP/1.1 200 OK", "two"})
}

func TestWhatIsNoResponseRecord(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/":        sitetest.Links("/dropped", "/same", "/silent"),
		"/dropped": sitetest.HTML(""),
		"/same":    sitetest.Status(http.StatusNotModified),
		"/silent":  func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	})
	records := archive(t, pipecrawl.Config{Seeds: []string{site.URL}}, stage.Step{Name: "drop", Stage: stage.Func(func(_ context.Context, p *stage.Page) error {
		if strings.HasSuffix(p.URL, "/dropped") {
			p.Drop()
		}
		return nil
	})})
	same(t, "records", slices.Sorted(maps.Keys(records)), []string{"request /", "request /same", "response /", "revisit /same", "warcinfo"})
	same(t, "profile", records["revisit /same"].Get("WARC-Profile"), "http://netpreserve.org/warc/1.1/revisit/server-not-modified")
}

func TestNeedsKeepWire(t *testing.T) {
	err := warc.Stage{}.Process(t.Context(), &stage.Page{Response: new(http.Response)})
	if err == nil || !strings.Contains(err.Error(), "KeepWire") {
		t.Errorf("got %v", err)
	}
}
