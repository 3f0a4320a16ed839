// Package redirects reads the _redirects file of static hosts such as Netlify,
// Cloudflare Pages and GitLab Pages.
package redirects

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Rules are the lines of a file, in order.
type Rules []rule

type rule struct {
	origin string            // "" for any
	path   *regexp.Regexp    // nil if prefix is all of it
	prefix string            // of the paths that match
	query  map[string]string // the value, or placeholder, of each parameter that must be there
	to     string
	status int
	force  bool
}

var (
	placeholder = regexp.MustCompile(`:[A-Za-z]\w*`)
	wildcard    = regexp.MustCompile(`/\*$|\*|/` + placeholder.String())
)

// Parse reads lines of the form "from [name=value...] to [status[!]]". As hosts
// do, it passes over a line that is no rule. So it does a rule that holds only
// for some visitors, by their country, language, role or cookie.
func Parse(file []byte) (rules Rules) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // it replaces what it cannot decode
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		words := strings.Fields(line)
		if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
			words = words[:comment]
		}
		if r, ok := parseRule(words); ok {
			rules = append(rules, r)
		}
	}
	return rules
}

func isAddress(word string) bool { return word[0] == '/' || urlx.IsHTTP(word) }

func parseRule(words []string) (r rule, ok bool) {
	if len(words) < 2 || !isAddress(words[0]) {
		return r, false
	}
	from := words[0]
	if urlx.IsHTTP(from) {
		r.origin = urlx.Origin(from)
		from = from[len(r.origin):]
	}
	r.query, r.status = map[string]string{}, http.StatusMovedPermanently
	for words = words[1:]; len(words) > 1 && !isAddress(words[0]) && strings.Contains(words[0], "="); words = words[1:] {
		name, value, _ := strings.Cut(words[0], "=")
		r.query[name] = value
	}
	if r.to = words[0]; len(words) > 1 {
		var status string
		status, r.force = strings.CutSuffix(words[1], "!")
		r.status, _ = strconv.Atoi(status) // 0 is refused below
	}
	return r, len(words) <= 2 && r.status >= 200 && r.status < 600 && r.setPath(canonical(from))
}

// canonical makes paths alike that hosts do not tell apart.
func canonical(path string) string { return strings.TrimSuffix(urlx.Unescape(path), "/") }

func (r *rule) setPath(path string) bool {
	wildcards := wildcard.FindAllStringIndex(path, -1)
	if r.prefix = path; wildcards == nil {
		return true
	}
	r.prefix = path[:wildcards[0][0]]
	pattern, end := "^", 0
	for _, at := range wildcards {
		pattern, end = pattern+regexp.QuoteMeta(path[end:at[0]]), at[1]
		switch word := path[at[0]:at[1]]; word {
		case "/*":
			pattern += `(?:/(?P<splat>.*))?`
		case "*":
			pattern += `(?P<splat>.*)`
		default:
			pattern += `/(?P<` + word[len("/:"):] + `>[^/]+)`
		}
	}
	var err error
	r.path, err = regexp.Compile(pattern + regexp.QuoteMeta(path[end:]) + "/?$")
	return err == nil
}

// Match returns the target and status of the first rule for a request, or the
// status 0. If a file answers the request, only a rule with a "!" counts.
func (rules Rules) Match(origin, path, query string, hasFile bool) (to string, status int) {
	path = urlx.Unescape(path)
	for i := range rules {
		r := &rules[i]
		if hasFile && !r.force || r.origin != "" && r.origin != origin || !strings.HasPrefix(path, r.prefix) {
			continue
		}
		if values, ok := r.match(path, query); ok {
			return placeholder.ReplaceAllStringFunc(r.to, func(name string) string {
				if value, ok := values[name]; ok {
					return value
				}
				return name
			}), r.status
		}
	}
	return "", 0
}

// match returns the escaped values of the rule's placeholders.
func (r *rule) match(path, query string) (values map[string]string, ok bool) {
	values = map[string]string{}
	if r.path == nil && strings.TrimSuffix(path, "/") != r.prefix {
		return nil, false
	} else if r.path != nil {
		found := r.path.FindStringSubmatch(path)
		if found == nil {
			return nil, false
		}
		for i, name := range r.path.SubexpNames() {
			values[":"+name] = (&url.URL{Path: found[i]}).EscapedPath()
		}
	}
	given, _ := url.ParseQuery(query) // it keeps the parameters that it can read
	for name, want := range r.query {
		if !given.Has(name) || !strings.HasPrefix(want, ":") && given.Get(name) != want {
			return nil, false
		}
		values[want] = url.PathEscape(given.Get(name))
	}
	return values, true
}
