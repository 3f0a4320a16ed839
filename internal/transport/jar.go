package transport

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxCookie = 4096 // of a name and value, as in browsers
	// A site's cookies stay below the 8 KiB at which servers refuse a header. None
	// counts for less than minCookie, so there are at most 180 to search.
	siteCookieBytes = 7200
	minCookie       = 40
	// A site's first cookies are never dropped, for its session is among them.
	firstCookies = 8
)

// A jar bounds what each site may keep in an [http.CookieJar]. Without that, a
// site that sets a new cookie on each page would slow down, and then refuse, every request.
type jar struct {
	http.CookieJar

	mu     sync.Mutex
	bySite map[string][]kept // but for the first, by when they were last set
}

// kept describes a cookie that a server has set.
type kept struct {
	cookieID
	host, domain string // that set it, and that it named
	size         int
	httpOnly     bool
}

type cookieID struct{ name, scope, path string }

// keep stores the cookies of a response from u, and drops the site's oldest to make room.
func (j *jar) keep(u *url.URL, site string, cookies []*http.Cookie) {
	cookies = slices.DeleteFunc(cookies, func(c *http.Cookie) bool { return len(c.Name)+len(c.Value) > maxCookie })
	j.mu.Lock()
	defer j.mu.Unlock()
	j.SetCookies(u, cookies)
	all := j.bySite[site]
	for _, c := range cookies {
		k := describe(u, c)
		switch i := slices.IndexFunc(all, func(old kept) bool { return old.cookieID == k.cookieID }); {
		case i < 0:
			all = append(all, k)
		case i < firstCookies:
			all[i] = k
		default:
			all = append(slices.Delete(all, i, i+1), k)
		}
		all = j.trim(all)
	}
	j.bySite[strings.Clone(site)] = all
}

func (j *jar) trim(all []kept) []kept {
	size := 0
	for _, k := range all {
		size += k.size
	}
	for size > siteCookieBytes && len(all) > firstCookies+1 {
		k := all[firstCookies]
		j.SetCookies(&url.URL{Scheme: "https", Host: k.host}, []*http.Cookie{{Name: k.name, Domain: k.domain, Path: k.path, MaxAge: -1}})
		all, size = slices.Delete(all, firstCookies, firstCookies+1), size-k.size
	}
	return all
}

func describe(u *url.URL, c *http.Cookie) kept {
	id := cookieID{c.Name, strings.ToLower(strings.TrimPrefix(cmp.Or(c.Domain, u.Hostname()), ".")), c.Path}
	if !strings.HasPrefix(id.path, "/") {
		dir, _ := path.Split(u.Path)
		id.path = cmp.Or(strings.TrimSuffix(dir, "/"), "/")
	}
	return kept{id, u.Host, c.Domain, max(len(c.Name)+len(c.Value)+len("=; "), minCookie), c.HttpOnly}
}

// ScriptCookies returns the cookies for a page that are known not to be HttpOnly:
// from the server that set them, or from a jar that has a method ScriptsRead.
func (c *Client) ScriptCookies(page string) []*http.Cookie {
	scheme, host, _ := strings.Cut(urlx.Origin(page), "://")
	given, knows := c.jar.CookieJar.(interface{ ScriptsRead(name string) bool })
	c.jar.mu.Lock()
	defer c.jar.mu.Unlock()
	return slices.DeleteFunc(c.jar.Cookies(&url.URL{Scheme: scheme, Host: host, Path: urlx.Path(page)}), func(cookie *http.Cookie) bool {
		read := knows && given.ScriptsRead(cookie.Name)
		for _, k := range c.jar.bySite[siteOf(page)] {
			if k.name == cookie.Name && k.httpOnly {
				return true
			}
			read = read || k.name == cookie.Name
		}
		return !read
	})
}
