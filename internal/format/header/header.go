// Package header reads the values of Content-Type and Link as browsers do.
// Package mime refuses a whole value for one bad or repeated parameter.
package header

import (
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// ContentType returns the media type, in lower case, and the charset that the
// Content-Type headers of a response give, by the Fetch standard's "extract a
// MIME type". The type is "" where MIME Sniffing leaves it to the body.
func ContentType(values []string) (mediaType, charset string) {
	var first string // the charset that came with the type's first mention
	for rest := strings.Join(values, ","); rest != ""; {
		var value string
		value, rest = cutUnquoted(rest, ',')
		essence, params, _ := strings.Cut(value, ";")
		essence = strings.ToLower(trim(essence))
		kind, subtype, _ := strings.Cut(essence, "/")
		if !httpguts.ValidHeaderFieldName(kind) || !httpguts.ValidHeaderFieldName(subtype) || essence == "*/*" {
			continue
		}
		if charset = parameter(params, "charset"); essence != mediaType {
			mediaType, first = essence, charset
		} else if charset == "" {
			charset = first
		}
	}
	if mediaType == "unknown/unknown" || mediaType == "application/unknown" {
		return "", ""
	}
	return mediaType, charset
}

// A Link is one entry of a Link header (RFC 8288).
type Link struct {
	Ref string // as written
	Rel string // in lower case, with single spaces
}

// Links returns the entries that lead to other pages: those whose rel is next,
// prev, canonical or alternate, and not that of an alternate style sheet.
func Links(values []string) (links []Link) {
	for _, rest := range values {
		for rest != "" {
			rest = trim(rest)
			if !strings.HasPrefix(rest, "<") {
				_, rest = cutUnquoted(rest, ',')
				continue
			}
			ref, after, _ := strings.Cut(rest[1:], ">") // first, as it may hold commas and quotes
			var params string
			params, rest = cutUnquoted(after, ',')
			rels := strings.Fields(strings.ToLower(parameter(params, "rel")))
			if slices.ContainsFunc(rels, leadsToPage) && !slices.Contains(rels, "stylesheet") {
				links = append(links, Link{ref, strings.Join(rels, " ")})
			}
		}
	}
	return links
}

func leadsToPage(rel string) bool {
	return slices.Contains([]string{"alternate", "canonical", "next", "prev", "previous"}, rel)
}

// parameter returns the first value that a list such as `a=1; b="2"` has for a name.
func parameter(list, name string) string {
	for list != "" {
		var pair string
		pair, list = cutUnquoted(list, ';')
		key, value, _ := strings.Cut(pair, "=")
		if value = trim(value); value == "" || !strings.EqualFold(trim(key), name) {
			continue
		}
		if quoted, ok := strings.CutPrefix(value, `"`); ok {
			value, _, _ = strings.Cut(strings.ReplaceAll(quoted, `\`, ""), `"`) // no charset or rel holds either
		}
		return value
	}
	return ""
}

// cutUnquoted cuts s at the first separator that is not in a quoted string.
func cutUnquoted(s string, separator byte) (before, after string) {
	quoted := false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted:
			i++
		case c == separator && !quoted:
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}

func trim(s string) string { return strings.Trim(s, " \t") }
