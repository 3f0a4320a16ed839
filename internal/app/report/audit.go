package report

import (
	"fmt"
	"strings"
)

// A check looks for one kind of fault.
type check struct {
	issue string // its name in --issues
	title string
	about string // what it finds, and what to do
	run   func(*audit) result
}

// A result is what a check has found.
type result struct {
	findings []finding
	lacks    string // why the check could not be made
	caveat   string // what it could not see
}

// A finding is a fault of one URL, or of several that are alike.
type finding struct {
	nodes   []*node
	detail  string
	related []*node // where it redirects or points to
}

func found(n *node, detail string, related ...*node) finding {
	return finding{[]*node{n}, detail, related}
}

// checks are in the order of their weight.
var checks = []check{
	{"broken", "Broken pages", "A status of 400 or more, or an error. Mend the page, or the links to it.", (*audit).broken},
	{"redirect_chain", "Redirect chains", "Two or more redirects in a row. Link to the last URL.", (*audit).chains},
	{"bad_canonical", "Bad canonicals", "The canonical URL is not a page that may be indexed.", (*audit).badCanonicals},
	{"bad_hreflang", "Bad hreflang links", "An alternate is not a page that may be indexed.", (*audit).badAlternates},
	{"hreflang_no_return", "Hreflang without a return link", "An alternate does not name this page in turn.", (*audit).oneWayAlternates},
	{"orphan", "Orphans", "In a sitemap, but no links lead there from the start page.", (*audit).orphans},
	{"bad_sitemap_entry", "Bad sitemap entries", "In a sitemap, but not a page that may be indexed.", (*audit).badEntries},
	{"not_in_sitemap", "Missing from the sitemap", "Pages that may be indexed, and that no sitemap lists.", (*audit).unlisted},
	{"duplicate_content", "Duplicate content", "Pages with the same content. Redirect to one, or name it as the canonical.", (*audit).sameContent},
	{"missing_title", "Missing titles", "HTML pages without a title.", (*audit).untitled},
	{"duplicate_title", "Duplicate titles", "Pages that may be indexed, with the same title.", (*audit).sameTitle},
	{"missing_description", "Missing descriptions", "Pages that may be indexed, without a meta description.", inMeta(missing, description)},
	{"duplicate_description", "Duplicate descriptions", "Pages that may be indexed, with the same meta description.", inMeta(duplicates, description)},
	{"missing_heading", "Missing headings", "Pages that may be indexed, without an h1.", inMeta(missing, heading)},
	{"duplicate_heading", "Duplicate headings", "Pages that may be indexed, with the same first h1.", inMeta(duplicates, heading)},
	{"redirect", "Links to redirects", "Linked URLs that redirect once. Link to the target.", (*audit).redirects},
	{"deep", "Deep pages", "Four or more clicks from the start page.", (*audit).deep},
}

// An audit is the results of all checks.
type audit struct {
	*Report
	results []result // by check

	html      []*node // the HTML pages that were served well
	originals []*node // those that are neither noindex nor a copy of their canonical
	described []*node // those of the originals that have meta
}

func (r *Report) audit() *audit {
	if r.audited != nil {
		return r.audited
	}
	r.trace()
	a := &audit{Report: r, html: where(r.pages, (*node).isHTML)}
	a.originals = where(a.html, func(n *node) bool { return !n.page.NoIndex && !n.isCopy() })
	a.described = where(a.originals, func(n *node) bool { return n.page.hasMeta })
	a.results = each(checks, func(c check) result { return c.run(a) })
	r.audited = a
	return a
}

// Unchecked returns a sentence for each reason why some checks could not be made, or not in full.
func (r *Report) Unchecked() []string {
	type limit struct{ extent, why string }
	var limits []limit
	issues := map[limit][]string{}
	for i, result := range r.audit().results {
		l := limit{"Not checked", result.lacks}
		if l.why == "" {
			l = limit{"Checked in part", result.caveat}
		}
		if l.why != "" && issues[l] == nil {
			limits = append(limits, l)
		}
		issues[l] = append(issues[l], checks[i].issue)
	}
	return each(limits, func(l limit) string { return fmt.Sprintf("%s: %s. %s", l.extent, strings.Join(issues[l], ", "), l.why) })
}
