package robots

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// gramSize is the length of the piece of text under which a rule is filed.
	gramSize = 4
	// fewRules is how many rules are quicker to try in turn than to look up.
	fewRules = 8
)

// Rules is what one robots.txt says to one agent. It is safe for concurrent
// use, and its zero value allows everything.
type Rules struct {
	Delay    time.Duration // the group's longest Crawl-delay, at most 24 hours
	Sitemaps []string      // as written

	// The index only picks the rules to ask about. Without it each URL would
	// run a regular expression for every rule that begins with "/*".
	rules   []*rule            // in order of precedence
	filed   map[string][]int32 // positions in rules, by a gram that a match must hold
	unfiled []int32            // positions of the other rules
	size    int
}

// A Verdict says whether a URL may be fetched, and why.
type Verdict struct {
	Allowed bool
	Rule    string // such as "Disallow: /admin"; printable; empty if no rule matched
	Line    int    // of Rule, from 1
}

func newRules(g group, sitemaps []string) *Rules {
	// The longest pattern wins, and Allow wins a tie.
	rank := func(r *rule) int {
		if r.allow {
			return 2*len(r.pattern) + 1
		}
		return 2 * len(r.pattern)
	}
	slices.SortFunc(g.rules, func(a, b *rule) int { return cmp.Or(rank(b)-rank(a), a.line-b.line) })

	r := &Rules{Delay: g.delay, Sitemaps: sitemaps, rules: g.rules}
	if len(r.rules) > fewRules {
		r.filed = make(map[string][]int32)
	}
	for i, rule := range r.rules {
		if gram := r.rarestGram(rule); gram != "" {
			r.filed[gram] = append(r.filed[gram], int32(i))
		} else {
			r.unfiled = append(r.unfiled, int32(i))
		}
		r.size += rule.size()
	}
	r.size += 70 * len(r.filed)
	for _, s := range sitemaps {
		r.size += 24 + len(s)
	}
	return r
}

// rarestGram returns the gram of the rule's literal text that has the fewest
// rules filed under it, or "" if the rule is not to be filed.
func (r *Rules) rarestGram(rule *rule) string {
	if r.filed == nil {
		return ""
	}
	rarest, fewest := "", len(r.rules)
	for piece := range strings.SplitSeq(strings.TrimSuffix(rule.pattern, "$"), "*") {
		for ; len(piece) >= gramSize; piece = piece[1:] {
			if n := len(r.filed[piece[:gramSize]]); n < fewest {
				rarest, fewest = piece[:gramSize], n
			}
		}
	}
	return rarest
}

// Empty reports whether there is no rule, so that all is allowed.
func (r *Rules) Empty() bool { return len(r.rules) == 0 }

// Test judges target, the path and query of a serialised URL. The file
// /robots.txt itself is always allowed.
func (r *Rules) Test(target string) Verdict {
	if r.Empty() || target == "/robots.txt" {
		return Verdict{Allowed: true}
	}
	target = canonical(target)
	best := r.firstMatch(r.unfiled, target, len(r.rules))
	if r.filed != nil {
		tried := make(map[int32]bool) // a target may hold a gram many times
		for rest := target; len(rest) >= gramSize; rest = rest[1:] {
			if list := r.filed[rest[:gramSize]]; list != nil && !tried[list[0]] {
				tried[list[0]] = true
				best = r.firstMatch(list, target, best)
			}
		}
	}
	if best == len(r.rules) {
		return Verdict{Allowed: true}
	}
	return r.rules[best].verdict()
}

// firstMatch returns the first of positions that is before best and whose rule
// matches target, or else best.
func (r *Rules) firstMatch(positions []int32, target string, best int) int {
	for _, i := range positions {
		if int(i) >= best {
			break
		}
		if r.rules[i].matches(target) {
			return int(i)
		}
	}
	return best
}

// Size estimates the most bytes that r will hold. It never changes.
func (r *Rules) Size() int { return 128 + r.size }
