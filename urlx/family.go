package urlx

import (
	"iter"
	"strings"
)

// Family returns what u shares with the URLs that differ from it only in their
// query, or in a date in their path: u up to its ?, with [AnyDate] for each date.
// It returns "" if u has neither.
//
// A number that stands alone may be a year or an id. For a URL that has nothing
// else to vary, sure is false.
func Family(u string) (family string, sure bool) {
	page := before(u, '?')
	hasQuery := len(page) < len(u)
	if strings.ContainsAny(Path(page), "12") {
		if masked, sure := maskDates(Path(page)); sure || !hasQuery && strings.Contains(masked, AnyDate) {
			return Origin(u) + masked + u[len(page):min(len(page)+1, len(u))], sure
		}
	}
	if !hasQuery {
		return "", false
	}
	return u[:len(page)+1], true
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
