package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxListed = 500 // entries in a list of findings
	maxRanked = 10  // of the slowest, largest and most linked pages
	maxBars   = 10
)

// A summary is all that the page shows besides its table.
type summary struct {
	Origins  list[string] `json:"origins"` // of the seeds, after their redirects
	BadLines int          `json:"badLines"`

	Pages     int   `json:"pages"`
	Bytes     int64 `json:"bytes"`
	Links     int   `json:"links"`     // internal occurrences
	Uncrawled int   `json:"uncrawled"` // internal URLs that were not requested
	External  int   `json:"external"`  // URLs on other sites
	Redirects int   `json:"redirects"`
	MedianMS  int64 `json:"medianMS"`

	Statuses []bar    `json:"statuses"`
	Depths   []bar    `json:"depths"`
	Times    []bar    `json:"times"`
	Sections *section `json:"sections"`

	Broken     list[breakage]  `json:"broken"`
	Chains     list[[]hop]     `json:"chains"`
	Untitled   list[string]    `json:"untitled"`
	Duplicates list[duplicate] `json:"duplicates"`

	Slowest    []score `json:"slowest"`
	Largest    []score `json:"largest"`
	MostLinked []score `json:"mostLinked"`
}

// A list holds the first items of Total.
type list[T any] struct {
	Total int `json:"total"`
	Items []T `json:"items"`
}

func listOf[S, T any](all []S, limit int, item func(S) T) list[T] {
	l := list[T]{len(all), make([]T, min(len(all), limit))}
	for i := range l.Items {
		l.Items[i] = item(all[i])
	}
	return l
}

type bar struct {
	Label string `json:"label"`
	Count int    `json:"count"`
}

type score struct {
	URL   string `json:"url"`
	Value int64  `json:"value"`
}

type hop struct {
	URL     string `json:"url"`
	Outcome string `json:"outcome"` // "" if it was not requested
}

type breakage struct {
	hop
	Message   string       `json:"message"`
	Referrers list[string] `json:"referrers"`
}

type duplicate struct {
	Title string       `json:"title"`
	URLs  list[string] `json:"urls"`
}

func (n *node) hop() hop { return hop{n.url, n.page.outcome()} }

func urlOf(n *node) string { return n.url }

// outcome returns the kind of the error, or else the status.
func (v *visit) outcome() string {
	switch {
	case v == nil:
		return ""
	case v.Error != nil:
		return cmp.Or(string(v.Error.Kind), "error")
	}
	return strconv.Itoa(v.Status)
}

func (r *Report) summary(pages []*node) summary {
	answered := where(pages, func(n *node) bool { return n.page.Status != 0 })
	slowest := ranked(answered, elapsed)
	s := summary{
		Origins: origins(pages), BadLines: r.BadLines, Pages: len(pages),
		Statuses: statusBars(pages), Depths: depthBars(pages), Times: timeBars(answered), Sections: sections(pages),
		Broken: r.broken(pages), Chains: chains(pages),
		Slowest:    top(slowest, elapsed),
		Largest:    top(pages, func(n *node) int64 { return n.page.Bytes }),
		MostLinked: top(pages, func(n *node) int64 { return int64(n.links) }),
	}
	s.Untitled, s.Duplicates = titles(pages)
	if len(slowest) > 0 {
		s.MedianMS = elapsed(slowest[len(slowest)/2])
	}
	for _, n := range pages {
		if s.Bytes += n.page.Bytes; n.page.next != nil {
			s.Redirects++
		}
	}
	for _, n := range r.nodes {
		if r.sites.Contains(n.url) {
			if s.Links += n.links; n.page == nil {
				s.Uncrawled++
			}
		} else if urlx.IsHTTP(n.url) {
			s.External++
		}
	}
	return s
}

func elapsed(n *node) int64 { return n.page.ElapsedMS }

func origins(pages []*node) list[string] {
	if final := where(seeds(pages), func(n *node) bool { return n.page.next == nil }); len(final) > 0 {
		pages = final
	}
	found := map[string]bool{}
	for _, seed := range seeds(pages) {
		found[urlx.Origin(seed.url)] = true
	}
	return listOf(slices.Sorted(maps.Keys(found)), maxRanked, strings.Clone)
}

func top(pages []*node, value func(*node) int64) []score {
	pages = where(pages, func(n *node) bool { return value(n) > 0 })
	return listOf(ranked(pages, value), maxRanked, func(n *node) score { return score{n.url, value(n)} }).Items
}

func statusBars(pages []*node) []bar {
	counts := map[string]int{}
	for _, n := range pages {
		counts[n.page.outcome()]++
	}
	return listOf(slices.Sorted(maps.Keys(counts)), maxListed, func(outcome string) bar { return bar{outcome, counts[outcome]} }).Items
}

