package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxHeaderBytes = 1 << 20
	// A host's addresses are tried in turn, each with a head start on the next (RFC 8305).
	maxAttempts = 6
	headStart   = 250 * time.Millisecond
)

// A dialer opens connections, and only to addresses within a request's reach.
type dialer struct {
	life     context.Context // ends with the Client
	stop     context.CancelFunc
	timeout  time.Duration
	resolver *resolver
	dial     func(ctx context.Context, network, addr string) (net.Conn, error)
	proxyFor func(*url.URL) (*url.URL, error)
	tls      *tls.Config
	http     *http.Transport // for its handshakes; its own pool stays empty
}

// A route carries one connection's choices through http.Transport to its hooks, and back.
type route struct {
	reach urlx.Zone
	proxy *url.URL
	zones urlx.Zone
}

type routeKey struct{}

func routeOf(ctx context.Context) *route { return ctx.Value(routeKey{}).(*route) }

func newDialer(o Options) *dialer {
	d := &dialer{timeout: o.Timeout, dial: o.Dial, proxyFor: proxyFunc(o.Proxy), tls: cmp.Or(o.TLS, &tls.Config{})}
	d.life, d.stop = context.WithCancel(context.Background())
	d.resolver = newResolver(d.life, o.Lookup, o.Timeout)
	if d.dial == nil {
		d.dial = new(net.Dialer).DialContext
	}
	d.http = &http.Transport{
		DialContext:            d.dialRoute,
		Proxy:                  routeProxy,
		OnProxyConnectResponse: checkTunnel,
		TLSClientConfig:        d.tls.Clone(),
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		ReadBufferSize:         32 << 10, // most pages in one read
		HTTP2: &http.HTTP2Config{
			MaxReceiveBufferPerStream: 1 << 20,          // what a server may send ahead of the reader
			SendPingTimeout:           15 * time.Second, // or a dead connection takes every later request
		},
	}
	return d
}

// connect is a connectFunc.
func (d *dialer) connect(ctx context.Context, u *url.URL, reach urlx.Zone) (*http.ClientConn, urlx.Zone, error) {
	if err := d.life.Err(); err != nil {
		return nil, 0, err
	}
	r := &route{reach: reach}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, routeKey{}, r), d.timeout)
	defer cancel()
	defer context.AfterFunc(d.life, cancel)()

	if err := d.chooseProxy(ctx, u, r); err != nil {
		return nil, 0, err
	}
	cc, err := d.http.NewClientConn(ctx, u.Scheme, net.JoinHostPort(u.Hostname(), u.Port()))
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return cc, r.zones, err
}

// dialRoute is http.Transport's dial hook: addr is the target, or else the route's proxy.
func (d *dialer) dialRoute(ctx context.Context, _, addr string) (c net.Conn, err error) {
	r := routeOf(ctx)
	if r.proxy != nil {
		return d.dialProxy(ctx, r.proxy, addr)
	}
	c, r.zones, err = d.dialHost(ctx, addr, r.reach)
	return c, err
}

// dialHost connects to one of the host's addresses that is within reach.
func (d *dialer) dialHost(ctx context.Context, addr string, reach urlx.Zone) (net.Conn, urlx.Zone, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, 0, err
	}
	all, err := d.resolver.resolve(ctx, host)
	if err != nil {
		return nil, 0, err
	}
	allowed := attemptOrder(all, reach)
	if len(allowed) == 0 {
		return nil, 0, refusal(host, urlx.ZoneOf(all[0]))
	}
	c, ip, err := d.race(ctx, allowed, port)
	if err != nil {
		return nil, 0, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	return c, urlx.ZoneOf(ip), nil
}

// attemptOrder picks the addresses within reach, alternating between IPv6 and
// IPv4 and starting as the resolver did.
func attemptOrder(all []netip.Addr, reach urlx.Zone) []netip.Addr {
	var first, second, order []netip.Addr
	for _, ip := range all {
		switch {
		case urlx.ZoneOf(ip)&reach == 0:
		case ip.Is4() == all[0].Is4():
			first = append(first, ip)
		default:
			second = append(second, ip)
		}
	}
	for len(first)+len(second) > 0 && len(order) < maxAttempts {
		if len(first) > 0 {
			order, first = append(order, first[0]), first[1:]
		}
		first, second = second, first
	}
	return order
}

// race returns the first connection that any of ips accepts, or else the first one's error.
func (d *dialer) race(ctx context.Context, ips []netip.Addr, port string) (net.Conn, netip.Addr, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		ip   netip.Addr
		conn net.Conn
		err  error
	}
	ended := make(chan attempt)
	try := func(ip netip.Addr) {
		c, err := d.dial(ctx, "tcp", net.JoinHostPort(ip.String(), port))
		select {
		case ended <- attempt{ip, c, err}:
		case <-ctx.Done():
			if err == nil {
				_ = c.Close()
			}
		}
	}
	var firstErr error
	for started, failed := 0, 0; failed < len(ips); {
		var next <-chan time.Time
		if started < len(ips) {
			go try(ips[started])
			started++
			next = time.After(headStart)
		}
		select {
		case a := <-ended:
			if a.err == nil {
				return a.conn, a.ip, nil
			}
			if failed++; a.ip == ips[0] {
				firstErr = a.err
			}
		case <-next:
		case <-ctx.Done():
			return nil, netip.Addr{}, ctx.Err()
		}
	}
	return nil, netip.Addr{}, firstErr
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
