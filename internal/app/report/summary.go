package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxRanked = 10 // of the slowest, largest and most linked pages
	maxBars   = 10
)

// A summary is the figures and charts of the HTML page.
type summary struct {
	Origins  []string `json:"origins"` // of the seeds, after their redirects
	BadLines int      `json:"badLines"`
	Doubts   []string `json:"doubts"`

	Pages     int   `json:"pages"`
	Bytes     int64 `json:"bytes"`
	Links     int   `json:"links"`    // internal occurrences
	External  int   `json:"external"` // linked URLs on other sites that were not requested
	Redirects int   `json:"redirects"`
	MedianMS  int64 `json:"medianMS"`

	Statuses []bar    `json:"statuses"`
	Depths   []bar    `json:"depths"`
	Times    []bar    `json:"times"`
	Sections *section `json:"sections"`

	Slowest    []score `json:"slowest"`
	Largest    []score `json:"largest"`
	MostLinked []score `json:"mostLinked"`
}

type bar struct {
	Label string `json:"label"`
	Count int    `json:"count"`
}

type score struct {
	URL   string `json:"url"`
	Value int64  `json:"value"`
}

func (a *audit) summary() summary {
	answered := where(a.pages, func(n *node) bool { return n.page.Status != 0 && n.skip == nil })
	slowest := ranked(answered, elapsed)
	s := summary{
		Origins: a.origins(), BadLines: a.BadLines, Doubts: a.Doubts(), Pages: len(a.pages),
		Statuses: statusBars(a.pages), Depths: depthBars(a.pages), Times: timeBars(answered), Sections: sections(a.pages),
		Slowest:    top(slowest, elapsed),
		Largest:    top(a.pages, func(n *node) int64 { return n.page.Bytes }),
		MostLinked: top(a.pages, func(n *node) int64 { return int64(n.links) }),
	}
	if len(slowest) > 0 {
		s.MedianMS = elapsed(slowest[len(slowest)/2])
	}
	for _, n := range a.pages {
		if s.Bytes += n.page.Bytes; n.page.next != nil {
			s.Redirects++
		}
	}
	for _, n := range a.nodes {
		if n.own {
			s.Links += n.links
		} else if n.wanted && n.page == nil && urlx.IsHTTP(n.url) {
			s.External++
		}
	}
	return s
}

func elapsed(n *node) int64 { return n.page.ElapsedMS }

func (r *Report) origins() []string {
	found := map[string]bool{}
	for _, seed := range r.seeds {
		if end := final(seed); end.page != nil {
			seed = end
		}
		found[urlx.Origin(seed.url)] = true
	}
	return slices.Sorted(maps.Keys(found))
}

func top(pages []*node, value func(*node) int64) []score {
	pages = ranked(where(pages, func(n *node) bool { return value(n) > 0 }), value)
	return each(pages[:min(len(pages), maxRanked)], func(n *node) score { return score{n.url, value(n)} })
}

func statusBars(pages []*node) []bar {
	counts := map[string]int{}
	for _, n := range pages {
		counts[n.outcome()]++
	}
	return each(slices.Sorted(maps.Keys(counts)), func(outcome string) bar { return bar{outcome, counts[outcome]} })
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
