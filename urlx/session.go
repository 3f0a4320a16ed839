package urlx

import (
	"regexp"
	"slices"
	"strings"
)

// isSessionName reports whether a parameter of this name is a session id whatever its value.
func isSessionName(name string) bool {
	if len(name) < len("cfid") || len(name) > len("aspsessionid12345678") {
		return false
	}
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "aspsessionid") ||
		slices.Contains([]string{"jsessionid", "phpsessid", "cfid", "cftoken", "oscsid", "zenid", "moodlesession", "fe_typo_user"}, name)
}

var (
	// pathSession is ASP.NET's way to keep a session without cookies.
	pathSession = regexp.MustCompile(`/\((?:[A-Z]\([0-9A-Za-z_-]+\))+\)`)
	// A name like these is a session's on some sites, and a story's or a talk's on others.
	sessionLike = regexp.MustCompile(`(?i)^(s|.{0,12}sid|.{0,12}sess(ion)?[_-]?(id|key|token)?)$`)
)

// withoutParams returns u without the parameters of its path and query whose
// names match. The ? goes with the last parameter, and no other byte changes.
func withoutParams(u string, match func(name string) bool) string {
	page, query, _ := strings.Cut(u, "?")
	rest := u[len(page):]
	if query != "" {
		var buf [16]string
		kept := buf[:0]
		for param := range strings.SplitSeq(query, "&") {
			if !match(Unescape(strings.ReplaceAll(before(param, '='), "+", " "))) {
				kept = append(kept, param)
			}
		}
		if len(kept) <= strings.Count(query, "&") {
			if rest = "?" + strings.Join(kept, "&"); rest == "?" {
				rest = ""
			}
		}
	}
	for at := len(Origin(page)); IsHTTP(page); {
		i := strings.IndexByte(page[at:], ';')
		if i < 0 {
			break
		}
		start := at + i
		at = start + 1 + strings.IndexAny(page[start+1:]+"/", ";/")
		if name, _, valued := strings.Cut(page[start+1:at], "="); valued && match(Unescape(name)) {
			page, at = page[:start]+page[at:], start
		}
	}
	if len(page)+len(rest) == len(u) {
		return u
	}
	return page + rest
}

// withoutSession returns u without the session ids that are known by their names.
func withoutSession(u string) string {
	if strings.Contains(u, "/(") {
		u = pathSession.ReplaceAllLiteralString(u, "")
	}
	return withoutParams(u, isSessionName)
}

// SessionParam returns the name of the parameter by which a page hands a new
// session to its links, or "". It has a name such as sid, and a long random value
// that most links into the page's site carry, and that the page was not asked with.
func SessionParam(page string, links []string) string {
	const fewest, shortest = 3, 16
	site, inside, carriers := Site(page), 0, map[string]int{}
	for _, link := range links {
		if Site(link) != site {
			continue
		}
		inside++
		for param := range strings.FieldsFuncSeq(Target(link), func(r rune) bool { return strings.ContainsRune("?&;", r) }) {
			if name, value, _ := strings.Cut(param, "="); len(value) >= shortest && strings.ContainsAny(value, "0123456789") && sessionLike.MatchString(name) {
				carriers[param]++
			}
		}
	}
	for param, n := range carriers {
		if name, value, _ := strings.Cut(param, "="); n >= fewest && 2*n > inside && !strings.Contains(page, value) && !isSessionName(name) {
			return name
		}
	}
	return ""
}
