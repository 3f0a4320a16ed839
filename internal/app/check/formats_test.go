package check

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl"
)

func TestPageTextStaysText(t *testing.T) {
	r := runFolder(t, map[string]string{
		"a,b:c\n.html": "<a href='#x\x1b[2J\u009b%0A'>]]&gt; &lt;b> 100%\u202e\n::error::no</a>",
	}, pipecrawl.Config{}, Options{})
	const (
		url   = base + `a,b:c%0A.html#x\x1b[2J\u009b%0A`
		place = `out/a,b:c\n.html:1:10  "]]> <b> 100%\u202e ::error::no"`
	)
	same(t, "broken: "+url+" (no such anchor)\n  "+place+"\n\n", string(r.Text(0, false)))
	same(t, `::error file=out/a%2Cb%3Ac\n.html,line=1,col=10,title=broken link::`+
		strings.ReplaceAll(url, "%", "%25")+" (no such anchor)%0A"+strings.ReplaceAll(place, "%", "%25")+"\n", string(r.GitHub(0)))

	var report struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal(r.JUnit(), &report); err != nil {
		t.Fatal(err)
	}
	same(t, []int{2, 1, 0, 0}, []int{report.Suite.Tests, report.Suite.Failures, report.Suite.Errors, report.Suite.Skipped})
	same(t, url, report.Suite.Cases[1].Name)
	same(t, &junitOutcome{Message: "no such anchor", Text: place + "\n"}, report.Suite.Cases[1].Failure)
}

func TestOneLinkOnManyPages(t *testing.T) {
	p := Problem{URL: "http://a.test/x", Finding: unverified("timeout", "no response"), Location: "http://b.test/"}
	for i := range 5000 {
		p.Referrers = append(p.Referrers, Referrer{URL: fmt.Sprint("http://a.test/", i/2), Line: 1 + i%2, Col: 3})
	}
	r := &Result{Problems: []Problem{p}}
	same(t, `unverified: http://a.test/x (redirects to http://b.test/: no response)
  http://a.test/0:1:3
  http://a.test/0:2:3
  and 4,998 more links on 2,499 pages; --referrers 0 shows all

`, string(r.Text(2, false)))
	same(t, "::warning title=unverified link::http://a.test/x (redirects to http://b.test/: no response)%0Ahttp://a.test/0:1:3%0A"+
		"and 4,999 more links on 2,500 pages\n", string(r.GitHub(1)))
	same(t, 5002, bytes.Count(r.Text(0, false), []byte("\n")))
	same(t, 5000, bytes.Count(r.JSON(), []byte(`"line"`)))
	same(t, true, bytes.HasPrefix(r.Text(2, true), []byte("\x1b[1;33munverified:\x1b[m")))
}

func TestEachProblemIsAnnotatedBeforeAnyIsTwice(t *testing.T) {
	r := runFolder(t, map[string]string{"index.html": links("a", "a", "a", "b")}, pipecrawl.Config{}, Options{})
	same(t, []string{"line=1", "line=4", "line=2", "line=3"}, regexp.MustCompile(`line=\d`).FindAllString(string(r.GitHub(0)), -1))
}

func TestBaseline(t *testing.T) {
	earlier := runFolder(t, map[string]string{"index.html": links("old", "mended", "index.html#é")}, pipecrawl.Config{}, Options{})
	saved := "\uFEFF" + strings.ReplaceAll(string(earlier.JSON()), "\n", "\r\n\r\n") +
		"{\n  \"url\": \"" + base + "worse\",\n  \"verdict\": \"unverified\"\n}"
	baseline, err := ReadBaseline(strings.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	r := runFolder(t, map[string]string{"index.html": links("new", "worse", "old", "#%C3%A9")}, pipecrawl.Config{}, Options{Baseline: baseline})
	fails := map[string]bool{}
	for _, p := range r.Problems {
		fails[strings.TrimPrefix(p.URL, base)] = p.Fails
	}
	same(t, map[string]bool{"new": true, "worse": true, "old": false, "#%C3%A9": false}, fails)
	same(t, 1, r.Mended)
}

func TestBadBaselineNamesItsLine(t *testing.T) {
	const good = `{"url":"http://a.test/","verdict":"broken"}` + "\n\n"
	for _, bad := range []string{`{"type":"page","url":"http://a.test/"}`, `{"url":"http://a`, "broken: http://a.test/", "[]", "null"} {
		if _, err := ReadBaseline(strings.NewReader(good + bad)); err == nil || !strings.HasPrefix(err.Error(), "line 3 ") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestStatusList(t *testing.T) {
	var s Statuses
	same(t, nil, s.Set("403, 500-504,2XX"))
	same(t, Statuses{{403, 403}, {500, 504}, {200, 299}}, s)
	for _, bad := range []string{"", "ok", "40", "1000", "504-500", "403,", "-1"} {
		if s.Set(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestMarkdownSummary(t *testing.T) {
	r := runFolder(t, map[string]string{"a.html": "<a href=lost>@all `` <b>[x](y)</b> &lt;img></a><a href=mailto:a@b.test>"}, pipecrawl.Config{}, Options{})
	same(t, "## Link check: failed\n\nChecked 1 link on 1 page: 1 broken, 0 unverified.\n\n- not checked: 1 link not http(s)\n\n### Broken\n\n"+
		"- `"+base+"lost`: `no such file`\n  - ``` out/a.html:1:9  \"@all `` [x](y) <img>\" ```\n", string(r.Markdown(0)))

	r.Problems = slices.Repeat(r.Problems, 5000)
	if long := string(r.Markdown(0)); len(long) > 65536 || !strings.Contains(long, "more problems, for which a comment has no room") {
		t.Errorf("%d bytes, ending in %s", len(long), long[len(long)-100:])
	}
	same(t, true, bytes.HasPrefix((&Result{Gaps: []string{"cut"}}).Markdown(0), []byte("## Link check: incomplete\n")))
}
