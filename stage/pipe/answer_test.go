package pipe

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
)

func newPage(t *testing.T) *stage.Page {
	t.Helper()
	p := &stage.Page{Record: stage.Record{
		Type: stage.TypePage, URL: "http://a.test/", Status: 200, Depth: 1, Title: "T", NoFollow: true,
		Links: []stage.Link{{URL: "a", Tag: "a", Count: 2, Skip: "mine"}, {URL: "b", Tag: "a"}, {URL: "r", Tag: stage.TagRedirect}},
	}}
	if err := errors.Join(stage.Resolve{}.Process(t.Context(), p), stage.Normalize{}.Process(t.Context(), p)); err != nil {
		t.Fatal(err)
	}
	return p
}

// withURL adds the page's URL to an object.
func withURL(answer string) []byte {
	if rest, ok := strings.CutPrefix(answer, "{"); ok {
		answer = strings.Replace(`{"url":"http://a.test/",`+rest, ",}", "}", 1)
	}
	return []byte(answer)
}

func TestAStrayLineIsNoAnswer(t *testing.T) {
	for _, line := range []string{`{}`, `{"log":20}`, `{"url":null}`, `{"url":""}`} {
		p := newPage(t)
		if err := apply(p, p.Line(), []byte(line)); err == nil || !strings.Contains(err.Error(), `"url"`) || p.Title != "T" {
			t.Errorf("%s: got %v, and the title %q", line, err, p.Title)
		}
	}
}

func TestAnswers(t *testing.T) {
	const kept = `{"type":"page","url":"http://a.test/","status":200,"depth":1,"nofollow":true`
	for answer, want := range map[string]string{
		`{}`: kept + `}`,
		`{"fields":{"n":12345678901234567890123},"Title":[1.10, "\u009b"],"-":1}`: kept + `,"fields":{"n":12345678901234567890123},"-":1,"Title":[1.10,"\u009b"]}`,
		`{"text":"t","links":["http://a.test/a",{"url":"c","rel":"next"}]}`:       kept + `,"text":"t","links":[{"url":"http://a.test/a","tag":"a","count":2},{"url":"c","rel":"next"}]}`,
		`{"status":404,"nofollow":false,"links":[]}`:                              `{"type":"page","url":"http://a.test/","status":404,"depth":1}`,
	} {
		p := newPage(t)
		if err := apply(p, p.Line(), withURL(answer)); err != nil {
			t.Fatal(err)
		}
		if got, _ := p.MarshalJSON(); string(got) != want {
			t.Errorf("%s: got\n%s, want\n%s", answer, got, want)
		}
	}
}

func TestLinksKeepWhatIsKnown(t *testing.T) {
	for answer, want := range map[string]string{
		`null`:           "a:mine b: r:",
		`{"title":"U"}`:  "a:mine b: r:",
		`{"links":[]}`:   "r:",
		`{"links":null}`: "a:mine b: r:",
		`{"links":[{"url":"http://a.test/a","rel":"x"}]}`: "r: a:mine",
	} {
		p := newPage(t)
		if err := apply(p, p.Line(), withURL(answer)); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, l := range p.Links {
			got = append(got, strings.TrimPrefix(l.URL, p.URL)+":"+string(l.Skip))
		}
		if strings.Join(got, " ") != want || p.Dropped() != (answer == "null") {
			t.Errorf("%s: got %v, want %s; dropped %v", answer, got, want, p.Dropped())
		}
	}
}

func TestBadAnswers(t *testing.T) {
	for answer, want := range map[string]string{
		`hello`:                    "printed `hello`",
		`{`:                        "jq needs -c",
		`[]`:                       "a JSON object",
		`{} {}`:                    "a JSON object",
		"{\"a\":\"\xe9\"}":         "not UTF-8",
		`{"url":"http://b.test/"}`: `is for "http://b.test/"`,
		`{"depth":0}`:              "changed",
		`{"location":"x"}`:         "changed",
		`{"title":1}`:              `"title"`,
		`{"meta":{"mine":1}}`:      `unknown field "mine"`,
		`{"links":"a"}`:            "not an array",
		`{"links":[null]}`:         `no "url"`,
		`{"links":[{"href":"a"}]}`: `unknown field "href"`,
		`{"links":[{"url":"a","tag":"redirect"}]}`: "crawler's own",
		`{"links":[{"url":"a","tag":"sitemap"}]}`:  "crawler's own",
	} {
		p := newPage(t)
		if err := apply(p, p.Line(), withURL(answer)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", answer, err, want)
		}
	}
}

func TestLinksCarryRequestsAndData(t *testing.T) {
	const a = `"url":"http://a.test/a"`
	for links, want := range map[string]string{
		`"http://a.test/a"`:       "    false 1",
		`{` + a + `}`:             "    false 1",
		`{` + a + `,"data":[2]}`:  "    false [2]",
		`{` + a + `,"data":null}`: "none",
		`{` + a + `,"body":{"page":2},"safe":true,"data":3},"http://a.test/a"`: ` POST application/json {"page":2} true 3,    false 1`,
		`{"url":"new","body":"q=tea"}`:                                         " POST application/x-www-form-urlencoded q=tea false ",
		`{"url":"new","method":"put","body":"<a/>","content_type":"text/xml"}`: " PUT text/xml <a/> false ",
		`{"url":"new","method":"CONNECT"}`:                                     "is not one of",
		`{"url":"new","body":"","content_type":"a\nb"}`:                        "control character",
	} {
		p := newPage(t)
		p.Links[0].Request = &stage.Request{Data: []byte("1")}
		if err := apply(p, p.Line(), withURL(`{"links":[`+links+`]}`)); err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v, want %q", links, err, want)
			}
			continue
		}
		var got []string
		for _, l := range p.Links[1:] { // after the redirect's
			if r := l.Request; r == nil {
				got = append(got, "none")
			} else {
				got = append(got, fmt.Sprintf(" %s %s %s %v %s", r.Method, r.ContentType, r.Body, r.Safe, r.Data))
			}
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s: got %q, want %q", links, got, want)
		}
	}
}
