package watch

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxPatterns = 1 << 12
	maxNames    = 12 // of a pattern's parameters
)

// Patterns counts URLs by their [urlx.Family], or else by their first directory.
// The zero value is ready.
type Patterns struct {
	total int
	known map[string]*pattern
}

type pattern struct {
	prefix string
	names  []string
	count  int
}

// Add counts a URL.
func (ps *Patterns) Add(url string) {
	ps.total++
	prefix, sure := urlx.Family(url)
	if !sure {
		origin := len(urlx.Origin(url)) + len("/")
		prefix = url[:min(origin+strings.IndexByte(url[min(origin, len(url)):], '/')+1, len(url))]
	}
	p := ps.known[prefix]
	if p == nil {
		if ps.known == nil {
			ps.known = map[string]*pattern{}
		} else if len(ps.known) >= maxPatterns { // keep the larger half
			for _, small := range ps.sorted()[maxPatterns/2:] {
				delete(ps.known, small.prefix)
			}
		}
		p = &pattern{prefix: strings.Clone(prefix)}
		ps.known[p.prefix] = p
	}
	p.count++
	for name := range urlx.Params(url) {
		if len(p.names) < maxNames && !slices.Contains(p.names, name) {
			p.names = append(p.names, strings.Clone(name))
		}
	}
}

func (ps *Patterns) sorted() []*pattern {
	return slices.SortedFunc(maps.Values(ps.known), func(a, b *pattern) int {
		return cmp.Or(b.count-a.count, cmp.Compare(a.prefix, b.prefix))
	})
}

// Traps returns the summary's lines for URLs that were skipped as traps.
func (ps *Patterns) Traps() string {
	const most = 10
	if ps.total == 0 {
		return ""
	}
	text := fmt.Sprintf("  traps    %s not requested, as the site seems to make them up; --follow-traps lifts this\n", Count(ps.total, "URL"))
	all, rest := ps.sorted(), ps.total
	for _, p := range all[:min(len(all), most)] {
		text += fmt.Sprintf("  %8s %s\n", Comma(p.count), plain.Line(p.prefix+strings.Join(slices.Sorted(slices.Values(p.names)), "&")))
		rest -= p.count
	}
	if rest > 0 {
		text += fmt.Sprintf("  %8s others; --skips lists them all\n", Comma(rest))
	}
	return text
}

// Largest returns the summary's lines for the patterns that have a fifth of the URLs
// or more, each as a flag for the shell. It leaves out those that would exclude a seed.
func (ps *Patterns) Largest(seeds []string) (text string) {
	for _, p := range ps.sorted() {
		if p.count*5 < ps.total {
			break
		}
		exclude := "^" + strings.NewReplacer(regexp.QuoteMeta(urlx.AnyDate), `[^?]*\d{4}[^?]*`, "'", `\x27`).Replace(regexp.QuoteMeta(p.prefix))
		if re, err := regexp.Compile(exclude); err == nil && p.prefix != urlx.Origin(p.prefix)+"/" && !slices.ContainsFunc(seeds, re.MatchString) {
			text += fmt.Sprintf("  most     %d%% of the pages; to leave them out: --exclude '%s'\n", 100*p.count/ps.total, plain.Line(exclude))
		}
	}
	return text
}
