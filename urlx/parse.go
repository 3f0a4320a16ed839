package urlx

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Parse returns the serialised form of an absolute URL of any scheme, with its
// fragment. An error names s, without its password.
func Parse(s string) (string, error) {
	u, err := new(Base).Resolve(s)
	if err != nil {
		return "", invalid(s, err)
	}
	return u, nil
}

// Seed returns the serialised http(s) URL that a user means by s, with its
// userinfo and fragment. Space around s is ignored, and with no scheme it gets
// http://. An error names s, without its password.
func Seed(s string) (string, error) {
	s = strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	u, err := withScheme(s)
	if err == nil {
		u, err = new(Base).Resolve(u)
	}
	if err != nil {
		return "", invalid(s, err)
	}
	return u, nil
}

// withScheme returns what a user typed as an absolute http(s) URL.
func withScheme(s string) (string, error) {
	switch scheme := typedScheme(s); {
	case s == "":
		return "", errors.New("it is empty; give a URL such as https://example.com/")
	case span(s, ignored) < len(s): // dropping it would join two columns or lines into one URL
		return "", errors.New("it has a tab or a line break inside; give the URL alone")
	case scheme == "http" || scheme == "https":
		return s, nil
	case scheme != "":
		return "", fmt.Errorf("the scheme is %s; only http and https can be crawled", scheme)
	case strings.HasPrefix(s, "//") && !strings.HasPrefix(s, "///"):
		return "http:" + s, nil
	case strings.IndexByte(`/\.~?#`, s[0]) >= 0:
		return "", errors.New("it has no host; give a URL such as https://example.com/")
	}
	return "http://" + s, nil
}

// typedScheme returns the scheme of s in lower case, or "" if what comes before
// the colon is more likely a host or a user.
func typedScheme(s string) string {
	n := schemeLen(s)
	if n == 0 {
		return ""
	}
	scheme := strings.ToLower(s[:n])
	switch scheme {
	case "http", "https", "about", "blob", "data", "file", "javascript", "mailto", "sms", "tel", "urn", "view-source":
		return scheme
	}
	if n+1 < len(s) && isSlash(s[n+1]) {
		return scheme
	}
	return ""
}

func invalid(s string, err error) error {
	return fmt.Errorf("invalid URL %.200q: %w", redact(s), err)
}

// redact hides all that may be a password. s did not parse, perhaps because its
// password has a / or a #, so that is everything from a colon to the last @.
func redact(s string) string {
	start := 0
	if n := schemeLen(s); n > 0 && strings.HasPrefix(s[n:], "://") {
		start = n + len("://")
	}
	colon, at := strings.IndexByte(s[start:], ':'), strings.LastIndexByte(s, '@')
	if colon < 0 || at < start+colon || typedScheme(s) == "mailto" {
		return s
	}
	return s[:start+colon] + ":xxxxx" + s[at:]
}
