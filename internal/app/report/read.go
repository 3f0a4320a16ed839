package report

import (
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
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

var errEmpty = errors.New("no records; want the NDJSON that a crawl writes")

// Options say what the reader knows of a crawl besides its records.
type Options struct {
	// OnBadLine, if set, is told of each line that is no record.
	OnBadLine func(*records.LineError)
	// Unrecorded, if set, is why a linked URL of the site has no record.
	Unrecorded stage.Reason
	// GetSitemaps tells the user how to make a crawl read sitemaps, if not by the flag.
	GetSitemaps string
}

// Read reads a crawl to its end, and leaves out each line that is no record.
// The report does not depend on the order of the lines.
func Read(in io.Reader, o Options) (*Report, error) {
	g := graph{Report: Report{options: o}, byKey: map[urlx.Key]*node{}, crossings: map[crossing]int{}}
	for line, err := range records.Read(transform.NewReader(in, unicode.BOMOverride(transform.Nop))) {
		if err == nil {
			err = g.addLine(line)
		}
		if fault, ok := errors.AsType[*records.LineError](err); ok {
			if g.BadLines++; o.OnBadLine != nil {
				o.OnBadLine(fault)
			}
		} else if err != nil {
			return nil, err
		}
	}
	if len(g.byID) == 0 {
		return nil, errEmpty
	}
	return g.finish(), nil
}

// A graph is a report in the making.
type graph struct {
	Report
	byKey     map[urlx.Key]*node
	crossings map[crossing]int
	hasSkips  bool
	links     []link // reused for each line
}

// A crossing stands for the links from one origin to a URL on another. Whether
// they are internal is known only when every seed has been read.
type crossing struct {
	from string
	to   *node
}

func (g *graph) addLine(line records.Line) error {
	clear(g.links)
	r := record{Links: g.links[:0]}
	if err := line.Decode(&r); err != nil {
		g.links = nil
		return err
	}
	g.links = r.Links
	switch {
	case r.URL == "":
		return &records.LineError{Number: line.Number, Err: errors.New(`the record has no "url"`)}
	case r.Type != stage.TypeSkip && r.Type != stage.TypePage && r.Type != "":
		return &records.LineError{Number: line.Number, Err: fmt.Errorf("a record of type %.24q is not from a crawl", r.Type)}
	}
	g.hasSkips = g.hasSkips || r.Type == stage.TypeSkip
	n := g.nodeOf(&r)
	switch skip, hasPage := r.standing(); {
	case hasPage && n.page != nil:
		g.Repeats++
	case hasPage:
		n.url, n.page, n.skip = r.URL, new(r.visit), skip
		g.addLinks(n, &r)
		g.addMeta(n.page, r.Meta)
	case n.page == nil:
		n.skip = cmp.Or(n.skip, skip)
	}
	return nil
}

func (g *graph) addLinks(n *node, r *record) {
	p, origin := n.page, urlx.Origin(n.url)
	if r.Location != "" {
		p.next = g.node(r.Location)
		p.next.wanted, p.next.followed = true, true
	}
	p.out = make([]int32, 0, len(r.Links))
	for i := range r.Links {
		l := &r.Links[i]
		if !urlx.IsHTTP(l.URL) {
			continue
		}
		to := g.node(l.URL)
		to.wanted, to.followed = true, to.followed || !r.NoFollow && !l.is("nofollow")
		if l.Tag == stage.TagLoc || l.Tag == stage.TagSitemap { // an entry is no link
			p.isList, to.inIndex = true, to.inIndex || l.Tag == stage.TagSitemap
			isFeed := p.ContentType == "application/rss+xml" || p.ContentType == "application/atom+xml"
			if !isFeed && (to.sitemap == nil || n.url < to.sitemap.url) {
				to.sitemap = n
			}
			continue
		}
		if l.Tag == "link" && p.canonical == nil && l.is("canonical") {
			p.canonical = to
		}
		p.out = append(p.out, to.id)
		if count := max(int(l.Count), 1); urlx.Origin(l.URL) == origin {
			to.links += count
		} else {
			g.crossings[crossing{origin, to}] += count
		}
	}
}

func (g *graph) addMeta(p *visit, m *meta) {
	if m == nil {
		return
	}
	p.hasMeta, p.description = true, m.Description
	if i := slices.IndexFunc(m.Headings, func(h stage.Heading) bool { return h.Level == 1 }); i >= 0 {
		p.heading = m.Headings[i].Text
	}
	if m.Canonical != "" {
		p.canonical = g.node(m.Canonical)
	}
	for _, url := range slices.Compact(slices.Sorted(maps.Values(m.Hreflang))) {
		if url != "" {
			p.alternates = append(p.alternates, g.node(url))
		}
	}
}

// node joins the spellings of a URL as a crawl does. It goes by the spelling
// that was requested, or else by the least, which has an escape if any has.
func (g *graph) node(url string) *node { return g.nodeAt(urlx.Normalizer{}.Key(url), url) }

// nodeOf keeps a request such as a POST apart from the page that links lead to.
func (g *graph) nodeOf(r *record) *node {
	if r.Method == "" && r.Body == "" {
		return g.node(r.URL)
	}
	n := g.nodeAt(urlx.KeyOf(r.Method+" "+r.URL+" "+r.Body), r.URL)
	n.sent = true
	return n
}

func (g *graph) nodeAt(key urlx.Key, url string) *node {
	n := g.byKey[key]
	if n == nil {
		n = &node{url: urlx.Normalizer{}.Clean(url), id: int32(len(g.byID))}
		g.byKey[key], g.byID = n, append(g.byID, n)
	} else if n.page == nil && strings.Contains(url, "%") {
		n.url = min(n.url, urlx.Normalizer{}.Clean(url))
	}
	return n
}

func (g *graph) finish() *Report {
	r := g.Report
	r.nodes = slices.SortedFunc(slices.Values(r.byID), func(a, b *node) int { return strings.Compare(a.url, b.url) })
	r.pages = where(r.nodes, func(n *node) bool { return n.page != nil })
	r.seeds = shallowest(r.pages)
	sites, _ := urlx.NewScope(urlx.ScopeHost, nil) // the mode is valid
	for _, seed := range r.seeds {
		if sites.Add(seed.url); seed.page.next != nil {
			sites.Add(seed.page.next.url)
		}
	}
	for c, count := range g.crossings {
		if sites.Contains(c.from + "/") {
			c.to.links += count
		}
	}
	for _, n := range r.nodes {
		if n.own = sites.Contains(n.url); n.own && n.wanted && n.page == nil && n.skip == nil {
			n.skip = &skip{reason: g.unrecorded(n)}
		}
	}
	r.dropAbsentSitemaps()
	return &r
}

// shallowest returns the pages at depth 0. In a crawl from which those have been
// filtered out, the shallowest stand in for them.
func shallowest(pages []*node) []*node {
	if len(pages) == 0 {
		return nil
	}
	starts := where(pages, func(n *node) bool { return !n.page.Asset }) // a page's own files have its depth
	if len(starts) > 0 {
		pages = starts
	}
	top := slices.MinFunc(pages, func(a, b *node) int { return cmp.Compare(a.page.Depth, b.page.Depth) })
	return where(pages, func(n *node) bool { return n.page.Depth == top.page.Depth })
}

// dropAbsentSitemaps forgets the crawler's guess at /sitemap.xml where that was
// wrong. Nothing on the site leads there, so nothing is broken.
func (r *Report) dropAbsentSitemaps() {
	for _, seed := range r.seeds {
		if len(r.seeds) == 1 || seed.wanted || urlx.Target(seed.url) != "/sitemap.xml" {
			continue
		}
		chain := follow(seed)
		end := chain[len(chain)-1]
		absent := seed.isHTML() || end.page != nil && end.page.Status/100 == 4
		if absent && !slices.ContainsFunc(chain, func(n *node) bool { return n.links > 0 }) {
			r.noSitemap = true
			for _, n := range chain {
				n.page = nil
			}
		}
	}
	dropped := func(n *node) bool { return n.page == nil }
	r.seeds, r.pages = slices.DeleteFunc(r.seeds, dropped), slices.DeleteFunc(r.pages, dropped)
}
