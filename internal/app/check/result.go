package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Result is what a check has found.
type Result struct {
	Tally
	Problems []Problem // by verdict from the worst, then the site's own first, then by URL
	Mended   int       // problems of the baseline that were not found again
	Gaps     []string  // why the check has not seen all that it should
}

// A Tally counts what a check has seen.
type Tally struct {
	Pages     int                  // HTML and Markdown pages whose links were read
	TooDeep   int                  // those whose links were not, for their depth
	Unread    int                  // Markdown files of built sites
	Links     int                  // occurrences that were checked
	Unchecked map[stage.Reason]int // those that were not
}

// A Problem is a target that is broken, unverified or moved, and the links to it.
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

// Result judges the links, once the crawl has ended.
func (c *Checker) Result() *Result {
	r, j := &Result{Tally: c.tally}, judge{c, c.lacksDNS()}
	r.Unchecked = maps.Clone(r.Unchecked)
	problems := problemSet{Checker: c, byIdentity: map[string]*Problem{}}
	var left, unread, unarchived int
	unavailable := map[string]int{} // the site's URLs, by cause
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
			f := j.reach(at)
			if f.Verdict == "" && t.landsOnNotFound(at) {
				f = unverified("soft_not_found", `it looks like a "not found" page`)
			}
			if problems.add(t, at, f); at.unread() {
				unread++
			} else if at.internal && at.skip == stage.SkipUnavailable {
				unavailable[at.detail]++
			} else if at.internal && at.skip == stage.SkipUnarchived {
				unarchived++
			}
		}
	}
	r.Problems = problems.sorted()
	r.Mended = c.markKnown(r.Problems)
	for i := range r.Problems {
		r.Problems[i].Fails = c.opts.FailOn.covers(&r.Problems[i])
	}

	r.Gaps = append(j.seedGaps(), unavailableGap(unavailable)...)
	if left > 0 {
		r.Gaps = append(r.Gaps, "the crawl was cut short with "+watch.Count(left, "URL")+" left to check")
	}
	if unarchived > 0 {
		r.Gaps = append(r.Gaps, "the archive lacks "+watch.Count(unarchived, "URL")+" of the site")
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
		case at.unfinished() || at.unread() || at.skip == stage.SkipUnavailable:
		case at.status/100 != 2:
			if f := j.reach(at); f.Verdict != Broken {
				gaps = append(gaps, fmt.Sprintf("the seed %s could not be read: %s", t.url, cmp.Or(f.Detail, f.Reason, fmt.Sprint("status ", at.status))))
			}
		}
	}
	slices.Sort(gaps)
	return slices.Compact(gaps)
}

// unavailableGap names the commonest cause for which the site's URLs were left unread, if any were.
func unavailableGap(byCause map[string]int) []string {
	total, commonest := 0, ""
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		if total += byCause[cause]; byCause[cause] > byCause[commonest] {
			commonest = cause
		}
	}
	if total == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s of the site could not be read: %s; check again when it answers, with fresh cookies if a login has lapsed. "+
		"--patience waits longer, and --state lets the next run go on from here", watch.Count(total, "URL"), plain.Line(commonest))}
}

func (f FailOn) covers(p *Problem) bool {
	switch {
	case p.Known || p.Verdict == Moved || f == FailOnNone:
		return false
	case f == FailOnInternal:
		return p.Verdict == Broken && p.Internal
	}
	return p.Verdict == Broken || f == FailOnUnverified
}
