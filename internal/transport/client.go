// Package transport makes single HTTP exchanges for a crawl. It follows no
// redirect and retries no failure. It decides which addresses a request may
// reach and which secrets it carries, and it answers for local folders as a
// static host would.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Options configure a Client. The zero value works.
type Options struct {
	UserAgent string
	// Header goes only to trusted origins. There it overrides the defaults,
	// Host and User-Agent included, and its cookies join the jar's.
	Header http.Header
	// HostHeaders go to an origin and its upgrade to https, and override Header.
	// If only the upgrade is trusted, they go only there.
	HostHeaders map[string]http.Header
	// GzipOnly offers no other coding, as not every reader of an archive knows them.
	GzipOnly bool
	// Jar keeps cookies. Nil means a new jar.
	Jar http.CookieJar
	// LoggedIn says that Header, Jar or TLS may hold a login. Requests that may
	// change something are then refused, unless FollowActions is set.
	LoggedIn, FollowActions bool
	// Proxy is an http, https, socks5 or socks5h proxy for every target,
	// loopback included. Nil means the usual proxy variables.
	Proxy *url.URL
	// TLS is the client's TLS configuration. Nil verifies certificates.
	TLS *tls.Config
	// Timeout bounds the making of a connection: lookup, dial and handshakes.
	Timeout time.Duration
	// PerHost and Concurrency size the pool of idle connections. PerHost also
	// lifts the limit on the requests at once to one address, if it is higher.
	PerHost, Concurrency int
	// Folders maps a base URL, which ends in "/", to the files served under it.
	Folders map[string]fs.FS
	// Base replaces the Client's own connections. Headers, cookies and folders
	// still apply, but only the text of a host is judged: a name is Public.
	Base http.RoundTripper
	// Wrap puts a transport of the user's around the Client's connections, or around Base.
	Wrap func(http.RoundTripper) http.RoundTripper
	// Lookup replaces the system's resolver.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial replaces net.Dialer. It is always given an IP address and a port,
	// and the connection counts as being in that address's zone.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// A Request is what Do sends.
type Request struct {
	Method string      // empty means GET
	URL    string      // serialised as urlx does, without userinfo
	Header http.Header // overrides every other header; may be nil
	Body   io.Reader   // may be nil
	Reach  urlx.Zone   // where the request may go
	// For is the page that makes the request, if one does. A page of another
	// site gets no cookies and no secrets sent on its behalf.
	For string
}

// A Client makes exchanges. It is safe for concurrent use.
type Client struct {
	defaults http.Header
	header   http.Header
	byOrigin map[string]http.Header
	trusted  trustSet
	jar      jar
	folders  folders
	base     http.RoundTripper
	wrapped  http.RoundTripper
	dialer   *dialer
	pool     *pool

	loggedIn      atomic.Bool
	followActions bool
}

// New returns a Client, which the caller must close.
func New(o Options) *Client {
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	c := &Client{
		defaults: defaultHeader(o.UserAgent),
		header:   http.Header{},
		byOrigin: o.HostHeaders,
		jar:      jar{CookieJar: o.Jar, bySite: map[string][]kept{}},
		folders:  newFolders(o.Folders),
		base:     o.Base,
		dialer:   newDialer(o),

		followActions: o.FollowActions,
	}
	c.loggedIn.Store(o.LoggedIn)
	if o.GzipOnly {
		c.defaults.Set("Accept-Encoding", "gzip")
	}
	for name, values := range o.Header {
		for _, v := range values {
			c.header.Add(name, v)
		}
	}
	if o.Jar == nil {
		c.jar.CookieJar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	}
	c.pool = newPool(c.dialer, cmp.Or(o.Concurrency, 64), cmp.Or(o.PerHost, 4))
	if o.Wrap != nil {
		c.wrapped = o.Wrap(roundTripFunc(c.sendInner))
	}
	return c
}

// Do makes one exchange and reports the zone that answered. The caller must
// close the body, which is as the server sent it: see Decode. The response's
// Request is the request as sent. Classify explains an error.
func (c *Client) Do(ctx context.Context, r Request) (resp *http.Response, from urlx.Zone, err error) {
	if ctx.Err() != nil {
		return nil, 0, context.Cause(ctx)
	}
	origin := urlx.Origin(r.URL)
	scheme, host, _ := strings.Cut(origin, "://")
	if scheme != "http" && scheme != "https" {
		return nil, 0, &failure{kind: "protocol", message: "not an http or https URL"}
	}
	if err := c.refuseAction(r); err != nil {
		return nil, 0, err
	}
	path, query, hasQuery := strings.Cut(urlx.Target(r.URL), "?")
	req := (&http.Request{
		Method: cmp.Or(r.Method, http.MethodGet),
		URL:    &url.URL{Scheme: scheme, Host: host, Path: urlx.Unescape(path), RawPath: path, RawQuery: query, ForceQuery: hasQuery},
		Proto:  "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Host: host,
	}).WithContext(ctx)
	// Cookies match the path as it is written, not as it decodes.
	site := &url.URL{Scheme: scheme, Host: host, Path: path}
	if r.For == "" || siteOf(r.For) == siteOf(r.URL) {
		c.setHeader(req, origin, r.Header, c.jar.Cookies(site))
	} else {
		c.setHeader(req, "", r.Header, nil)
	}
	setBody(req, r.Body)

	if resp, err = c.folders.answer(req, origin, r.Reach); resp != nil || err != nil {
		from = urlx.Folder
	} else if c.keepPath(req); c.wrapped != nil {
		resp, from, err = c.sendWrapped(req, origin, r.Reach)
	} else {
		resp, from, err = c.send(req, origin, r.Reach)
	}
	if err != nil {
		return nil, 0, err
	}
	resp.Request = req
	if resp.StatusCode == http.StatusSwitchingProtocols {
		// This body is the bare connection, which no context interrupts.
		_ = resp.Body.Close()
		resp.Body = http.NoBody
	}
	if len(resp.Header["Set-Cookie"]) > 0 {
		c.jar.keep(site, siteOf(r.URL), setCookies(resp.Header))
	}
	dropPasswords(resp)
	return resp, from, nil
}

// siteOf returns the registrable domain of u or, if it has none, its host and port.
func siteOf(u string) string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(urlx.Hostname(u)); err == nil && urlx.HostZone(u) == 0 {
		return domain
	}
	return urlx.Host(u)
}

