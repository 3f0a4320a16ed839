package report

import (
	_ "embed"
	"io"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/app/report/page"
)

var (
	//go:embed report.html
	body string
	//go:embed report.css
	style string
	//go:embed treemap.js
	treemapScript string
	//go:embed table.js
	tableScript string
	//go:embed findings.js
	findingsScript string
	//go:embed report.js
	reportScript string
)

// A view is the data of the HTML page. It names a URL by its row in the table.
type view struct {
	summary
	Table   table           `json:"table"`
	Checks  []checkView     `json:"checks"`
	Unread  []findingView   `json:"unread"`
	Sources map[int]sources `json:"sources"` // of each URL that has a finding

	rows []int // by a node's id: its row plus one
}

// A table has a row for each page, by URL. It is stored by column, which is the
// quickest for a browser to load and to sort. URL and Outcome go on past the pages,
// with the other URLs that findings name.
type table struct {
	URL     []string `json:"url"`
	Outcome []string `json:"outcome"`
	Title   []string `json:"title"`
	Type    []string `json:"type"`
	Depth   []int    `json:"depth"`
	Links   []int    `json:"links"`
	MS      []int64  `json:"ms"`
	Bytes   []int64  `json:"bytes"`
}

type checkView struct {
	Issue    string        `json:"issue"`
	Title    string        `json:"title"`
	About    string        `json:"about"`
	Lacks    string        `json:"lacks"`
	Caveat   string        `json:"caveat"`
	Findings []findingView `json:"findings"`
}

type findingView struct {
	Rows    []int  `json:"rows"`
	Detail  string `json:"detail,omitempty"`
	Related []int  `json:"related,omitempty"`
}

// sources are what leads to a URL.
type sources struct {
	Links    []inlinks `json:"links,omitempty"`
	Sitemap  string    `json:"sitemap,omitempty"`
	Referrer string    `json:"referrer,omitempty"` // see filteredReferrer
}

// inlinks are the pages that link to the URL in the row To.
type inlinks struct {
	To    int     `json:"to"`
	Steps []int32 `json:"steps"` // from each of their rows to the next, which halves the file
}

// WriteHTML writes the report as one page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	return page.Page{
		Title: "Crawl report", Body: body, Style: style, Data: r.audit().view(),
		Script: treemapScript + tableScript + findingsScript + reportScript,
	}.Write(w)
}

func (a *audit) view() *view {
	v := &view{summary: a.summary(), Sources: map[int]sources{}, rows: make([]int, len(a.byID)), Table: table{
		URL:     each(a.pages, urlOf),
		Outcome: each(a.pages, (*node).outcome),
		Title:   each(a.pages, func(n *node) string { return n.page.Title }),
		Type:    each(a.pages, func(n *node) string { return n.page.ContentType }),
		Depth:   each(a.pages, func(n *node) int { return n.page.Depth }),
		Links:   each(a.pages, func(n *node) int { return n.links }),
		MS:      each(a.pages, elapsed),
		Bytes:   each(a.pages, func(n *node) int64 { return n.page.Bytes }),
	}}
	for row, n := range a.pages {
		v.rows[n.id] = row + 1
	}
	for i, r := range a.results {
		c := checks[i]
		v.Checks = append(v.Checks, checkView{c.issue, c.title, c.about, r.lacks, r.caveat, each(r.findings, v.finding)})
	}
	v.Unread = each(a.unread(), func(n *node) findingView {
		if n.skipped(skipUnknown) {
			return v.finding(found(n, ""))
		}
		return v.finding(found(n, strings.TrimSuffix(string(n.skip.reason)+": "+n.skip.detail, ": ")))
	})
	return v
}

func (v *view) row(n *node) int {
	if v.rows[n.id] == 0 {
		v.Table.URL, v.Table.Outcome = append(v.Table.URL, n.url), append(v.Table.Outcome, n.outcome())
		v.rows[n.id] = len(v.Table.URL)
	}
	return v.rows[n.id] - 1
}

func (v *view) finding(f finding) findingView {
	for _, n := range f.nodes {
		if _, done := v.Sources[v.row(n)]; !done {
			v.Sources[v.row(n)] = sources{each(entrances(n), v.inlinks), urlOrNone(n.sitemap), filteredReferrer(n)}
		}
	}
	return findingView{each(f.nodes, v.row), f.detail, each(f.related, v.row)}
}

func (v *view) inlinks(n *node) inlinks {
	var last int32
	return inlinks{v.row(n), each(n.from, func(row int32) (step int32) {
		step, last = row-last, row
		return step
	})}
}
