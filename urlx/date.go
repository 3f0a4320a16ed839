package urlx

import (
	"slices"
	"strings"
)

// AnyDate stands for a date in a [Family].
const AnyDate = "{date}"

var months = []string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}

// A word is a run of ASCII letters and digits, from start to end.
type word struct {
	start, end int
	kind       wordKind
}

type wordKind uint8

const (
	otherWord  wordKind = iota
	dayOrMonth          // or a week, such as W05
	year
	wholeDate // such as 20271231
)

// dateWords appends the words of s to dst. It returns nil if none has a year.
func dateWords(dst []word, s string) []word {
	hasYear := false
	for start, end := 0, 0; start < len(s); start = end + 1 {
		for end = start; end < len(s) && (s[end]|0x20-'a' < 26 || s[end]-'0' < 10); {
			end++
		}
		if end > start {
			kind := kindOf(s[start:end])
			dst, hasYear = append(dst, word{start, end, kind}), hasYear || kind >= year
		}
	}
	if !hasYear {
		return nil
	}
	return dst
}

func kindOf(w string) wordKind {
	digits := strings.TrimPrefix(w, "W")
	switch numeric := digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return r > '9' }); {
	case numeric && len(digits) <= 2:
		return dayOrMonth
	case numeric && len(w) == 4 && (w[0] == '1' || w[0] == '2'):
		return year
	case numeric && len(w) == 8 && (w[:2] == "19" || w[:2] == "20") && w[4] <= '1' && w[6] <= '3':
		return wholeDate
	case len(w) >= 3 && len(w) <= len("september") && slices.ContainsFunc(months, func(m string) bool { return w[0]|0x20 == m[0] && w[1:3] == m[1:] }):
		return dayOrMonth
	}
	return otherWord
}

// maskDates returns path with [AnyDate] for each year and the day and month beside it.
// It reports whether one of them is more than a year.
func maskDates(path string) (masked string, sure bool) {
	words, done := dateWords(make([]word, 0, 16), path), 0
	joins := func(i int, separators string) bool { // to the word before
		return words[i].start == words[i-1].end+1 && strings.IndexByte(separators, path[words[i-1].end]) >= 0
	}
	for i, w := range words {
		if w.kind < year {
			continue
		}
		first, last := i, i
		for w.kind == year && last < min(i+2, len(words)-1) && words[last+1].kind == dayOrMonth && joins(last+1, "-/.") {
			last++
		}
		for w.kind == year && last == i && first > max(i-2, 0) && words[first-1].kind == dayOrMonth && words[first-1].start >= done && joins(first, "-.") {
			first--
		}
		masked, done = masked+path[done:words[first].start]+AnyDate, words[last].end
		sure = sure || last > first || w.kind == wholeDate
	}
	return masked + path[done:], sure
}

// Date returns the years, months and days in the path and query of u, or "" if it
// has no more than a year.
func Date(u string) (date string) {
	target, parts := Target(u), 0
	for _, w := range dateWords(make([]word, 0, 32), target) {
		if w.kind != otherWord {
			date, parts = date+target[w.start:w.end]+" ", parts+1
		}
		if w.kind == wholeDate {
			parts++
		}
	}
	if parts < 2 {
		return ""
	}
	return date
}
