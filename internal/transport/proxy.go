package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// proxiedLookupTime bounds the lookup that only judges a proxy's target: a
// network that requires a proxy often answers no DNS query.
const proxiedLookupTime = 2 * time.Second

// proxyFunc returns the choice of proxy for a target: always the explicit one,
// or else what the environment says.
func proxyFunc(explicit *url.URL) func(*url.URL) (*url.URL, error) {
	if explicit != nil {
		return func(*url.URL) (*url.URL, error) { return explicit, nil }
	}
	env := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("all_proxy"), os.Getenv("ALL_PROXY"))
	env.HTTPProxy, env.HTTPSProxy = cmp.Or(env.HTTPProxy, all), cmp.Or(env.HTTPSProxy, all)
	env.NoProxy += ",.localhost"
	return env.ProxyFunc()
}

// forwards reports whether an HTTP proxy serves u.
func (d *dialer) forwards(u *url.URL) bool {
	proxy, _ := d.proxyFor(u) // chooseProxy reports the error
	return proxy != nil && (proxy.Scheme == "http" || proxy.Scheme == "https")
}

// chooseProxy sets the route's proxy, if u has one, and judges the target. The
// proxy may pick any of the target's addresses, so all must be within reach.
func (d *dialer) chooseProxy(ctx context.Context, u *url.URL, r *route) (err error) {
	if r.proxy, err = d.proxyFor(u); err != nil {
		return &failure{kind: "proxy", message: err.Error()}
	}
	if r.proxy == nil {
		return nil
	}
	switch r.proxy.Scheme {
	case "http", "https", "socks5":
		ctx, cancel := context.WithTimeout(ctx, min(proxiedLookupTime, d.timeout/2))
		defer cancel()
		ips, _ := d.resolver.resolve(ctx, u.Hostname()) // the proxy may know names that we do not
		for _, ip := range ips {
			r.zones |= urlx.ZoneOf(ip)
		}
	case "socks5h": // asks that no name be looked up here
	default:
		return &failure{kind: "proxy", message: "the proxy's scheme must be http, https, socks5 or socks5h"}
	}
	r.zones = cmp.Or(r.zones, textZone(u.Scheme+"://"+u.Host))
	if beyond := r.zones &^ r.reach; beyond != 0 {
		return refusal(u.Hostname(), beyond)
	}
	return nil
}

// routeProxy is http.Transport's proxy hook. It presents an https proxy as a
// plain one and leaves its TLS to dialProxy, because http.Transport would offer
// the proxy HTTP/2 and then send it an HTTP/1 CONNECT.
func routeProxy(req *http.Request) (*url.URL, error) {
	proxy := routeOf(req.Context()).proxy
	if proxy != nil && proxy.Scheme == "https" {
		host := net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443"))
		return &url.URL{Scheme: "http", User: proxy.User, Host: host}, nil
	}
	return proxy, nil
}

// dialProxy connects to a proxy, which the user chose and so may be anywhere.
func (d *dialer) dialProxy(ctx context.Context, proxy *url.URL, addr string) (net.Conn, error) {
	c, _, err := d.dialHost(ctx, addr, urlx.Anywhere)
	if err != nil || proxy.Scheme != "https" {
		return c, err
	}
	config := d.tls.Clone()
	config.ServerName, config.NextProtos = proxy.Hostname(), nil
	secure := tls.Client(c, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return secure, nil
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	code := resp.StatusCode
	if code == http.StatusOK {
		return nil
	}
	return &failure{
		kind:    "proxy",
		message: fmt.Sprintf("the proxy answered %d %s", code, http.StatusText(code)),
		retry:   code >= 500 || code == http.StatusTooManyRequests,
	}
}
