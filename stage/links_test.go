package stage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
)

// linksOf runs a response through the link stages.
func linksOf(t *testing.T, parse stage.Parse, url, contentType, body string) (*stage.Page, error) {
	p, err := stage.NewPage(url)
	if err != nil {
		t.Fatal(err)
	}
	p.Status, p.ContentType, p.Response = http.StatusOK, "text/html", &http.Response{Header: http.Header{"Content-Type": {contentType}}}
	p.SetBody([]byte(body))
	for _, s := range []stage.Stage{parse, stage.Resolve{}, stage.Normalize{}} {
		if failure := s.Process(t.Context(), p); failure != nil {
			err = failure
		}
	}
	return p, err
}

func TestLinkVectors(t *testing.T) {
	dir := os.Getenv("PIPECRAWL_VECTORS")
	if dir == "" {
		t.Skip("PIPECRAWL_VECTORS is not set")
	}
	var cases []struct {
		Name  string
		Type  string `json:"content_type"`
		Body  []byte `json:"body_b64"`
		URL   string `json:"page_url"`
		Links []string
	}
	data, err := os.ReadFile(filepath.Join(dir, "links.json"))
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatalf("cannot read the vectors: %v", err)
	}
	for _, c := range cases {
		p, _ := linksOf(t, stage.Parse{}, c.URL, c.Type, string(c.Body))
		var got []string
		for _, l := range p.Links {
			if l.Tag == "a" || l.Tag == "area" {
				got = append(got, l.URL)
			}
		}
		if !slices.Equal(got, c.Links) {
			t.Errorf("%s: got %q, want %q", c.Name, got, c.Links)
		}
	}
}

func TestRecord(t *testing.T) {
	p, _ := linksOf(t, stage.Parse{Details: true}, "a.test/d/", "text/html", "<title>A &amp; \"B\"</title>\r\n"+
		"é <a href='x#one'>X</a><a href=./x>again</a>\n"+
		"<a href='http://['>bad</a><a href=' JavaScript:go()'></a><a rel=nofollow href='mailto:a@a.test'></a>")
	want := `{"type":"page","url":"http://a.test/d/","status":200,"content_type":"text/html","depth":0,"title":"A & \"B\"","link_details":[` +
		`{"url":"http://a.test/d/x","fragment":"one","tag":"a","text":"X","line":2,"col":12},` +
		`{"url":"http://a.test/d/x","tag":"a","text":"again","line":2,"col":32},` +
		`{"url":"http://[","tag":"a","text":"bad","line":3,"col":10,"invalid":"` + p.LinkDetails[2].Invalid + `"},` +
		`{"url":"mailto:a@a.test","tag":"a","rel":"nofollow","line":3,"col":80}],` +
		`"links":[{"url":"http://a.test/d/x","tag":"a","count":2},{"url":"mailto:a@a.test","tag":"a","rel":"nofollow"}]}` + "\n"
	if diff := cmp.Diff(want, string(p.Line())); diff != "" || p.LinkDetails[2].Invalid == "" {
		t.Error(diff)
	}
}

// The links are encoded by hand, so this holds them to what encoding/json reads.
func TestRecordsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "/", `"`, `\`, "\x00", "\n", "\x1b", "\x7f", "\u0085", "\u009b", "\u00a0", "é", "\u2028", "<", "😀"}
	text := func() (s string) {
		for range random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 2000 {
		p := &stage.Page{Record: stage.Record{URL: text(), Title: text()}}
		for range random.IntN(3) {
			p.Links = append(p.Links, stage.Link{URL: text(), Tag: text(), Rel: text(), Count: 2 * random.IntN(3)})
		}
		var got stage.Record
		line := p.Line()
		if err := json.Unmarshal(line, &got); err != nil || !cmp.Equal(got, p.Record, cmpopts.IgnoreUnexported(stage.Link{})) {
			t.Fatalf("%s is not %+v: %v", line, p.Record, err)
		}
		if bytes.ContainsAny(line[:len(line)-1], "\n\x1b\u0085\u009b") {
			t.Fatalf("%q holds a control character", line)
		}
	}
}

func TestLimitsOnLinks(t *testing.T) {
	for name, c := range map[string]struct {
		base  string
		links int
	}{
		"their number": {"/", bound.Links + 1},
		"their bytes":  {"/" + strings.Repeat("x", 8000) + "/", 9000},
	} {
		page := []byte("<base href=" + c.base + ">")
		for i := range c.links {
			page = fmt.Appendf(page, "<a href=%d>", i)
		}
		p, err := linksOf(t, stage.Parse{}, "a.test", "text/html", string(page))
		if e, ok := err.(*stage.Error); !ok || e.Kind != stage.KindTooManyLinks || len(p.Links) < c.links*9/10 { //nolint:errorlint // it is not wrapped
			t.Errorf("%s: %d links, error %v", name, len(p.Links), err)
		}
	}
}
