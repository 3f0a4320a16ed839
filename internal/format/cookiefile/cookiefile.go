// Package cookiefile reads cookies in the Netscape cookies.txt format, which
// curl, wget and browser extensions write.
package cookiefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load returns a jar with the file's unexpired cookies, and warnings for the
// user. Lines that are no cookies are left out, and are an error only if there are
// no others. A message gives the number of a line, and never its text.
func Load(r io.Reader) (jar http.CookieJar, warnings []string, err error) {
	data, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "[") && !strings.HasPrefix(start, "[:") || strings.HasPrefix(start, "{") {
		return nil, nil, errors.New("this is JSON: export the cookies in the Netscape cookies.txt format")
	}
	loaded := &fileJar{httpOnly: map[string]bool{}}
	loaded.Jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	var good, expired, bad int
	var firstBad error
	for i, line := range strings.Split(text, "\n") {
		line, httpOnly := strings.CutPrefix(strings.TrimSpace(line), "#HttpOnly_")
		if line == "" || line[0] == '#' {
			continue
		}
		host, cookie, err := parse(line)
		if err != nil {
			bad, firstBad = bad+1, cmp.Or(firstBad, fmt.Errorf("line %d: %w", i+1, err))
			continue
		}
		if good++; !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now()) {
			expired++
		}
		loaded.httpOnly[cookie.Name] = loaded.httpOnly[cookie.Name] || httpOnly
		loaded.SetCookies(&url.URL{Scheme: "https", Host: host}, []*http.Cookie{cookie})
	}
	switch {
	case good == 0 && bad > 0:
		return nil, nil, firstBad
	case good == 0:
		warnings = append(warnings, "it holds no cookie")
	case good == expired:
		warnings = append(warnings, "every cookie in it has expired; log in again, and export them anew")
	}
	if bad > 0 {
		warnings = append(warnings, fmt.Sprintf("left out %d of %d entries, such as %v", bad, good+bad, firstBad))
	}
	return loaded, warnings, nil
}

// A fileJar also knows which of the file's cookies are HttpOnly.
type fileJar struct {
	*cookiejar.Jar
	httpOnly map[string]bool // by name
}

// ScriptsRead reports whether the file has cookies of this name, and marks none of them HttpOnly.
func (j *fileJar) ScriptsRead(name string) bool {
	httpOnly, known := j.httpOnly[name]
	return known && !httpOnly
}

// spaced matches a line whose fields are set apart by runs of spaces or tabs.
var spaced = regexp.MustCompile(`^(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s*(.*)$`)

func parse(line string) (host string, cookie *http.Cookie, err error) {
	// An empty value's tab was trimmed with the line.
	f := strings.Split(line+"\t", "\t")
	if len(f) != 7 && len(f) != 8 || slices.Contains(f[:4], "") {
		if f = spaced.FindStringSubmatch(line); f == nil {
			return "", nil, errors.New("want 7 fields between tabs: domain, subdomains, path, secure, expiry, name and value")
		}
		f = f[1:]
	}
	for i := range f {
		f[i] = strings.TrimSpace(f[i])
	}
	cookie = &http.Cookie{Path: f[2], Name: f[5], Value: f[6]}
	subdomains, err := strconv.ParseBool(f[1])
	if err != nil {
		return "", nil, errors.New("field 2 (subdomains) must be TRUE or FALSE; start a comment with #")
	}
	if cookie.Secure, err = strconv.ParseBool(f[3]); err != nil {
		return "", nil, errors.New("field 4 (secure) must be TRUE or FALSE")
	}
	if cookie.Expires, err = parseExpiry(f[4]); err != nil {
		return "", nil, errors.New("field 5 (expiry) must be seconds since 1970, or 0")
	}
	if !httpguts.ValidHeaderFieldValue(cookie.Name + cookie.Value) {
		return "", nil, errors.New("the name or the value holds a control character")
	}
	if host, err = parseHost(f[0]); err != nil {
		return "", nil, errors.New("field 1 (domain) must be a host name, such as .example.com")
	}
	if subdomains {
		cookie.Domain = host
	}
	return host, cookie, nil
}

// parseHost drops the leading dot, and the port that wget writes: cookies ignore ports.
func parseHost(domain string) (string, error) {
	if strings.Count(domain, ":") > 1 && domain[0] != '[' {
		domain = "[" + domain + "]" // curl writes IPv6 addresses bare
	}
	u, err := url.Parse("//" + strings.Trim(domain, "."))
	if err != nil || u.Hostname() == "" || u.Path != "" || strings.Contains(domain, `"`) {
		return "", errors.New("not a host")
	}
	return idna.ToASCII(strings.ToLower(u.Hostname()))
}

// parseExpiry returns the zero time for a session cookie, which exporters mark
// with 0, -1 or nothing. Some write a fraction, or milliseconds.
func parseExpiry(field string) (time.Time, error) {
	if field == "" {
		return time.Time{}, nil
	}
	seconds, err := strconv.ParseFloat(field, 64)
	if err != nil || !(seconds > 0) {
		return time.Time{}, err
	}
	return time.Unix(int64(min(seconds, 1<<37)), 0), nil
}
