package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/plain"
)

var csvHeader = []string{
	"url", "status", "error", "content_type", "title", "depth", "links_in", "elapsed_ms", "bytes",
	"location", "indexable", "canonical", "description", "heading", "issues",
}

// WriteCSV writes a header, and a row for each page, by URL.
func (r *Report) WriteCSV(w io.Writer) error {
	issues := map[*node][]string{}
	for i, result := range r.audit().results {
		for _, f := range result.findings {
			for _, n := range f.nodes {
				issues[n] = append(issues[n], checks[i].issue)
			}
		}
	}
	out := csv.NewWriter(w)
	_ = out.Write(csvHeader) // Error returns the error of any write
	for _, n := range r.pages {
		p := n.page
		var status, failure string
		if p.Status != 0 {
			status = strconv.Itoa(p.Status)
		}
		if p.Error != nil {
			failure = n.outcome()
		}
		_ = out.Write(each([]string{
			n.url, status, failure, p.ContentType, p.Title, strconv.Itoa(p.Depth), strconv.Itoa(n.links),
			strconv.FormatInt(p.ElapsedMS, 10), strconv.FormatInt(p.Bytes, 10),
			urlOrNone(p.next), strconv.FormatBool(n.indexable()), urlOrNone(p.canonical), p.description, p.heading,
			strings.Join(slices.Compact(issues[n]), " "),
		}, cell))
	}
	out.Flush()
	return out.Error()
}

func urlOrNone(n *node) string {
	if n == nil {
		return ""
	}
	return n.url
}

// cell keeps crawled text from acting on a terminal, or as a formula in a spreadsheet.
func cell(text string) string {
	return plain.Cell(strings.Join(strings.Fields(text), " "))
}
