package robots

import (
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/temoto/robotstxt"
)

// sentinel goes before both pattern and target, to anchor the library's
// wildcard patterns. It occurs nowhere else, as canonical escapes "^".
const sentinel = "/^"

// A rule is one Allow or Disallow line.
type rule struct {
	allow    bool
	line     int
	written  string
	pattern  string // canonical, but for its wildcards and a final "$"
	compiled atomic.Pointer[robotstxt.Group]
}

func newRule(rec record) *rule {
	written := strings.Clone(rec.value) // so that the file is not kept alive
	body, anchored := strings.CutSuffix(written, "$")
	pieces := strings.Split(body, "*")
	for i, piece := range pieces {
		pieces[i] = canonical(piece)
	}
	pattern := strings.Join(pieces, "*")
	if anchored {
		pattern += "$"
	}
	return &rule{allow: rec.key == "allow", line: rec.line, written: written, pattern: pattern}
}

// matches asks the library, unless target lacks the text before the first wildcard.
func (r *rule) matches(target string) bool {
	if prefix, _, _ := strings.Cut(strings.TrimSuffix(r.pattern, "$"), "*"); !strings.HasPrefix(target, prefix) {
		return false
	}
	g := r.compiled.Load()
	if g == nil {
		g = r.compile()
		r.compiled.Store(g)
	}
	return !g.Test(sentinel + target)
}

// compile returns a group that refuses just the targets that the rule matches.
func (r *rule) compile() *robotstxt.Group {
	pattern := r.pattern
	for strings.Contains(pattern, "**") {
		pattern = strings.ReplaceAll(pattern, "**", "*")
	}
	data, err := robotstxt.FromString("User-agent: *\nDisallow: " + sentinel + pattern + "\n")
	if err != nil { // too large for package regexp
		return &robotstxt.Group{}
	}
	return data.FindGroup("*")
}

// size estimates the bytes that the rule holds once it is compiled.
func (r *rule) size() int {
	if strings.ContainsAny(r.pattern, "*$") {
		return 1700 + 100*len(r.pattern)
	}
	return 300 + len(r.written) + 2*len(r.pattern)
}

// verdict returns the answer for a target that the rule decides.
func (r *rule) verdict() Verdict {
	name := "Disallow: "
	if r.allow {
		name = "Allow: "
	}
	return Verdict{Allowed: r.allow, Rule: name + printable(r.written), Line: r.line}
}

// printable percent-encodes what a terminal would not show as text.
func printable(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for s != "" {
		c, size := utf8.DecodeRuneInString(s)
		if c != utf8.RuneError && unicode.IsPrint(c) {
			b.WriteString(s[:size])
		} else {
			b.WriteString(url.PathEscape(s[:size]))
		}
		s = s[size:]
	}
	return b.String()
}

// canonical gives all spellings of a path and query one form, in which
// unreserved characters are bare, delimiters are as they were, and all else,
// "*" and "$" included, is escaped in upper case (RFC 9309, 2.2.2 and 2.2.3).
func canonical(s string) string {
	i := 0
	for i < len(s) && (unreserved(s[i]) || delimiter(s[i])) {
		i++
	}
	if i == len(s) {
		return s
	}
	const hex = "0123456789ABCDEF"
	b := append(make([]byte, 0, len(s)+16), s[:i]...)
	for ; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if v, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(v), true, i+2
			}
		}
		if unreserved(c) || !escaped && delimiter(c) {
			b = append(b, c)
		} else {
			b = append(b, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(b)
}

func unreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		c == '-' || c == '.' || c == '_' || c == '~'
}

// delimiter reports whether c may mean something other than its escape does.
func delimiter(c byte) bool { return strings.IndexByte("/?=&:@+,;!()", c) >= 0 }
