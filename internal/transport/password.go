package transport

import (
	"net/http"
	"regexp"
	"strings"
)

// credentials matches the user:password@ of a URL that begins a header's value,
// follows the time in Refresh, or stands between the brackets of Link.
var credentials = regexp.MustCompile(`(?i)((?:^|<|^[\d.\s]*[;,]\s*(?:url\s*=\s*)?['"]?)\s*)` +
	`(?:((?:[a-z]+:)?[/\\]{2,})[^/\\?#<>]*|(https?:[/\\]?)[^/\\?#<>:]*:[^/\\?#<>]*)@`)

// dropPasswords takes credentials out of the URLs in a response's header, so that
// no record or archive gets them. Such a redirect loses its body, which repeats the URL.
func dropPasswords(resp *http.Response) {
	found := false
	for _, name := range [...]string{"Location", "Content-Location", "Refresh", "Link"} {
		for i, value := range resp.Header[name] {
			if strings.Contains(value, "@") && credentials.MatchString(value) {
				resp.Header[name][i], found = credentials.ReplaceAllString(value, "$1$2$3"), true
			}
		}
	}
	if found && resp.StatusCode/100 == 3 && resp.Header.Get("Location") != "" {
		_ = resp.Body.Close()
		resp.Body, resp.ContentLength = http.NoBody, 0
		resp.Header.Set("Content-Length", "0")
		resp.Header.Del("Content-Encoding")
	}
}
