package report

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
)

func read(t *testing.T, lines ...string) *Report {
	t.Helper()
	r, err := Read(strings.NewReader(strings.Join(lines, "\n")), Options{OnBadLine: func(e *records.LineError) { t.Error(e) }})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func text(t *testing.T, r *Report) string {
	t.Helper()
	var b strings.Builder
	if err := r.WriteText(&b); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(strings.ReplaceAll(b.String(), "Found ", ""), "internal links to ", "")
}

func summarize(t *testing.T, lines ...string) summary {
	t.Helper()
	return read(t, lines...).audit().summary()
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTextCountsInternalLinksInAnyOrderOfLines(t *testing.T) {
	lines := []string{
		`{"url":"http://old.test/","status":301,"depth":0,"location":"https://a.test/#top"}`,
		`{"url":"https://a.test/","status":200,"depth":0,"links":[{"url":"https://a.test/%7Ex","count":3},{"url":"http://www.a.test/w"},
			{"url":"https://a.test:8443/"},{"url":"https://sub.a.test/"},{"url":"https://b.test/"},{"url":"mailto:me@a.test"}]}`,
		`{"url":"https://a.test/~x","status":200,"depth":1,"links":[{"url":"https://a.test/~x"},{"url":"https://a.test/uncrawled","count":2}]}`,
		`{"url":"https://sub.a.test/","status":200,"depth":1,"links":[{"url":"https://a.test/","count":50}]}`,
		`{"url":"https://b.test/deep","status":200,"depth":1,"links":[{"url":"https://a.test/"}]}`,
		`{"url":"https://b.test/","status":200,"depth":0}`,
		`{"type":"skip","url":"https://a.test/uncrawled","depth":2,"reason":"robots"}`,
	}
	lines[1] = strings.ReplaceAll(lines[1], "\n", "")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		expect(t, "text", text(t, read(t, lines...)), `4 https://a.test/~x
2 https://a.test/uncrawled
1 http://www.a.test/w
1 https://a.test/
1 https://b.test/
0 http://old.test/
0 https://b.test/deep
`)
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	}
}

func TestASeedsRedirectNamesASiteThatWasNotCrawled(t *testing.T) {
	r := read(t, `{"url":"http://a.test/","status":301,"depth":0,"location":"http://b.test/"}`,
		`{"url":"http://a.test/out","status":302,"depth":1,"location":"http://c.test/"}`)
	expect(t, "text", text(t, r), "0 http://a.test/\n0 http://a.test/out\n0 http://b.test/\n")
}

func TestAFilteredCrawlGoesByItsShallowestPages(t *testing.T) {
	r := read(t, `{"url":"http://b.test/","depth":3}`, `{"url":"http://a.test/x","depth":2,"links":[{"url":"http://a.test/\u001b[2J"}]}`)
	expect(t, "text", text(t, r), "1 http://a.test/\\x1b[2J\n0 http://a.test/x\n")
}

func TestASeedsOwnFilesAreNoSeeds(t *testing.T) {
	r := read(t, `{"url":"http://cdn.test/a.css","depth":0,"asset":true}`, `{"url":"http://a.test/","depth":0,"links":[{"url":"http://cdn.test/a.css"}]}`)
	expect(t, "seeds", each(r.seeds, func(n *node) string { return n.url }), []string{"http://a.test/"})
}

func TestBadLinesAndRepeatsAreLeftOut(t *testing.T) {
	const good = `{"url":"http://a.test/","links":[{"url":"http://a.test/"}]}`
	input, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Join([]string{
		"My crawl", good, "", `{"depth":1}`, `{"type":"problem","url":"http://a.test/p"}`, good, good[:50],
	}, "\r\n"))
	var bad []int
	r, err := Read(strings.NewReader(input), Options{OnBadLine: func(e *records.LineError) { bad = append(bad, e.Number) }})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "bad lines", bad, []int{1, 4, 5, 7})
	expect(t, "counts", []int{r.BadLines, r.Repeats}, []int{4, 1})
	expect(t, "text", text(t, r), "1 http://a.test/\n")

	if _, err := Read(strings.NewReader("\n"), Options{}); !errors.Is(err, errEmpty) {
		t.Errorf("an empty input gave %v", err)
	}
}

func TestChartsAndRanks(t *testing.T) {
	s := summarize(t,
		`{"url":"http://a.test/","status":200,"content_type":"text/html","title":"A","elapsed_ms":499,"bytes":5}`,
		`{"url":"http://a.test/1","status":200,"content_type":"text/html","title":"A","depth":1,"elapsed_ms":500,"bytes":70}`,
		`{"url":"http://a.test/2","status":200,"content_type":"text/html","depth":1,"elapsed_ms":9000}`,
		`{"url":"http://a.test/3","status":200,"content_type":"image/png","depth":1,"elapsed_ms":500}`,
		`{"url":"http://a.test/4","status":404,"content_type":"text/html","title":"A","depth":40,"elapsed_ms":1000}`,
		`{"url":"http://a.test/5","error":{"kind":"dns"},"depth":1}`)
	expect(t, "statuses", s.Statuses, []bar{{"200", 4}, {"404", 1}, {"dns", 1}})
	expect(t, "depths", []bar{s.Depths[0], s.Depths[1], s.Depths[2], s.Depths[9]}, []bar{{"0", 1}, {"1", 4}, {"2", 0}, {"9+", 1}})
	expect(t, "times", s.Times, []bar{{"200–499 ms", 1}, {"500–999 ms", 2}, {"1–2 s", 1}, {"2–5 s", 0}, {"≥ 5 s", 1}})
	expect(t, "totals", []int64{int64(s.Pages), s.Bytes, s.MedianMS}, []int64{6, 75, 500})
	expect(t, "slowest", s.Slowest[:3], []score{{"http://a.test/2", 9000}, {"http://a.test/4", 1000}, {"http://a.test/1", 500}})
	expect(t, "largest", s.Largest, []score{{"http://a.test/1", 70}, {"http://a.test/", 5}})
}

func TestASeedIsNamedByWhereItRedirects(t *testing.T) {
	s := summarize(t, `{"url":"http://old.test/","status":301,"location":"http://a.test/"}`, `{"url":"http://a.test/","status":200}`)
	expect(t, "origins", s.Origins, []string{"http://a.test"})
}

func TestSections(t *testing.T) {
	var describe func(*section) string
	describe = func(s *section) string {
		text := fmt.Sprintf("%s=%d", strings.TrimPrefix(s.Prefix, "http://"), s.Pages)
		for _, part := range s.Parts {
			text += " (" + describe(part) + ")"
		}
		return text
	}
	for urls, want := range map[string]string{
		"a/":                                  "a/=1",
		"a/ a/x/y/1 a/x/y/2 a/z/1":            "a/=4 (a/x/y/=2)",
		"a/d/sql-a a/d/sql-b a/d/sql a/d/x-y": "a/d/=4 (a/d/sql-=2)",
		"a/ a/p?u=/1/ a/p?u=/1/2":             "a/=3 (a/p?=2)",
		"a/ b/p-1 b/p-2 b/p-3 b/p-4 b/q-1 b/q-2 b/q-3 b/i/1 b/i/2": "=10 (b/=9 (b/p-=4) (b/q-=3) (b/i/=2))",
		"a/1 a/2 ab/1 ab/2 ab/3 c":                                 "=6 (ab/=3) (a/=2)",
	} {
		var lines []string
		for url := range strings.FieldsSeq(urls) {
			lines = append(lines, `{"url":"http://`+url+`"}`)
		}
		expect(t, urls, describe(summarize(t, lines...).Sections), want)
	}
}
