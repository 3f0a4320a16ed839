package htmlscan

import "strings"

// Refresh returns the URL in the value of a meta refresh or a Refresh header,
// such as "0; url=/new". It reports false for a value that browsers ignore or
// that only reloads the page.
func Refresh(value string) (url string, ok bool) {
	trim := func(s string) string { return strings.TrimLeft(s, whitespace) }
	value = trim(value)
	rest := strings.TrimLeft(value, "0123456789.")
	if rest == value || strings.IndexAny(rest, ";,"+whitespace) != 0 {
		return "", false
	}
	if rest = trim(rest); strings.IndexAny(rest, ";,") == 0 {
		rest = trim(rest[1:])
	}
	if len(rest) > len("url") && strings.EqualFold(rest[:len("url")], "url") {
		if after, found := strings.CutPrefix(trim(rest[len("url"):]), "="); found {
			rest = trim(after)
		}
	}
	if strings.IndexAny(rest, `"'`) == 0 {
		rest, _, _ = strings.Cut(rest[1:], rest[:1])
	}
	return rest, rest != ""
}
