package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Limits that keep the picture of a site legible, and its making linear.
const (
	sectionLevels = 4
	maxSections   = 40  // inside one
	leastShare    = 500 // a section has at least one in so many of all pages
)

// A section is the pages whose URLs start with Prefix. Those of them that are
// in none of its Parts are too few or too unlike to make one.
type section struct {
	Prefix string     `json:"prefix"`
	Pages  int        `json:"pages"`
	Broken int        `json:"broken"`
	Parts  []*section `json:"parts,omitempty"`
}

// sections divides pages, which are sorted by URL, into origins and folders.
func sections(pages []*node) *section {
	return divide(group{pages: pages}, sectionLevels, len(pages))
}

func divide(g group, levels, total int) *section {
	s := &section{
		Prefix: max(g.prefix, commonFolder(g.pages)), // one starts with the other
		Pages:  len(g.pages),
		Broken: len(where(g.pages, (*node).broken)),
	}
	if levels == 0 {
		return s
	}
	least := max(2, total/leastShare)
	groups := s.group(g.pages, "/", least)
	if inFolders := size(groups); s.Pages >= total*9/10 && inFolders < s.Pages/4+1 {
		// A flat site sorts its pages by name: sql-select, sql-update.
		if byName := s.group(g.pages, "/-_?", least); size(byName) > inFolders {
			groups, levels = byName, 1
		}
	}
	for _, part := range groups[:min(len(groups), maxSections)] {
		s.Parts = append(s.Parts, divide(part, levels-1, total))
	}
	return s
}

func size(groups []group) (pages int) {
	for _, g := range groups {
		pages += len(g.pages)
	}
	return pages
}

type group struct {
	prefix string
	pages  []*node
}

// group returns the runs of pages that are alike up to the next of the
// separators, the largest first.
func (s *section) group(pages []*node, separators string, least int) (groups []group) {
	for _, n := range pages {
		start := max(len(s.Prefix), len(urlx.Origin(n.url)))
		path, _, hasQuery := strings.Cut(n.url[min(start, len(n.url)):], "?")
		if hasQuery {
			path += "?"
		}
		i := strings.IndexAny(path, separators)
		if i < 0 {
			continue
		}
		if prefix := n.url[:start+i+1]; len(groups) == 0 || groups[len(groups)-1].prefix != prefix {
			groups = append(groups, group{prefix: prefix})
		}
		last := &groups[len(groups)-1]
		last.pages = append(last.pages, n)
	}
	groups = slices.DeleteFunc(groups, func(g group) bool { return len(g.pages) < least })
	slices.SortFunc(groups, func(a, b group) int { return cmp.Or(len(b.pages)-len(a.pages), strings.Compare(a.prefix, b.prefix)) })
	return groups
}

// commonFolder returns the deepest folder that holds all pages, or "" if they
// are on several origins.
func commonFolder(pages []*node) string {
	if len(pages) == 0 {
		return ""
	}
	first, _, _ := strings.Cut(pages[0].url, "?")
	last := pages[len(pages)-1].url
	same := 0
	for same < min(len(first), len(last)) && first[same] == last[same] {
		same++
	}
	if same <= len(urlx.Origin(first)) {
		return ""
	}
	return first[:strings.LastIndexByte(first[:same], '/')+1]
}
