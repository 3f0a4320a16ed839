package urlx

import "strings"

// IsHTTP reports whether u is an http or https URL.
func IsHTTP(u string) bool {
	return strings.HasPrefix(u, "https://") || strings.HasPrefix(u, "http://")
}

// Origin returns the scheme, host and port of u, such as "https://a.test:8443",
// or "" if u has no host. u must have no userinfo: see [CutUserinfo].
func Origin(u string) string {
	start, _, end := authority(u)
	if start == end {
		return ""
	}
	return u[:end]
}

// Host returns the host of u, with the port unless that is the default.
func Host(u string) string {
	_, host, end := authority(u)
	return u[host:end]
}

// Hostname returns the host of u, with no port and no brackets.
func Hostname(u string) string {
	host := Host(u)
	if address, ok := strings.CutPrefix(host, "["); ok {
		return before(address, ']')
	}
	return before(host, ':')
}

// Path returns the path of u, still escaped.
func Path(u string) string { return before(Target(u), '?') }

// Target returns the path and query of u, as in a request line.
func Target(u string) string {
	_, _, end := authority(u)
	return before(u[end:], '#')
}

// CutFragment splits u around the # that starts its fragment.
func CutFragment(u string) (rest, fragment string) {
	if i := strings.IndexByte(u, '#'); i >= 0 {
		return u[:i], u[i+1:]
	}
	return u, ""
}

// IsRoute reports whether a fragment starts as those do by which the scripts of a
// page choose what to show: with / or !/.
func IsRoute(fragment string) bool { return strings.HasPrefix(strings.TrimPrefix(fragment, "!"), "/") }

// Route returns the route in the fragment of u, such as "#/guide", without an
// anchor after a second #. It returns "" if there is none, or only that of the root.
func Route(u string) string {
	rest, fragment := CutFragment(u)
	if route := before(fragment, '#'); IsRoute(route) && route != "/" && route != "!/" {
		return u[len(rest):][:len("#")+len(route)]
	}
	return ""
}

// CutUserinfo returns u without its userinfo, and the decoded user and password.
// It allocates only if u has userinfo.
func CutUserinfo(u string) (rest, user, password string) {
	if strings.IndexByte(u, '@') < 0 {
		return u, "", ""
	}
	start, host, _ := authority(u)
	if start == host {
		return u, "", ""
	}
	user, password, _ = strings.Cut(u[start:host-1], ":")
	return u[:start] + u[host:], Unescape(user), Unescape(password)
}

// authority locates the userinfo with its @, u[start:host], and the host with
// its port, u[host:end]. Without them all three are where the path starts.
func authority(u string) (start, host, end int) {
	start = schemeLen(u)
	if start > 0 {
		start++
	}
	if !strings.HasPrefix(u[start:], "//") {
		return start, start, start
	}
	start += 2
	host = start
	for end = start; end < len(u); end++ {
		switch u[end] {
		case '/', '?', '#':
			return start, host, end
		case '@':
			host = end + 1
		}
	}
	return start, host, end
}

// schemeLen returns the length of the scheme that s starts with, or 0.
func schemeLen(s string) int {
	if s == "" || !isLetter(s[0]) {
		return 0
	}
	for i := range len(s) {
		if classes[s[i]]&inScheme == 0 {
			if s[i] == ':' {
				return i
			}
			break
		}
	}
	return 0
}

// before returns s up to its first c, or all of it.
func before(s string, c byte) string {
	if i := strings.IndexByte(s, c); i >= 0 {
		return s[:i]
	}
	return s
}

// directory returns path up to and with its last slash.
func directory(path string) string { return path[:strings.LastIndexByte(path, '/')+1] }
