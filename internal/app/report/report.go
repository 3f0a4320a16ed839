// Package report sums up a crawl's NDJSON, as text or as one HTML page. It reads
// a stream, and keeps a bounded amount for each distinct URL.
package report

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxReferrers is how many of the pages that lead to a URL are remembered.
const maxReferrers = 10

var errEmpty = errors.New("no records; want the NDJSON that a crawl writes")

// A Report is what is known of a crawl's URLs.
type Report struct {
	BadLines int // lines that were no record
	Repeats  int // further records of a page, which were left out

	nodes []*node  // sorted by URL
	order []string // the pages, as they were read
	sites *urlx.Scope
}

// A node is a URL that has a record, or that a page leads to. Counting a link
// touches only the node itself, since in a large crawl every pointer is a cache miss.
type node struct {
	links     int                 // occurrences on the crawl's own sites
	referring int                 // pages that link or redirect here
	referrers [maxReferrers]int32 // the first of those, as places in Report.order
	url       string
	page      *visit // nil if it was not requested
}

// A visit is the part of a page's record that a report keeps.
type visit struct {
	Status      int          `json:"status"`
	ContentType string       `json:"content_type"`
	Bytes       int64        `json:"bytes"`
	Depth       int          `json:"depth"`
	ElapsedMS   int64        `json:"elapsed_ms"`
	Title       string       `json:"title"`
	Referrer    string       `json:"referrer"`
	Error       *stage.Error `json:"error"`

	next *node // where it redirects to
}

type record struct {
	visit
	Type     stage.Type `json:"type"`
	URL      string     `json:"url"`
	Location string     `json:"location"`
	Change   string     `json:"change"`
	Links    []struct {
		URL   string `json:"url"`
		Count int32  `json:"count"`
	} `json:"links"`
}

// Read reads a crawl to its end. It tells bad of each line that is no record,
// and goes on. The counts do not depend on the order of the lines.
func Read(in io.Reader, bad func(*records.LineError)) (*Report, error) {
	g := graph{byKey: map[urlx.Key]*node{}, crossings: map[crossing]int{}}
	for line, err := range records.Read(transform.NewReader(in, unicode.BOMOverride(transform.Nop))) {
		if err == nil {
			err = g.addLine(line)
		}
		if fault, ok := errors.AsType[*records.LineError](err); ok {
			g.BadLines++
			bad(fault)
		} else if err != nil {
			return nil, err
		}
	}
	if len(g.nodes) == 0 {
		return nil, errEmpty
	}
	return g.finish(), nil
}

// A graph is a report in the making.
type graph struct {
	Report
	byKey     map[urlx.Key]*node
	crossings map[crossing]int
}

// A crossing stands for the links from one origin to a URL on another. Whether
// they are internal is known only when every seed has been read.
type crossing struct {
	from string
	to   *node
}

func (g *graph) addLine(line records.Line) error {
	var r record
	if err := line.Decode(&r); err != nil {
		return err
	}
	switch {
	case r.URL == "":
		return &records.LineError{Number: line.Number, Err: errors.New(`the record has no "url"`)}
	case r.Type == stage.TypeSkip, r.Change == "gone" && r.Status == 0 && r.Error == nil:
		g.node(r.URL) // not requested
	case r.Type == stage.TypePage, r.Type == "":
		g.addPage(&r)
	default:
		return &records.LineError{Number: line.Number, Err: fmt.Errorf("a record of type %.24q is not from a crawl", r.Type)}
	}
	return nil
}

func (g *graph) addPage(r *record) {
	n := g.node(r.URL)
	if n.page != nil {
		g.Repeats++
		return
	}
	n.url, n.page = r.URL, new(r.visit)
	place := int32(len(g.order))
	g.order = append(g.order, n.url)
	if r.Location != "" {
		n.page.next = g.node(r.Location)
		n.page.next.referredBy(place)
	}
	origin := urlx.Origin(n.url)
	for _, link := range r.Links {
		if !urlx.IsHTTP(link.URL) {
			continue
		}
		to, count := g.node(link.URL), max(int(link.Count), 1)
		if to.referredBy(place); urlx.Origin(link.URL) == origin {
			to.links += count
		} else {
			g.crossings[crossing{origin, to}] += count
		}
	}
}

// node joins the spellings of a URL as a crawl does. It goes by the spelling
// that was requested, or else by the least, which has an escape if any has.
func (g *graph) node(url string) *node {
	url = urlx.Normalizer{}.Clean(url)
	key := urlx.Normalizer{}.Key(url)
	n := g.byKey[key]
	if n == nil {
		n = &node{url: url}
		g.byKey[key], g.nodes = n, append(g.nodes, n)
	} else if strings.Contains(url, "%") && n.page == nil {
		n.url = min(n.url, url)
	}
	return n
}

func (n *node) referredBy(page int32) {
	if n.referring < maxReferrers {
		n.referrers[n.referring] = page
	}
	n.referring++
}

func (v *visit) broken() bool { return v.Status >= 400 || v.Error != nil }

func (g *graph) finish() *Report {
	r := g.Report
	slices.SortFunc(r.nodes, func(a, b *node) int { return strings.Compare(a.url, b.url) })
	r.sites, _ = urlx.NewScope(urlx.ScopeHost, nil) // the mode is valid
	for _, seed := range seeds(r.pages()) {
		if r.sites.Add(seed.url); seed.page.next != nil {
			r.sites.Add(seed.page.next.url)
		}
	}
	for c, count := range g.crossings {
		if r.sites.Contains(c.from + "/") {
			c.to.links += count
		}
	}
	return &r
}

// pages returns the URLs that were requested.
func (r *Report) pages() []*node { return where(r.nodes, func(n *node) bool { return n.page != nil }) }

// seeds returns the pages at depth 0. In a crawl from which those have been
// filtered out, the shallowest stand in for them.
func seeds(pages []*node) []*node {
	if len(pages) == 0 {
		return nil
	}
	top := slices.MinFunc(pages, func(a, b *node) int { return cmp.Compare(a.page.Depth, b.page.Depth) })
	return where(pages, func(n *node) bool { return n.page.Depth == top.page.Depth })
}

func where(nodes []*node, keep func(*node) bool) (kept []*node) {
	for _, n := range nodes {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}

// ranked returns nodes by falling score. Ties keep their order.
func ranked(nodes []*node, score func(*node) int64) []*node {
	byScore := map[int64][]*node{}
	for _, n := range nodes {
		byScore[score(n)] = append(byScore[score(n)], n)
	}
	sorted := make([]*node, 0, len(nodes))
	for _, s := range slices.Backward(slices.Sorted(maps.Keys(byScore))) {
		sorted = append(sorted, byScore[s]...)
	}
	return sorted
}

// WriteText writes a line for each URL on the crawl's own sites, crawled or
// not: the most linked first, and ties by URL.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	internal := where(r.nodes, func(n *node) bool { return r.sites.Contains(n.url) })
	for _, n := range ranked(internal, func(n *node) int64 { return int64(n.links) }) {
		if _, err := fmt.Fprintf(out, "Found %d internal links to %s\n", n.links, plain.Line(n.url)); err != nil {
			return err
		}
	}
	return out.Flush()
}
