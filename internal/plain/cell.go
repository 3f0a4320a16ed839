package plain

import (
	"regexp"
	"strings"
)

var (
	formula = regexp.MustCompile(`^[\s\pZ]*[-=+@]`)
	number  = regexp.MustCompile(`^-\d+([.,]\d+)*$`)
)

// Cell returns s as a cell of CSV that a spreadsheet does not take for a formula. It
// keeps tabs and line breaks, and writes out the rest of what [Line] does.
func Cell(s string) string {
	var b strings.Builder
	if formula.MatchString(s) && !number.MatchString(s) {
		b.WriteByte('\'')
	}
	for {
		end := strings.IndexAny(s, "\t\n")
		if end < 0 {
			return b.String() + Line(s)
		}
		b.WriteString(Line(s[:end]) + s[end:end+1])
		s = s[end+1:]
	}
}
