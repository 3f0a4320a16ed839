package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// deepClicks is the least depth of a page that is called deep.
const deepClicks = 4

// broken lists first the pages that the most others lead to.
func (a *audit) broken() (r result) {
	for _, n := range ranked(where(a.pages, (*node).broken), func(n *node) int { return len(referrers(n)) }) {
		var detail string
		if n.page.Error != nil {
			detail = n.page.Error.Message
		}
		r.findings = append(r.findings, found(n, detail))
	}
	return r
}

// chains lists the longest first. It leaves out the tail of another, unless a page links to that.
func (a *audit) chains() (r result) {
	for _, n := range where(a.pages, (*node).redirecting) {
		if chain := follow(n); len(chain) > 2 && (len(n.from) > 0 || len(n.redirects) == 0) {
			r.findings = append(r.findings, found(n, watch.Count(len(chain)-1, "redirect"), chain[1:]...))
		}
	}
	r.findings = ranked(r.findings, func(f finding) int { return len(f.related) })
	return r
}

func (a *audit) redirects() (r result) {
	single := where(a.pages, func(n *node) bool { return n.redirecting() && !n.page.next.redirecting() && len(n.from) > 0 })
	for _, n := range ranked(single, func(n *node) int { return len(n.from) }) {
		r.findings = append(r.findings, found(n, "", n.page.next))
	}
	return r
}

func (a *audit) deep() (r result) {
	deep := where(a.originals, func(n *node) bool { return n.page.Depth >= deepClicks })
	for _, n := range ranked(deep, func(n *node) int { return n.page.Depth }) {
		r.findings = append(r.findings, found(n, watch.Count(n.page.Depth, "click")))
	}
	return r
}

// listed returns the pages that sitemaps list, or else why there are none.
func (a *audit) listed() (entries []*node, lacks string) {
	entries = where(a.nodes, func(n *node) bool { return n.sitemap != nil && !n.inIndex })
	tried := where(a.seeds, func(n *node) bool { return !n.isHTML() && strings.Contains(urlx.Path(n.url), "sitemap") })
	switch {
	case len(entries) > 0:
		return entries, ""
	case len(tried) > 0:
		return nil, fmt.Sprintf("The sitemap %s could not be read, or lists no page.", tried[0].url)
	case a.noSitemap:
		return nil, "The site has no sitemap."
	}
	return nil, "No sitemap was read: " + cmp.Or(a.options.GetSitemaps, "crawl with --sitemaps") + "."
}

func (a *audit) orphans() (r result) {
	entries, lacks := a.listed()
	if lacks != "" {
		return result{lacks: lacks}
	}
	hasStart := len(a.starts()) > 0
	linked := func(n *node) bool { return n.reached || !hasStart && len(entrances(n)) > 0 }
	for _, n := range entries {
		if !n.served() || linked(n) {
			continue
		}
		detail := "no page links to it"
		if len(entrances(n)) > 0 {
			detail = "only pages that are cut off too link to it"
		}
		r.findings = append(r.findings, found(n, detail))
	}
	// Any page that was not read may have the missing link.
	unread := where(a.unread(), func(n *node) bool { return n.own && (n.reached || !hasStart) })
	switch {
	case len(r.findings) == 0:
	case slices.ContainsFunc(unread, (*node).missed):
		return result{lacks: "Only a complete crawl can tell that no page links to another."}
	case slices.ContainsFunc(unread, func(n *node) bool { return n.skipped(skipUnknown) }):
		r.caveat = "A page that was not read may link to these."
	}
	return r
}

func (a *audit) badEntries() (r result) {
	entries, lacks := a.listed()
	for _, n := range entries {
		if fault, related := n.unfit(); fault != "" {
			r.findings = append(r.findings, found(n, "it "+fault, related...))
		}
	}
	r.lacks = lacks
	return r
}

func (a *audit) unlisted() (r result) {
	if _, lacks := a.listed(); lacks != "" {
		return result{lacks: lacks}
	}
	for _, n := range a.nodes {
		if end := final(n); (n.inIndex || n.page != nil && n.page.isList) && !end.served() {
			return result{lacks: fmt.Sprintf("The sitemap %s could not be read.", n.url)}
		}
	}
	for _, n := range a.html {
		if n.own && n.sitemap == nil && n.indexable() {
			r.findings = append(r.findings, found(n, ""))
		}
	}
	return r
}

// unfit says why a sitemap, a canonical or an hreflang should not name n, with
// the URL to name instead. It returns "" if n is fit, or if that is not known.
func (n *node) unfit() (fault string, instead []*node) {
	switch {
	case !urlx.IsHTTP(n.url):
		return "is not an http or https URL", nil
	case n.skipped(stage.SkipRobots):
		return "is forbidden by robots.txt", nil
	case n.page == nil:
		return "", nil
	case n.broken():
		return "is broken", nil
	case n.redirecting():
		return "redirects", []*node{final(n)}
	case n.page.NoIndex:
		return "is noindex", nil
	case n.isCopy():
		return "has another canonical", []*node{n.page.canonical}
	}
	return "", nil
}
