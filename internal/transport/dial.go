package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxQuirks is how many origins' quirks are remembered.
const maxQuirks = 1024

// A dialer opens connections, and only to addresses within a request's reach.
type dialer struct {
	life      context.Context // ends with the Client
	stop      context.CancelFunc
	timeout   time.Duration
	userAgent string
	resolver  *resolver
	dial      func(ctx context.Context, network, addr string) (net.Conn, error)
	proxyFor  func(*url.URL) (*url.URL, error)
	tls       *tls.Config
	quirks    *lru.Cache[string, quirks] // by host and port
	http      *http.Transport            // speaks HTTP on the connections; its own pool stays empty
}

// quirks are what an https origin has shown that it needs.
type quirks struct {
	onlyHTTP1 bool
	issuers   []*x509.Certificate // that it leaves out of its chain
}

// A route is the way to a target, which has been found to be within reach.
type route struct {
	target *url.URL
	reach  urlx.Zone
	proxy  *url.URL
	ips    []netip.Addr // the target's; through a proxy they may be unknown
	zones  urlx.Zone    // that a proxy may lead to
}

// address names the target's server, alike for all names that have the same addresses.
func (r *route) address() string {
	if len(r.ips) == 0 {
		return ""
	}
	return net.JoinHostPort(slices.MinFunc(r.ips, netip.Addr.Compare).String(), portOf(r.target))
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "http":
		return "80"
	case u.Scheme == "https":
		return "443"
	}
	return "1080" // SOCKS
}

// A handover gives http.Transport a connection in place of one that it would dial.
type handover struct {
	conn  net.Conn
	proxy *url.URL // set if requests are to be written for one
}

type handoverKey struct{}

func newDialer(o Options) *dialer {
	d := &dialer{timeout: o.Timeout, userAgent: o.UserAgent, dial: o.Dial, proxyFor: proxyFunc(o.Proxy), tls: browserTLS(o.TLS)}
	d.life, d.stop = context.WithCancel(context.Background())
	d.resolver = newResolver(d.life, o.Lookup, o.Timeout)
	d.quirks, _ = lru.New[string, quirks](maxQuirks) // fails only for a size below 1
	if d.dial == nil {
		d.dial = new(net.Dialer).DialContext
	}
	given := func(ctx context.Context) handover { return ctx.Value(handoverKey{}).(handover) }
	take := func(ctx context.Context, _, _ string) (net.Conn, error) { return given(ctx).conn, nil }
	d.http = &http.Transport{
		DialContext:            take,
		DialTLSContext:         take,
		Proxy:                  func(req *http.Request) (*url.URL, error) { return given(req.Context()).proxy, nil },
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			MaxReceiveBufferPerStream: 1 << 20,          // what a server may send ahead of the reader
			SendPingTimeout:           15 * time.Second, // or a dead connection takes every later request
		},
	}
	return d
}

// plan finds the way to u, or refuses it.
func (d *dialer) plan(ctx context.Context, u *url.URL, reach urlx.Zone) (r *route, err error) {
	if err := d.life.Err(); err != nil {
		return nil, err
	}
	r = &route{target: u, reach: reach}
	if r.proxy, err = d.proxyFor(u); err != nil {
		return nil, &failure{kind: "proxy", message: err.Error()}
	}
	if r.proxy != nil {
		return r, d.judgeProxied(ctx, r)
	}
	r.ips, err = d.lookUp(ctx, u.Hostname(), reach)
	return r, err
}

// lookUp returns those of the host's addresses that are within reach, in the order to try them.
func (d *dialer) lookUp(ctx context.Context, host string, reach urlx.Zone) ([]netip.Addr, error) {
	all, err := d.resolver.resolve(ctx, host)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	allowed := attemptOrder(all, reach)
	if len(allowed) == 0 {
		return nil, refusal(host, urlx.ZoneOf(all[0]))
	}
	return allowed, nil
}

// connect opens a connection along a route.
func (d *dialer) connect(ctx context.Context, r *route) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	defer context.AfterFunc(d.life, cancel)()

	c, u := &conn{address: r.address()}, r.target
	var h handover
	var err error
	if u.Scheme == "https" {
		h.conn, err = d.dialSecure(ctx, r, c)
	} else {
		h.conn, c.zones, err = d.dialRoute(ctx, r)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if u.Scheme == "http" && speaksHTTP(r.proxy) { // dialProxy has done any TLS
		h.proxy = &url.URL{Scheme: "http", User: r.proxy.User, Host: r.proxy.Host}
	}
	if c.tls == nil || c.tls.NegotiatedProtocol != "h2" {
		c.tidy = newTidyConn(h.conn)
		h.conn = c.tidy
	}
	c.ClientConn, err = d.http.NewClientConn(context.WithValue(ctx, handoverKey{}, h), u.Scheme, net.JoinHostPort(u.Hostname(), u.Port()))
	if err != nil {
		_ = h.conn.Close()
	}
	return c, err
}

// dialSecure returns a TLS connection, and notes its zones and state in c. If the
// server has left out certificates, it finds them and connects once more.
func (d *dialer) dialSecure(ctx context.Context, r *route, c *conn) (_ net.Conn, err error) {
	u := r.target
	q, _ := d.quirks.Get(u.Host)
	for mended := false; ; mended = true {
		var plain net.Conn
		if plain, c.zones, err = d.dialRoute(ctx, r); err != nil {
			return nil, err
		}
		secure, err := handshake(ctx, plain, d.tlsFor(u.Hostname(), q))
		if err == nil {
			c.tls = new(secure.ConnectionState())
			return secure, nil
		} else if mended {
			return nil, err
		}
		if q.issuers = d.missingIssuers(ctx, err, u.Hostname(), c.zones, r.reach); q.issuers == nil {
			return nil, err
		}
		d.quirks.Add(u.Host, q)
	}
}

// avoidHTTP2 makes later connections to u's origin speak HTTP/1.1.
func (d *dialer) avoidHTTP2(u *url.URL) {
	q, _ := d.quirks.Get(u.Host)
	q.onlyHTTP1 = true
	d.quirks.Add(u.Host, q)
}

// dialRoute returns a connection to the target or its proxy, and the zones that it may lead to.
func (d *dialer) dialRoute(ctx context.Context, r *route) (net.Conn, urlx.Zone, error) {
	if r.proxy != nil {
		c, err := d.dialProxied(ctx, r)
		return c, r.zones, err
	}
	c, ip, err := d.race(ctx, r.ips, portOf(r.target))
	return c, urlx.ZoneOf(ip), err
}

// textZone is the zone that an origin's text shows. A name counts as Public.
func textZone(origin string) urlx.Zone {
	return cmp.Or(urlx.HostZone(origin+"/"), urlx.Public)
}

// refusal is the error for a host that is in a zone out of reach.
func refusal(host string, zone urlx.Zone) error {
	where := "a public address"
	switch {
	case zone&urlx.Folder != 0:
		where = "a local folder"
	case zone&urlx.LinkLocal != 0:
		where = "a link-local address"
	case zone&urlx.Private != 0:
		where = "a private address"
	}
	return &failure{kind: "private", message: host + " is " + where + ", which this link may not lead to"}
}
