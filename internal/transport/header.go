package transport

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Trust lets the seed's origin, and its upgrade to https, receive
// Options.Header and the given Basic credentials, if any. A call without
// credentials keeps earlier ones.
func (c *Client) Trust(seed, user, password string) {
	var auth string
	if user != "" || password != "" {
		auth = basicAuth(user, password)
		c.loggedIn.Store(true)
	}
	if auth != "" || len(c.header)+len(c.byOrigin) > 0 {
		c.trusted.add(urlx.Origin(seed), auth)
	}
}

func basicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// Secret reports whether a request header of this name may hold a secret.
func (c *Client) Secret(name string) bool {
	for _, header := range c.byOrigin {
		for own := range header {
			if strings.EqualFold(own, name) {
				return true
			}
		}
	}
	name = http.CanonicalHeaderKey(name)
	return name == "Cookie" || name == "Authorization" || name == "Proxy-Authorization" || c.header[name] != nil
}

func defaultHeader(userAgent string) http.Header {
	return http.Header{
		"User-Agent":      {userAgent},
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Encoding": {"gzip, deflate, br, zstd"},
	}
}

// setHeader layers the defaults, the origin's secrets, the request's own
// headers and the cookies. Requests share the slices of values.
func (c *Client) setHeader(req *http.Request, origin string, extra http.Header, cookies []*http.Cookie) {
	h := maps.Clone(c.defaults)
	if auth, ok := c.trusted.find(origin); ok {
		if auth != "" {
			h.Set("Authorization", auth)
		}
		for name, values := range c.header {
			h[name] = slices.Clip(values)
		}
	}
	for _, layer := range [...]http.Header{c.hostHeader(origin), extra} {
		for name, values := range layer {
			h[http.CanonicalHeaderKey(name)] = slices.Clip(values)
		}
	}
	if host := h.Get("Host"); host != "" {
		req.Host = host
	}
	delete(h, "Host")
	if len(cookies) > 0 || len(h["Cookie"]) > 1 {
		h.Set("Cookie", mergeCookies(h["Cookie"], cookies))
	}
	req.Header = h
}

// hostHeader returns what Options.HostHeaders has for an origin.
func (c *Client) hostHeader(origin string) http.Header {
	if len(c.byOrigin) == 0 {
		return nil
	}
	scheme, host, _ := strings.Cut(origin, "://")
	header := c.byOrigin[origin]
	if scheme == "https" && header == nil {
		return c.byOrigin["http://"+host]
	}
	_, trusted := c.trusted.find(origin)
	if _, upgrade := c.trusted.find("https://" + host); upgrade && !trusted {
		return nil
	}
	return header
}

// mergeCookies joins Cookie headers and the jar's cookies in one line. The jar
// wins a shared name, so that a server can renew a session. Request.AddCookie
// is no use here: it drops some bytes of a value, and logs that it did.
func mergeCookies(given []string, jar []*http.Cookie) string {
	var pairs []string
	for pair := range strings.SplitSeq(strings.Join(given, ";"), ";") {
		pair = strings.TrimSpace(pair)
		name, _, _ := strings.Cut(pair, "=")
		if pair != "" && !slices.ContainsFunc(jar, func(c *http.Cookie) bool { return c.Name == name }) {
			pairs = append(pairs, pair)
		}
	}
	for _, c := range jar {
		if c.Quoted {
			pairs = append(pairs, c.Name+`="`+c.Value+`"`)
		} else {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	return strings.Join(pairs, "; ")
}

// A trustSet holds the origins of seeds, and the credentials of those that have any.
type trustSet struct {
	mu      sync.RWMutex
	origins map[digest]bool
	auth    map[digest]string
}

// A digest stands for an origin in little memory. The hash is cryptographic,
// since whoever finds a collision is sent the secrets.
type digest [16]byte

func digestOf(origin string) digest {
	sum := sha256.Sum256([]byte(origin))
	return digest(sum[:])
}

func (s *trustSet) add(origin, auth string) {
	d := digestOf(origin)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.origins == nil {
		s.origins, s.auth = map[digest]bool{}, map[digest]string{}
	}
	s.origins[d] = true
	if auth != "" {
		s.auth[d] = auth
	}
}

// find reports whether origin is trusted, and its Authorization value, if any.
func (s *trustSet) find(origin string) (auth string, ok bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.origins == nil {
		return "", false
	}
	d := digestOf(origin)
	auth, ok = s.auth[d], s.origins[d]
	if host, secure := strings.CutPrefix(origin, "https://"); secure && auth == "" {
		d = digestOf("http://" + host)
		auth, ok = s.auth[d], ok || s.origins[d]
	}
	return auth, ok
}