// Close closes every connection and ends every dial and lookup. It leaves
// Options.Base alone.
func (c *Client) Close() {
	c.dialer.stop()
	c.pool.close()
}

func (c *Client) send(req *http.Request, origin string, reach urlx.Zone) (*http.Response, urlx.Zone, error) {
	if c.base == nil {
		return c.pool.roundTrip(req, origin, reach)
	}
	zone := textZone(origin)
	if zone&reach == 0 {
		return nil, 0, refusal(req.URL.Hostname(), zone)
	}
	resp, err := roundTrip(c.base, req)
	return resp, zone, err
}

// keepPath makes the path go out byte for byte where net/url would escape it
// anew. Other URLs stay without Opaque, so that their String method works.
func (c *Client) keepPath(req *http.Request) {
	u := req.URL
	intact := u.EscapedPath() == u.RawPath
	switch {
	case intact && req.Host == u.Host:
	case u.Scheme == "http" && c.base == nil && c.dialer.forwards(u):
		// A proxy needs the whole URL, and not with the Host header's name in it.
		u.Opaque = "//" + u.Host + u.RawPath
	case intact:
	case strings.HasPrefix(u.RawPath, "//"):
		// Opaque would take the first segment for a host.
		u.Opaque = "//" + req.Host + u.RawPath
	default:
		u.Opaque = u.RawPath
	}
}

func setBody(req *http.Request, body io.Reader) {
	if sized, ok := body.(interface{ Len() int }); ok {
		if req.ContentLength = int64(sized.Len()); req.ContentLength == 0 {
			return
		}
	}
	if body != nil {
		req.Body = io.NopCloser(body)
	}
}
