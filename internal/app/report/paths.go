package report

import (
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// trace works out how each URL is reached. Counting links does not need that.
func (r *Report) trace() {
	r.invertLinks()
	for _, n := range where(r.pages, (*node).redirecting) {
		n.page.next.redirects = append(n.page.next.redirects, n)
		// A crawl sees no loop whose URLs it has reached each by a link of its own.
		if chain := follow(n); len(chain) > 1 && chain[len(chain)-1] == n {
			n.page.Error = &stage.Error{Kind: stage.KindRedirectLoop, Message: "the redirects lead back to " + n.url}
		}
	}
	r.measureDepths()
}

// invertLinks fills each node's from. It works on arrays by id, since in a large
// crawl every visit to a node is a cache miss.
func (r *Report) invertLinks() {
	next := make([]int, len(r.byID)+1) // where in all each node's next referrer goes
	for _, n := range r.pages {
		for _, id := range n.page.out {
			if id != n.id {
				next[id+1]++
			}
		}
	}
	for id := range r.byID {
		next[id+1] += next[id]
	}
	all := make([]int32, next[len(r.byID)])
	for id, n := range r.byID {
		n.from = all[next[id]:next[id+1]]
	}
	for place, n := range r.pages {
		for _, id := range n.page.out {
			if id != n.id {
				all[next[id]] = int32(place)
				next[id]++
			}
		}
	}
}

// starts returns the pages that a visitor begins at: the seeds, or the home
// page if the crawl began with only sitemaps.
func (r *Report) starts() []*node {
	seeds := where(r.seeds, func(n *node) bool { return final(n).isHTML() && !n.inIndex })
	if len(seeds) > 0 {
		return seeds
	}
	homes := where(r.pages, func(n *node) bool {
		return n.own && n.isHTML() && strings.HasSuffix(strings.TrimSuffix(urlx.Target(n.url), "index.html"), "/")
	})
	if len(homes) == 0 {
		return nil
	}
	home := slices.MinFunc(homes, func(a, b *node) int { return len(a.url) - len(b.url) })
	folder := strings.TrimSuffix(home.url, "index.html")
	if slices.ContainsFunc(homes, func(n *node) bool { return !strings.HasPrefix(n.url, folder) }) {
		return nil
	}
	return []*node{home}
}

// measureDepths gives each page that links lead to its least number of clicks from
// a start. A record's depth is that of whichever link or sitemap found it first.
func (r *Report) measureDepths() {
	if len(r.seeds) == 0 {
		return
	}
	depth, seen := r.seeds[0].page.Depth, make([]bool, len(r.byID))
	var level []*node
	reach := func(n *node) {
		for ; n != nil && !seen[n.id]; n = n.page.next { // a redirect is no click
			if seen[n.id], n.reached = true, true; n.page == nil {
				return
			}
			n.page.Depth, level = depth, append(level, n)
		}
	}
	for _, n := range r.starts() {
		reach(n)
	}
	for len(level) > 0 {
		above := level
		depth, level = depth+1, nil
		for _, n := range above {
			for _, id := range n.page.out {
				if !seen[id] {
					reach(r.byID[id])
				}
			}
		}
	}
}

// follow returns n and where it redirects to, up to the end or the first repeat.
func follow(n *node) []*node {
	chain := []*node{n}
	for n.redirecting() && len(chain) <= bound.Redirects && !slices.Contains(chain[:len(chain)-1], n) {
		n = n.page.next
		chain = append(chain, n)
	}
	return chain
}

// final returns where a visitor to n ends up.
func final(n *node) *node {
	if !n.redirecting() {
		return n
	}
	chain := follow(n)
	return chain[len(chain)-1]
}

// entrances returns the URLs that pages link to in order to get to n: n itself, and
// the redirects that end there. A redirect is its own only entrance.
func entrances(n *node) []*node {
	all := []*node{n}
	for i := 0; i < len(all) && !n.redirecting(); i++ {
		all = append(all, where(all[i].redirects, func(from *node) bool { return from != n })...)
	}
	return where(all, func(n *node) bool { return len(n.from) > 0 })
}

// referrers returns the pages that link to n or to a redirect to it, as places in Report.pages.
func referrers(n *node) (places []int32) {
	for _, entrance := range entrances(n) {
		places = append(places, entrance.from...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// filteredReferrer returns the page that led the crawl to n, if the file lacks its record.
func filteredReferrer(n *node) string {
	if n.wanted || n.page == nil {
		return ""
	}
	return n.page.Referrer
}
