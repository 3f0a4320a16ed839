// Package report sums up and audits a crawl's NDJSON. It reads a stream, and keeps
// a few fields for each distinct URL and eight bytes for each link between two.
package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
)

// A Report is what is known of a crawl's URLs.
type Report struct {
	BadLines int // lines that were no record
	Repeats  int // further records of a page, which were left out

	options   Options
	byID      []*node // in the order in which they were met
	nodes     []*node // sorted by URL
	pages     []*node // the nodes that have a page
	seeds     []*node
	noSitemap bool // the crawl looked for /sitemap.xml, and there was none
	audited   *audit
}

// A node is a URL that has a record, or that a page leads to.
type node struct {
	url      string
	page     *visit // nil if there is no answer for it
	skip     *skip  // why this crawl has no answer; with a page, that is an earlier crawl's
	sitemap  *node  // one that lists it
	id       int32  // its place in Report.byID
	links    int    // occurrences on the crawl's own sites
	wanted   bool   // a link, redirect or sitemap leads here
	followed bool   // and not all of those are nofollow
	own      bool   // it is on a site of the seeds
	sent     bool   // it stands for a request with a method or a body
	inIndex  bool   // a sitemap index lists it, as a sitemap

	// Set by Report.trace.
	from      []int32 // the other pages that link here, as places in Report.pages
	redirects []*node // that lead here in one hop
	reached   bool    // links lead here from a start page
}

// A visit is what a report keeps of a page's record.
type visit struct {
	Status       int          `json:"status"`
	ContentType  string       `json:"content_type"`
	Bytes        int64        `json:"bytes"`
	Depth        int          `json:"depth"` // after Report.trace, by the shortest path
	ElapsedMS    int64        `json:"elapsed_ms"`
	Title        string       `json:"title"`
	Referrer     string       `json:"referrer"`
	Asset        bool         `json:"asset"`
	NoIndex      bool         `json:"noindex"`
	LastModified string       `json:"last_modified"`
	Hash         string       `json:"hash"`
	ContentHash  string       `json:"content_hash"`
	Error        *stage.Error `json:"error"`

	out       []int32 // the ids of the URLs that it links to
	next      *node   // where it redirects to
	canonical *node
	isList    bool // a sitemap or a feed

	hasMeta              bool
	description, heading string
	alternates           []*node // by hreflang
}

func (n *node) broken() bool { return n.page != nil && n.page.failed() }

func (v *visit) failed() bool { return v.Status >= 400 || v.Error != nil }

func (n *node) redirecting() bool { return n.page != nil && n.page.next != nil && !n.page.failed() }

func (n *node) served() bool { return n.page != nil && n.page.Status/100 == 2 && n.page.Error == nil }

// isHTML reports whether n is an HTML page that was served well, and that a link can lead to.
func (n *node) isHTML() bool {
	return n.served() && !n.sent && (n.page.ContentType == "text/html" || n.page.ContentType == "application/xhtml+xml")
}

// outcome returns the kind of the error, or else the status, or "" if there is no answer.
func (n *node) outcome() string {
	switch {
	case n.page == nil:
		return ""
	case n.page.Error != nil:
		return cmp.Or(string(n.page.Error.Kind), "error")
	}
	return strconv.Itoa(n.page.Status)
}

func urlOf(n *node) string { return n.url }

func where(nodes []*node, keep func(*node) bool) (kept []*node) {
	for _, n := range nodes {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// each returns the value of every item. It is never nil, so JSON has an array.
func each[S, T any](items []S, value func(S) T) []T {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// ranked returns items by falling score. Ties keep their order.
func ranked[T any, S cmp.Ordered](items []T, score func(T) S) []T {
	byScore := map[S][]T{}
	for _, item := range items {
		s := score(item)
		byScore[s] = append(byScore[s], item)
	}
	sorted := make([]T, 0, len(items))
	for _, s := range slices.Backward(slices.Sorted(maps.Keys(byScore))) {
		sorted = append(sorted, byScore[s]...)
	}
	return sorted
}

// WriteText writes a line for each URL on the crawl's own sites, crawled or
// not: the most linked first, and ties by URL.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	internal := where(r.nodes, func(n *node) bool { return n.own })
	for _, n := range ranked(internal, func(n *node) int { return n.links }) {
		if _, err := fmt.Fprintf(out, "Found %d internal links to %s\n", n.links, plain.Line(n.url)); err != nil {
			return err
		}
	}
	return out.Flush()
}
