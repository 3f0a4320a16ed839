package robots

import (
	"regexp"
	"strings"
)

// directiveWord finds a word and, if one follows, its colon.
var directiveWord = regexp.MustCompile(`([^\s;:"']+)\s*(:?)`)

// Directives reads the content of one robots meta tag, or one X-Robots-Tag
// value. What follows an agent's name and a colon counts only if that name is
// token, up to the next name.
func Directives(value, token string) (noindex, nofollow bool) {
	applies := true
	for part := range strings.SplitSeq(strings.ToLower(value), ",") {
		isArgument := false
		for _, m := range directiveWord.FindAllStringSubmatch(part, -1) {
			word, labelled := m[1], m[2] != ""
			switch {
			case isArgument: // the "none" of "max-image-preview: none"
				isArgument = false
			case labelled && (strings.HasPrefix(word, "max-") || word == "unavailable_after" || word == "unavailable-after"):
				isArgument = true
			case word == "noindex", word == "nofollow", word == "none":
				noindex = noindex || applies && word != "nofollow"
				nofollow = nofollow || applies && word != "noindex"
			case labelled && !isClock(word):
				applies = word == "*" || word == "robots" || strings.EqualFold(leadingToken(word), token)
			}
		}
	}
	return noindex, nofollow
}

// isClock reports whether a word before a colon is part of a time of day or of
// a zone, as in "15:00" and "gmt+01:00".
func isClock(word string) bool {
	return strings.Trim(strings.TrimPrefix(strings.TrimPrefix(word, "gmt"), "utc"), "0123456789+-.tz") == ""
}
