package urlx

import (
	"regexp"
	"strings"
)

// The parts of a URL are its directories or its parameters. A run of parts is
// repetitive when at most half of them are distinct.
const (
	trapRun    = 8  // the repetitive run that ends a growing URL; three links that extend every page then give under 3,700 pages
	warningRun = 4  // the repetitive run that shows the linking page to be on the way there
	certainRun = 16 // the run that is a trap from any page, when at most a quarter is distinct
	maxParts   = 64 // only so many of the last parts are compared

	trapCopies = 8  // the copies of an inserted text that end a growing URL,
	trapBytes  = 24 // once they are also longer than any real number or word

	overEscaped = "%252525252525" // a % that has been escaped six times
)

// IsTrap reports whether u, a link on the page from, looks like a path or query
// that keeps extending itself. That is so when:
//
//   - u has 8 or more directories or parameters in a row, at most half of them
//     distinct, and is deeper and more repetitive than from, which repeats itself too;
//   - u has 16 or more of them in a row, at most a quarter distinct;
//   - u is from with one more copy of some text, which makes 8 copies and 24 bytes in a row; or
//   - u has a % that was escaped six times over.
//
// Depth or length alone is never a trap, nor is a value that counts up, as in a calendar.
func IsTrap(u, from string) bool {
	u, from = before(u, '#'), before(from, '#')
	if addsCopy(u, from) || strings.Contains(u, overEscaped) {
		return true
	}
	page := before(u, '?')
	if strings.Count(page, "/") >= len("///")+trapRun && extends(directory(Path(u)), directory(Path(from)), '/') {
		return true
	}
	return len(page) < len(u) && queryExtends(u[len(page):], from[len(before(from, '?')):])
}

// addsCopy reports whether u is from with a text inserted after many copies of itself.
func addsCopy(u, from string) bool {
	n := len(u) - len(from)
	if n <= 0 {
		return false
	}
	run := max(n*trapCopies, trapBytes)
	if run > len(u) || u[:run-n] != from[:run-n] {
		return false
	}
	at := run - n // where the two part
	for at < len(from) && u[at] == from[at] {
		at++
	}
	end := at + n
	return u[end:] == from[at:] && u[end-run:at] == u[end-run+n:end]
}

// queryExtends looks at the parameters of a query, with those of URLs nested in
// it, and at its last value as a path.
func queryExtends(query, from string) bool {
	separators := 0
	for i := range len(query) {
		switch query[i] {
		case '?', '&', ';', '/':
			separators++
		case '%':
			if c, _ := escapeAt(query, i); strings.IndexByte("?&;/%", c) >= 0 {
				separators++
			}
		}
	}
	if separators < trapRun {
		return false
	}
	query, from = flatten(query), flatten(from)
	return extends(query, from, '&') || extends(lastValue(query), lastValue(from), '/')
}

var reEscaped = regexp.MustCompile(`%(25)+`)

// flatten undoes every level of escaping in a query, and separates all parameters by &.
func flatten(query string) string {
	if strings.Contains(query, "%25") {
		query = reEscaped.ReplaceAllLiteralString(query, "%")
	}
	return strings.Map(func(r rune) rune {
		if r == '?' || r == ';' {
			return '&'
		}
		return r
	}, Unescape(query))
}

func lastValue(query string) string { return query[strings.LastIndexByte(query, '=')+1:] }

// extends applies the rules for runs to the parts of s and from that sep separates.
func extends(s, from string, sep byte) bool {
	next := measure(s, sep)
	if next.certain || next.longest < trapRun {
		return next.certain
	}
	last := measure(from, sep)
	return last.longest >= warningRun && next.parts > last.parts && next.repeats > last.repeats
}

// A repetition describes a list of parts.
type repetition struct {
	parts   int  // the length of the list
	longest int  // the length of the longest repetitive run
	repeats int  // how many parts repeat another
	certain bool // see certainRun
}

func measure(s string, sep byte) repetition {
	s = strings.TrimSuffix(strings.TrimPrefix(s, string(sep)), string(sep))
	r := repetition{parts: strings.Count(s, string(sep)) + 1}
	n := min(r.parts, maxParts)
	var parts [maxParts]string // last first
	var twin [maxParts]int     // the nearest lower index with the same part, or -1
	for i := range n {
		cut := strings.LastIndexByte(s, sep)
		parts[i], s = s[cut+1:], s[:max(cut, 0)]
		for twin[i] = i - 1; twin[i] >= 0 && parts[twin[i]] != parts[i]; {
			twin[i]--
		}
		if twin[i] >= 0 {
			r.repeats++
		}
	}
	for start := range n {
		distinct := 0
		for i := start; i < n; i++ {
			if twin[i] < start {
				distinct++
			}
			if run := i - start + 1; run >= 2*distinct {
				r.longest = max(r.longest, run)
				r.certain = r.certain || run >= max(certainRun, 4*distinct)
			}
		}
	}
	return r
}
