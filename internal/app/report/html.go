package report

import (
	_ "embed"
	"io"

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
	//go:embed report.js
	reportScript string
)

// A table has a row for each page, by URL. It is stored by column, which is
// the quickest for a browser to load and to sort.
type table struct {
	URL     []string `json:"url"`
	Title   []string `json:"title"`
	Outcome []string `json:"outcome"`
	Type    []string `json:"type"`
	Depth   []int    `json:"depth"`
	Links   []int    `json:"links"`
	MS      []int64  `json:"ms"`
	Bytes   []int64  `json:"bytes"`
}

func column[T any](pages []*node, cell func(*node) T) []T {
	return listOf(pages, len(pages), cell).Items
}

// WriteHTML writes the report as one page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	pages := r.pages()
	return page.Page{
		Title: "Crawl report", Body: body, Style: style, Script: treemapScript + tableScript + reportScript,
		Data: struct {
			summary
			Table table `json:"table"`
		}{r.summary(pages), table{
			URL:     column(pages, urlOf),
			Title:   column(pages, func(n *node) string { return n.page.Title }),
			Outcome: column(pages, func(n *node) string { return n.page.outcome() }),
			Type:    column(pages, func(n *node) string { return n.page.ContentType }),
			Depth:   column(pages, func(n *node) int { return n.page.Depth }),
			Links:   column(pages, func(n *node) int { return n.links }),
			MS:      column(pages, elapsed),
			Bytes:   column(pages, func(n *node) int64 { return n.page.Bytes }),
		}},
	}.Write(w)
}
