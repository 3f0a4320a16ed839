package transport

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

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
	via, _ := d.proxyFor(u) // plan reports the error
	return speaksHTTP(via)
}

func speaksHTTP(u *url.URL) bool {
	return u != nil && (u.Scheme == "http" || u.Scheme == "https")
}

// judgeProxied judges the target of a route through a proxy. The proxy may pick
// any of the target's addresses, so all must be within reach.
func (d *dialer) judgeProxied(ctx context.Context, r *route) error {
	u := r.target
	switch r.proxy.Scheme {
	case "http", "https", "socks5":
		ctx, cancel := context.WithTimeout(ctx, min(proxiedLookupTime, d.timeout/2))
		defer cancel()
		r.ips, _ = d.resolver.resolve(ctx, u.Hostname()) // the proxy may know names that we do not
		for _, ip := range r.ips {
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

// dialProxied returns a connection through the route's proxy. For http through
// an HTTP proxy, that is the connection to the proxy itself.
func (d *dialer) dialProxied(ctx context.Context, r *route) (net.Conn, error) {
	c, err := d.dialProxy(ctx, r.proxy)
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	target := net.JoinHostPort(r.target.Hostname(), portOf(r.target))
	switch {
	case !speaksHTTP(r.proxy):
		err = socksTunnel(ctx, c, r.proxy.User, target)
	case r.target.Scheme == "https":
		err = httpTunnel(c, r.proxy.User, target)
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// dialProxy connects to a proxy, which the user chose and so may be anywhere.
func (d *dialer) dialProxy(ctx context.Context, u *url.URL) (net.Conn, error) {
	ips, err := d.lookUp(ctx, u.Hostname(), urlx.Anywhere)
	if err != nil {
		return nil, err
	}
	c, _, err := d.race(ctx, ips, portOf(u))
	if err != nil || u.Scheme != "https" {
		return c, err
	}
	config := d.tls.Clone()
	config.ServerName, config.NextProtos = u.Hostname(), nil
	return handshake(ctx, c, config)
}

// dialed is a proxy.Dialer that has its connection already.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func socksTunnel(ctx context.Context, c net.Conn, user *url.Userinfo, target string) error {
	var auth *proxy.Auth
	if user != nil {
		auth = &proxy.Auth{User: user.Username()}
		auth.Password, _ = user.Password()
	}
	socks, err := proxy.SOCKS5("tcp", c.RemoteAddr().String(), auth, dialed{c})
	if err == nil {
		_, err = socks.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
	}
	return err
}

func httpTunnel(c net.Conn, user *url.Userinfo, target string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", basicAuth(user.Username(), password))
	}
	if err := req.Write(c); err != nil {
		return err
	}
	// The buffer takes nothing of the tunnel's: in TLS the client speaks first.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(c, maxHeaderBytes)), req) //nolint:bodyclose // it is the tunnel
	if err != nil {
		return err
	}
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
