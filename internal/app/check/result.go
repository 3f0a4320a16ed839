package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Result is what a check has found.
type Result struct {
	Tally
	Problems []Problem // the broken first, then the site's own first, then by URL
	Mended   int       // problems of the baseline that were not found again
	Gaps     []string  // why the check has not seen all that it should
}

// A Tally counts what a check has seen.
type Tally struct {
	Pages     int                  // HTML pages whose links were read
	TooDeep   int                  // those whose links were not, for their depth
	Links     int                  // occurrences that were checked
	Unchecked map[stage.Reason]int // those that were not
}

// A Problem is a target that is broken or unverified, and the links to it.
type Problem struct {
	Type string `json:"type"`
	URL  string `json:"url"` // with its fragment if that is what is wrong
	Finding
	Location  string     `json:"location,omitempty"` // where its redirects end
	Internal  bool       `json:"internal,omitempty"` // the fault is on the site itself
	Known     bool       `json:"known,omitempty"`    // the baseline has it
	Referrers []Referrer `json:"referrers"`          // none for a seed

	Fails bool `json:"-"`
}

// A Referrer is one occurrence of a link.
type Referrer struct {
	URL  string `json:"url"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Col  int    `json:"col,omitempty"`
	Text string `json:"text,omitempty"`
}

// Failures counts the problems that fail the check.
func (r *Result) Failures() int { return r.count(func(p *Problem) bool { return p.Fails }) }

func (r *Result) count(match func(*Problem) bool) (n int) {
	for i := range r.Problems {
		if match(&r.Problems[i]) {
			n++
		}
	}
	return n
}

// Result judges the links, once the crawl has ended. It is called once.
func (c *Checker) Result() *Result {
	r, j := &Result{Tally: c.tally}, judge{c, c.lacksDNS()}
	problems := problemSet{Checker: c, byIdentity: map[string]*Problem{}}
	var left, unread int
	for _, t := range c.targets {
		if len(t.links) == 0 {
			continue
		}
		switch at := t.follow(); {
		case isChoice(at.skip):
			r.uncheck(t, at.skip)
		case at.unfinished():
			r.uncheck(t, stage.SkipBudget)
			left++
		default:
			problems.add(t, at, j.reach(at))
			if at.unread() {
				unread++
			}
		}
	}
	r.Problems = problems.sorted()
	r.Mended = c.markKnown(r.Problems)
	for i := range r.Problems {
		r.Problems[i].Fails = c.opts.FailOn.covers(&r.Problems[i])
	}

	r.Gaps = j.seedGaps()
	if left > 0 {
		r.Gaps = append(r.Gaps, "the crawl was cut short with "+watch.Count(left, "URL")+" left to check")
	}
	if unread > 0 {
		r.Gaps = append(r.Gaps, "the links of "+watch.Count(unread, "page")+" could not all be read")
	}
	if r.Pages == 0 && len(r.Gaps) == 0 {
		r.Gaps = append(r.Gaps, "no seed led to an HTML page")
	}
	return r
}

func (r *Result) uncheck(t *target, why stage.Reason) {
	for _, l := range t.links {
		if l.from != nil {
			r.Links--
			r.Unchecked[why]++
		}
	}
}

// unfinished reports whether the crawl ended before it came to t.
func (t *target) unfinished() bool {
	return !t.answered() && slices.Contains([]stage.Reason{"", stage.SkipBudget, stage.SkipStopped, stage.SkipDepth}, t.skip)
}

// unread reports whether t is the site's, and the crawler itself gave up on it.
func (t *target) unread() bool {
	return t.internal && t.err != nil && slices.Contains([]stage.Kind{
		stage.KindTooLarge, stage.KindTooManyLinks, stage.KindFile, stage.KindStage, stage.KindUnavailable,
	}, t.err.Kind)
}

// seedGaps names the seeds whose sites went unseen, unless they are plainly broken.
func (j judge) seedGaps() (gaps []string) {
	for _, t := range j.seeds {
		switch at := t.follow(); {
		case !at.internal:
			gaps = append(gaps, fmt.Sprintf("%s redirects to %s, which is outside the site; start from there, or widen --scope", t.url, at.url))
		case urlx.IsLogin(at.url) && !urlx.IsLogin(t.url):
			gaps = append(gaps, fmt.Sprintf("%s redirects to %s; to log in, use --cookies or --header", t.url, at.url))
		case at.unfinished() || at.unread():
		case at.status/100 != 2:
			if f := j.reach(at); f.Verdict != Broken {
				gaps = append(gaps, fmt.Sprintf("the seed %s could not be read: %s", t.url, cmp.Or(f.Detail, f.Reason, fmt.Sprint("status ", at.status))))
			}
		}
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}

func (f FailOn) covers(p *Problem) bool {
	switch {
	case p.Known || f == FailOnNone:
		return false
	case f == FailOnInternal:
		return p.Verdict == Broken && p.Internal
	}
	return p.Verdict == Broken || f == FailOnUnverified
}

// A problemSet joins the problems that differ only in how their URLs are spelled.
type problemSet struct {
	*Checker
	byIdentity map[string]*Problem
}

// add adds the links to t that are bad, given what is wrong where they arrive.
func (s problemSet) add(t *target, at arrival, f Finding) {
	byFragment := map[string]*Problem{} // nil for a good one
	for _, l := range t.links {
		fragment := anchorOf(l.fragment)
		if f.Verdict != "" || at.fragment != "" {
			fragment = "" // it makes no difference
		}
		p, judged := byFragment[fragment]
		if !judged {
			p = s.problem(t, at, f, fragment)
			byFragment[fragment] = p
		}
		if p != nil && l.from != nil {
			p.Referrers = append(p.Referrers, Referrer{l.from.url, l.from.file, int(l.line), int(l.col), l.text})
		}
	}
}

func (s problemSet) problem(t *target, at arrival, f Finding, fragment string) *Problem {
	p := &Problem{Type: "problem", URL: withFragment(t.url, fragment), Finding: f, Internal: at.internal, Referrers: []Referrer{}}
	if at.target != t {
		p.Location = withFragment(at.url, at.fragment)
	}
	if f.Verdict == "" {
		if !at.lacks(cmp.Or(at.fragment, fragment)) {
			return nil
		}
		p.Finding = broken("missing_anchor", "no such anchor")
	}
	if s.excludes(p.URL) { // a pattern may name a fragment, or an invalid URL
		return nil
	}
	p.URL, p.Location, p.Detail = plain.Line(p.URL), plain.Line(p.Location), plain.Line(p.Detail)
	id := s.identity(p.URL)
	same := s.byIdentity[id]
	if same == nil {
		s.byIdentity[id] = p
		return p
	}
	if p.URL < same.URL {
		same.URL, same.Location = p.URL, p.Location
	}
	return same
}

func withFragment(url, fragment string) string {
	if fragment == "" {
		return url
	}
	return url + "#" + fragment
}

// identity is the same for all the spellings of a problem's URL.
func (c *Checker) identity(url string) string {
	url, fragment := urlx.CutFragment(url)
	return c.normalizer.Canonical(c.site.locate(url).url) + "#" + urlx.Unescape(fragment)
}

func (s problemSet) sorted() (problems []Problem) {
	for _, p := range s.byIdentity {
		slices.SortFunc(p.Referrers, func(a, b Referrer) int {
			return cmp.Or(strings.Compare(a.URL, b.URL), a.Line-b.Line, a.Col-b.Col)
		})
		problems = append(problems, *p)
	}
	outside := func(p *Problem) int {
		if p.Internal {
			return 0
		}
		return 1
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Verdict, b.Verdict), outside(&a)-outside(&b), strings.Compare(a.URL, b.URL))
	})
	return problems
}