func depthBars(pages []*node) []bar {
	bars := make([]bar, maxBars)
	for depth := range bars {
		bars[depth].Label = strconv.Itoa(depth)
	}
	bars[maxBars-1].Label += "+"
	for _, n := range pages {
		bars[min(max(n.page.Depth, 0), maxBars-1)].Count++
	}
	return trimBars(bars)
}

func timeBars(pages []*node) []bar {
	starts := []int64{2, 5, 20, 50, 200, 500, 1000, 2000, 5000}
	bars := []bar{{Label: fmt.Sprintf("< %d ms", starts[0])}}
	for i, from := range starts {
		label := fmt.Sprintf("≥ %d s", from/1000)
		if from < 1000 {
			label = fmt.Sprintf("%d–%d ms", from, starts[i+1]-1)
		} else if i+1 < len(starts) {
			label = fmt.Sprintf("%d–%d s", from/1000, starts[i+1]/1000)
		}
		bars = append(bars, bar{Label: label})
	}
	for _, n := range pages {
		i, isStart := slices.BinarySearch(starts, elapsed(n))
		if isStart {
			i++
		}
		bars[i].Count++
	}
	return trimBars(bars)
}

// trimBars drops the empty bars at both ends.
func trimBars(bars []bar) []bar {
	for len(bars) > 0 && bars[0].Count == 0 {
		bars = bars[1:]
	}
	for len(bars) > 0 && bars[len(bars)-1].Count == 0 {
		bars = bars[:len(bars)-1]
	}
	return bars
}

// broken lists first the pages that the most others lead to.
func (r *Report) broken(pages []*node) list[breakage] {
	pages = where(pages, func(n *node) bool { return n.page.broken() })
	return listOf(ranked(pages, func(n *node) int64 { return int64(n.referring) }), maxListed, func(n *node) breakage {
		b := breakage{hop: n.hop(), Referrers: r.referrers(n)}
		if n.page.Error != nil {
			b.Message = n.page.Error.Message
		}
		return b
	})
}

func (r *Report) referrers(n *node) list[string] {
	if n.referring == 0 && n.page.Referrer != "" { // its referrer's record was filtered out
		return list[string]{1, []string{n.page.Referrer}}
	}
	first := listOf(n.referrers[:], n.referring, func(place int32) string { return r.order[place] })
	slices.Sort(first.Items)
	return list[string]{n.referring, first.Items}
}

// chains lists the longest first. Every redirect is in one, and one that is
// only the tail of another is left out.
func chains(pages []*node) list[[]hop] {
	redirects := where(pages, func(n *node) bool { return n.page.next != nil })
	isTarget, shown := map[*node]bool{}, map[*node]bool{}
	for _, n := range redirects {
		isTarget[n.page.next] = true
	}
	var all [][]*node
	for _, inLoops := range []bool{false, true} { // a loop may have no head
		for _, n := range redirects {
			if isTarget[n] == inLoops && !shown[n] {
				all = append(all, follow(n))
				for _, step := range all[len(all)-1] {
					shown[step] = true
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b []*node) int { return cmp.Or(len(b)-len(a), strings.Compare(a[0].url, b[0].url)) })
	return listOf(all, maxListed, func(chain []*node) []hop { return listOf(chain, len(chain), (*node).hop).Items })
}

// follow returns n and where it redirects to, up to the end or the first repeat.
func follow(n *node) []*node {
	chain := []*node{n}
	for n.page != nil && n.page.next != nil && len(chain) <= stage.MaxRedirects && !slices.Contains(chain[:len(chain)-1], n) {
		n = n.page.next
		chain = append(chain, n)
	}
	return chain
}

// titles judges the HTML pages that were served well.
func titles(pages []*node) (missing list[string], duplicates list[duplicate]) {
	byTitle := map[string][]*node{}
	for _, n := range pages {
		if p := n.page; p.Status/100 == 2 && p.Error == nil && (p.ContentType == "text/html" || p.ContentType == "application/xhtml+xml") {
			byTitle[p.Title] = append(byTitle[p.Title], n)
		}
	}
	missing = listOf(byTitle[""], maxListed, urlOf)
	maps.DeleteFunc(byTitle, func(title string, nodes []*node) bool { return title == "" || len(nodes) < 2 })
	shared := slices.SortedFunc(maps.Keys(byTitle), func(a, b string) int {
		return cmp.Or(len(byTitle[b])-len(byTitle[a]), strings.Compare(a, b))
	})
	return missing, listOf(shared, maxListed, func(title string) duplicate {
		return duplicate{title, listOf(byTitle[title], maxRanked, urlOf)}
	})
}
