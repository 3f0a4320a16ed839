package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
)

const site = "http://a.test"

// A fake is a record in the making. Paths in it are on site.
type fake struct {
	stage.Record
	ContentHash string
}

func abs(path string) string {
	if strings.HasPrefix(path, "/") {
		return site + path
	}
	return path
}

// html returns a page with no fault. Only / is a seed.
func html(path string, links ...string) fake {
	f := answer(path, 200)
	f.ContentType, f.Title, f.Hash = "text/html", "Title of "+path, "hash of "+path
	f.Meta = &stage.Meta{Description: "About " + path, Headings: []stage.Heading{{Level: 2, Text: "Menu"}, {Level: 1, Text: "Heading of " + path}}}
	for _, l := range links {
		f.Links = append(f.Links, stage.Link{URL: abs(l), Tag: "a"})
	}
	return f
}

func answer(path string, status int) fake {
	return fake{Record: stage.Record{Type: stage.TypePage, URL: abs(path), Status: status, Depth: min(len(path)-1, 1)}}
}

func moved(from, to string) fake {
	return answer(from, 301).with(func(f *fake) { f.Location = abs(to) })
}

func skipped(path string, reason stage.Reason, detail string) fake {
	return answer(path, 0).with(func(f *fake) { f.Type, f.Reason, f.Detail = stage.TypeSkip, reason, detail })
}

func failed(path string, kind stage.Kind, message string) fake {
	return answer(path, 0).with(func(f *fake) { f.Error = &stage.Error{Kind: kind, Message: message} })
}

// listing returns a sitemap. Entries that end in .xml make it an index.
func listing(path string, entries ...string) fake {
	f := answer(path, 200)
	f.ContentType, f.Depth = "application/xml", 0
	for _, e := range entries {
		l := stage.Link{URL: abs(e), Tag: stage.TagLoc}
		if strings.HasSuffix(e, ".xml") {
			l.Tag = stage.TagSitemap
		}
		f.Links = append(f.Links, l)
	}
	return f
}

func (f fake) with(change func(*fake)) fake {
	change(&f)
	return f
}

func (f fake) seed() fake    { return f.with(func(f *fake) { f.Depth = 0 }) }
func (f fake) noindex() fake { return f.with(func(f *fake) { f.NoIndex = true }) }
func (f fake) noMeta() fake  { return f.with(func(f *fake) { f.Meta = nil }) }

func (f fake) titled(title string) fake { return f.with(func(f *fake) { f.Title = title }) }

func (f fake) canonical(path string) fake {
	return f.with(func(f *fake) { f.Meta.Canonical = abs(path) })
}

func (f fake) alternates(paths ...string) fake {
	f.Meta.Hreflang = map[string]string{}
	for i, path := range paths {
		f.Meta.Hreflang[fmt.Sprint("l", i)] = abs(path)
	}
	return f
}

func (f fake) carried(reason stage.Reason) fake {
	return f.with(func(f *fake) { f.Change, f.Reason = "unchanged", reason })
}

func crawl(t *testing.T, records ...fake) *Report {
	t.Helper()
	return read(t, each(records, func(f fake) string {
		line, _ := json.Marshal(f.Record)
		return fmt.Sprintf(`%s,"content_hash":%q}`, line[:len(line)-1], f.ContentHash)
	})...)
}

func issuesOf(t *testing.T, r *Report) (lines []issue) {
	t.Helper()
	var b bytes.Buffer
	if err := r.WriteIssues(&b); err != nil {
		t.Fatal(err)
	}
	for text := range strings.Lines(strings.ReplaceAll(b.String(), site, "")) {
		var line issue
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}

// findings returns "issue url related..." for each line of the issues.
func findings(t *testing.T, r *Report) []string {
	t.Helper()
	return each(issuesOf(t, r), func(i issue) string { return strings.Join(slices.Concat([]string{i.Issue, i.URL}, i.Related), " ") })
}

func orphanLimit(r *Report) string {
	result := r.audit().results[slices.IndexFunc(checks, func(c check) bool { return c.issue == "orphan" })]
	return cmp.Or(result.lacks, result.caveat)
}
