// Package robots reads robots.txt files as RFC 9309 has them, and the robots
// directives of pages. It does no I/O.
//
// It is the adapter around github.com/temoto/robotstxt. That library rejects a
// file for one bad line, matches agents by prefix and ranks rules in its own
// way, so this package tidies the lines, picks the group and orders the rules,
// and asks the library about one rule at a time.
package robots

import (
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is how many bytes of a robots.txt are read.
const MaxSize = 500 << 10

// maxDelay keeps sums of a Crawl-delay and a time from overflowing.
const maxDelay = 24 * time.Hour

// Token returns the lower-case product token by which robots.txt addresses a
// user agent: the name after "compatible;" if there is one, else the first.
func Token(userAgent string) string {
	userAgent = strings.ToLower(userAgent)
	if _, after, ok := strings.Cut(userAgent, "compatible;"); ok && leadingToken(after) != "" {
		return leadingToken(after)
	}
	return leadingToken(userAgent)
}

// leadingToken returns the product token that the lower-case s starts with.
func leadingToken(s string) string {
	s = strings.TrimSpace(s)
	rest := strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyz0123456789_-")
	return s[:len(s)-len(rest)]
}

// Parse returns the rules that body has for token: those of all groups that
// name it or, if none does, of the "*" groups. It ignores lines that it does
// not understand, all beyond MaxSize, and a line still open at that limit.
func Parse(body []byte, token string) *Rules {
	token = strings.ToLower(token)
	var (
		own, general group
		sitemaps     []string
		// A Crawl-delay must not end the list of agents that the next rules
		// are for (RFC 9309, 2.2.4), yet it is only for the agents just above.
		ruled, delayed audience
	)
	for rec := range records(decode(body)) {
		switch rec.key {
		case "user-agent", "useragent", "user agent":
			g := groupFor(rec.value, token, &own, &general)
			ruled.add(g)
			delayed.add(g)
		case "allow", "disallow", "dissallow", "disalow", "dissalow":
			delayed.close()
			for _, g := range ruled.close() {
				g.addRule(rec)
			}
		case "crawl-delay", "crawldelay", "crawl delay":
			for _, g := range delayed.close() {
				g.delay = max(g.delay, parseDelay(rec.value))
			}
		case "sitemap", "site-map":
			if rec.value != "" {
				sitemaps = append(sitemaps, strings.Clone(rec.value))
			}
		}
	}
	if own.named {
		return newRules(own, sitemaps)
	}
	return newRules(general, sitemaps)
}

// decode returns the part of body that counts, as text.
func decode(body []byte) string {
	// The decoders replace what they cannot read, so there is no error.
	b, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), body[:min(len(body), MaxSize)])
	text := string(b)
	if len(body) >= MaxSize {
		text = text[:strings.LastIndexAny(text, "\r\n")+1]
	}
	// Search engines also pass over the first bytes of a broken mark.
	return strings.TrimPrefix(strings.TrimPrefix(text, "\xef\xbb"), "\xef")
}

// A record is one "key: value" line, with the key in lower case.
type record struct {
	key, value string
	line       int
}

func records(text string) iter.Seq[record] {
	return func(yield func(record) bool) {
		n := 0
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
			n++
			line, _, _ = strings.Cut(line, "#")
			key, value, ok := strings.Cut(line, ":")
			if !ok {
				words := strings.Fields(line)
				if len(words) != 2 {
					continue
				}
				key, value = words[0], words[1] // a forgotten colon
			}
			if !yield(record{strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value), n}) {
				return
			}
		}
	}
}

// A group gathers all that a file says to one agent.
type group struct {
	named bool
	rules []*rule
	delay time.Duration
}

// groupFor returns the group that a User-agent value names, or nil.
func groupFor(value, token string, own, general *group) *group {
	switch {
	case token != "" && leadingToken(strings.ToLower(value)) == token:
		return own
	case value == "*" || strings.HasPrefix(value, "* ") || strings.HasPrefix(value, "*\t"):
		return general
	}
	return nil
}

// addRule adds an Allow or Disallow line, unless no path can match it.
func (g *group) addRule(rec record) {
	if strings.HasPrefix(rec.value, "/") || strings.HasPrefix(rec.value, "*") {
		g.rules = append(g.rules, newRule(rec))
	}
}

// An audience is the groups that a run of User-agent lines names.
type audience struct {
	groups []*group
	closed bool
}

// add notes a User-agent line; g is nil when it names someone else.
func (a *audience) add(g *group) {
	if a.closed {
		*a = audience{}
	}
	if g != nil && !slices.Contains(a.groups, g) {
		g.named = true
		a.groups = append(a.groups, g)
	}
}

// close ends the run and returns its groups.
func (a *audience) close() []*group {
	a.closed = true
	return a.groups
}

// parseDelay reads a number of seconds. Anything else is no delay.
func parseDelay(value string) time.Duration {
	number, _, _ := strings.Cut(value, "s") // "10s", "10 seconds"
	seconds, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(number), ",", ".", 1), 64)
	if errors.Is(err, strconv.ErrSyntax) || math.IsNaN(seconds) || seconds <= 0 {
		return 0
	}
	return time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second))
}
