package report

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const getMeta = "crawl with --with meta."

// otherCanonical returns the page that n names as its canonical, after redirects,
// or nil if that is n or no web page.
func (n *node) otherCanonical() *node {
	if c := n.page.canonical; c != nil && urlx.IsHTTP(c.url) && final(c) != n {
		return final(c)
	}
	return nil
}

// isCopy reports whether another page of the crawl stands for n. A staging site,
// whose canonicals all name the live one, is still worth an audit.
func (n *node) isCopy() bool {
	c := n.otherCanonical()
	return c != nil && (c.served() || c.page == nil && c.own)
}

// indexable reports whether n asks search engines to list it under its own URL.
func (n *node) indexable() bool {
	return n.isHTML() && n.page.Status == http.StatusOK && !n.page.NoIndex && n.otherCanonical() == nil
}

// withoutOriginals returns why the checks of indexable pages cannot be made, if so.
func (a *audit) withoutOriginals() string {
	if len(a.originals) == 0 {
		return "The crawl has no HTML page that may be indexed."
	}
	return ""
}

func (a *audit) withoutMeta() string {
	if len(a.described) == 0 {
		return cmp.Or(a.withoutOriginals(), "The records have no meta: "+getMeta)
	}
	return ""
}

func (a *audit) badCanonicals() (r result) {
	for _, n := range a.html {
		if c := n.page.canonical; c != nil && c != n {
			if fault, instead := c.unfit(); fault != "" {
				r.findings = append(r.findings, found(n, "its canonical "+fault, slices.Concat([]*node{c}, instead)...))
			}
		}
	}
	return r
}

func (a *audit) badAlternates() (r result) {
	for _, n := range a.described {
		for _, other := range n.page.alternates {
			if fault, instead := other.unfit(); fault != "" {
				r.findings = append(r.findings, found(n, "an alternate "+fault, slices.Concat([]*node{other}, instead)...))
			}
		}
	}
	r.lacks = a.withoutMeta()
	return r
}

func (a *audit) oneWayAlternates() (r result) {
	names := map[[2]int32]bool{}
	for _, n := range a.described {
		for _, other := range n.page.alternates {
			names[[2]int32{n.id, other.id}] = true
		}
	}
	for _, n := range a.described {
		for _, other := range n.page.alternates {
			switch fault, _ := other.unfit(); {
			case fault != "": // a bad alternate
			case other.page == nil:
				r.caveat = "Some alternates were not read."
			case other.page.hasMeta && !names[[2]int32{other.id, n.id}]:
				r.findings = append(r.findings, found(n, "the alternate has no hreflang link back", other))
			}
		}
	}
	r.lacks = a.withoutMeta()
	return r
}

func (a *audit) untitled() result { return result{findings: missing(a.html, title)} }

func (a *audit) sameTitle() result {
	return result{findings: duplicates(a.originals, title), lacks: a.withoutOriginals()}
}

func (a *audit) sameContent() result {
	r := result{lacks: a.withoutOriginals()}
	r.findings = duplicates(a.originals, func(v *visit) string { return cmp.Or(v.ContentHash, v.Hash) })
	if len(a.described) == 0 && !slices.ContainsFunc(a.originals, func(n *node) bool { return n.page.ContentHash != "" }) {
		r.caveat = "Only whole files were compared. To compare the main text, " + getMeta
	}
	return r
}

func title(v *visit) string       { return v.Title }
func description(v *visit) string { return v.description }
func heading(v *visit) string     { return v.heading }

// inMeta makes a check of a field that only the records with meta have.
func inMeta(find func([]*node, func(*visit) string) []finding, field func(*visit) string) func(*audit) result {
	return func(a *audit) result { return result{findings: find(a.described, field), lacks: a.withoutMeta()} }
}

func missing(pages []*node, field func(*visit) string) []finding {
	return each(where(pages, func(n *node) bool { return field(n.page) == "" }), func(n *node) finding { return found(n, "") })
}

// duplicates returns a finding for each value that pages share, the most shared first.
func duplicates(pages []*node, field func(*visit) string) (groups []finding) {
	byValue := make(map[string][]*node, len(pages))
	for _, n := range pages {
		if value := field(n.page); value != "" {
			byValue[value] = append(byValue[value], n)
		}
	}
	for value, nodes := range byValue {
		if len(nodes) > 1 {
			groups = append(groups, finding{nodes: nodes, detail: value})
		}
	}
	slices.SortFunc(groups, func(a, b finding) int {
		return cmp.Or(len(b.nodes)-len(a.nodes), cmp.Compare(a.nodes[0].url, b.nodes[0].url))
	})
	return groups
}
