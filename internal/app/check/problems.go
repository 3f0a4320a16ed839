package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/urlx"
)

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
		switch page := at.lacking(cmp.Or(at.fragment, fragment)); {
		case page != nil && page.doubt != "":
			p.Finding = unverified("missing_anchor", "no such anchor, but "+page.doubt)
		case page != nil:
			p.Finding = broken("missing_anchor", "no such anchor")
		case s.opts.Redirects && t.movedTo() != "":
			p.URL, p.Location, p.Internal = t.url, t.movedTo(), t.internal
			p.Finding = Finding{Moved, "permanent_redirect", t.status, statusLine(t.status)}
		default:
			return nil
		}
	}
	if s.excludes(p.URL) { // a pattern may name a fragment, or an invalid URL
		return nil
	}
	p.URL, p.Location, p.Detail = plain.Line(p.URL), plain.Line(p.Location), plain.Line(p.Detail)
	id := s.identity(p.URL)
	if p.Verdict == Moved { // which may be true of one URL of a file alone
		id = p.URL
	}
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
	order := []Verdict{Broken, Unverified, Moved}
	outside := func(p *Problem) int {
		if p.Internal {
			return 0
		}
		return 1
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), outside(&a)-outside(&b), strings.Compare(a.URL, b.URL))
	})
	return problems
}
