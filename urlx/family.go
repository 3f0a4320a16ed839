package urlx

import (
	"iter"
	"regexp"
	"strings"
)

// AnyDate stands for a date in a [Family].
const AnyDate = "{date}"

const (
	month = `(?:0?[1-9]|1[0-2]|W\d\d|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)`
	day   = `[0-3]?\d`
	year  = `[12]\d{3}`
)

var (
	date     = regexp.MustCompile(`\b(?:` + year + `[-/.]` + month + `(?:[-/.]` + day + `)?|(?:` + day + `[-.])?(?:` + day + `|` + month + `)[-.]` + year + `|` + year + `[01]\d[0-3]\d)\b`)
	datePart = regexp.MustCompile(`\d+|\b` + month + `\b`)
	loneYear = regexp.MustCompile(`\b` + year + `\b`)
)

// Family returns what u shares with the URLs that differ from it only in their
// query, or in a date in their path: u up to its ?, with [AnyDate] for each date.
// It returns "" if u has neither.
//
// A number that stands alone may be a year or an id. For a URL that has nothing
// else to vary, sure is false.
func Family(u string) (family string, sure bool) {
	page := before(u, '?')
	sure = len(page) < len(u)
	if path := Path(page); hasFourDigits(path) {
		masked := date.ReplaceAllLiteralString(path, AnyDate)
		if masked != path || sure {
			return Origin(u) + masked + u[len(page):min(len(page)+1, len(u))], true
		}
		if masked = loneYear.ReplaceAllLiteralString(path, AnyDate); masked != path {
			return Origin(u) + masked, false
		}
	}
	if !sure {
		return "", false
	}
	return u[:len(page)+1], true
}

// Date returns the numbers and month names in the path and query of u, if those
// may be a date, or else "".
func Date(u string) string {
	target := Target(u)
	if !hasFourDigits(target) {
		return ""
	}
	if parts := datePart.FindAllString(target, -1); len(parts) > 1 && loneYear.MatchString(target) || date.MatchString(target) {
		return strings.Join(parts, " ")
	}
	return ""
}

func hasFourDigits(s string) bool {
	run := 0
	for i := 0; i < len(s) && run < 4; i++ {
		if run++; s[i] < '0' || s[i] > '9' {
			run = 0
		}
	}
	return run == 4
}

// Params yields the name and the value of each parameter in the query of u, as written.
func Params(u string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		_, query, _ := strings.Cut(before(u, '#'), "?")
		for param := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
			if name, value, _ := strings.Cut(param, "="); !yield(name, value) {
				return
			}
		}
	}
}

// Echoes reports whether a parameter of u holds one of the page from, name and all,
// as the return address in a link to a login does.
func Echoes(u, from string) bool {
	for _, value := range Params(u) {
		if !strings.Contains(value, "=") && !strings.Contains(value, "%3D") && !strings.Contains(value, "%3d") {
			continue
		}
		value = Unescape(value)
		for name, own := range Params(from) {
			if strings.Contains(value, name+"="+own) {
				return true
			}
		}
	}
	return false
}
