package transport

import (
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// setCookies returns the cookies of a response as RFC 6265, section 5.2, reads
// them. Response.Cookies drops those with quotes, brackets or UTF-8 in them, so
// net/http is left only the attributes.
func setCookies(header http.Header) (cookies []*http.Cookie) {
	for _, line := range header["Set-Cookie"] {
		pair, attributes, _ := strings.Cut(line, ";")
		name, value, found := strings.Cut(pair, "=")
		name, value = strings.Trim(name, " \t"), strings.Trim(value, " \t")
		c, err := http.ParseSetCookie("n=v;" + attributes)
		if err != nil || !found || name == "" || !httpguts.ValidHeaderFieldValue(pair) {
			continue
		}
		if c.Name, c.Value = name, value; c.Expires.IsZero() {
			c.Expires = oldExpiry(c.RawExpires)
		}
		cookies = append(cookies, c)
	}
	return cookies
}

// oldExpiry reads the dates that browsers take and ParseSetCookie does not.
// Without them, a cookie that a server has deleted would live on.
func oldExpiry(date string) time.Time {
	for _, layout := range []string{time.RFC850, time.ANSIC, time.RFC1123Z, "Mon, 02-Jan-06 15:04:05 MST", "Mon, 2 Jan 2006 15:04:05 MST"} {
		if t, err := time.Parse(layout, date); err == nil {
			return t
		}
	}
	return time.Time{}
}
