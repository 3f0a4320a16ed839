package transport

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// splice joins c to the test's own server, whatever the client asked for.
func splice(c net.Conn, server string) {
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, c)
		_ = far.Close()
	}()
	_, _ = io.Copy(c, far)
}

// httpProxy wants u:s3cret. It echoes plain requests and tunnels to server.
func httpProxy(t *testing.T, protocol, server string) *url.URL {
	s := serve(t, protocol, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic dTpzM2NyZXQ=":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			c, _, _ := w.(http.Hijacker).Hijack()
			_, _ = io.WriteString(c, "HTTP/1.1 200 OK\r\n\r\n")
			splice(c, server)
			_ = c.Close()
		default:
			echoTarget(w, r)
		}
	})
	u, _ := url.Parse(s.URL)
	u.User = url.UserPassword("u", "s3cret")
	return u
}

// socksProxy wants u:s3cret, and joins a request for example.com to server.
func socksProxy(t *testing.T, scheme, server string) *url.URL {
	addr := listen(t, func(c net.Conn) {
		read := func(n int) []byte {
			b := make([]byte, n)
			_, _ = io.ReadFull(c, b)
			return b
		}
		field := func() string { return string(read(int(read(1)[0]))) }
		read(1)
		field() // methods
		_, _ = c.Write([]byte{5, 2})
		read(1)
		if field()+":"+field() != "u:s3cret" {
			_, _ = c.Write([]byte{1, 1})
			return
		}
		_, _ = c.Write([]byte{1, 0})
		read(4)
		host := field()
		read(2)
		if host == "example.com" {
			_, _ = c.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
			splice(c, server)
		}
	})
	return &url.URL{Scheme: scheme, User: url.UserPassword("u", "s3cret"), Host: addr}
}

func TestTunnels(t *testing.T) {
	server := serve(t, "h2", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto+" "+r.RequestURI+r.Header.Get("Proxy-Authorization"))
	}).Listener.Addr().String()
	for _, proxy := range []*url.URL{
		httpProxy(t, "http", server), httpProxy(t, "h2", server), socksProxy(t, "socks5", server), socksProxy(t, "socks5h", server),
	} {
		n := &pipeNet{}
		request := Request{URL: "https://example.com/a|b", Reach: urlx.Public}
		r := exchange(t.Context(), newClient(t, Options{Proxy: proxy, TLS: trusting(t), Lookup: n.lookup}), request)
		if r.body != "HTTP/2.0 /a|b" || r.from != urlx.Public || (n.asked == nil) != (proxy.Scheme == "socks5h") {
			t.Errorf("%s: got %q from zone %d after lookups %v: %v", proxy.Scheme, r.body, r.from, n.asked, r.err)
		}

		proxy.User = url.UserPassword("u", "s3cret-typo")
		r = exchange(t.Context(), newClient(t, Options{Proxy: proxy, TLS: trusting(t), Lookup: n.lookup}), request)
		if kind, message, retry := Classify(r.err); kind != "proxy" || retry || strings.Contains(message, "s3cret") {
			t.Errorf("%s with a wrong password: %s, %s, retry %v", proxy.Scheme, kind, message, retry)
		}
	}
}

func TestPlainProxyGetsWholeURL(t *testing.T) {
	c := newClient(t, Options{Proxy: httpProxy(t, "http", ""), Lookup: new(pipeNet).lookup, Header: http.Header{"Host": {"vhost"}}})
	c.Trust("http://trusted.test/", "", "")
	for _, origin := range []string{"http://a.test", "http://trusted.test", "http://a.localhost:81"} {
		for _, target := range oddTargets {
			if got := get(t, c, origin+target).body; got != origin+target {
				t.Errorf("the proxy got %s for %s", got, origin+target)
			}
		}
	}
}

func TestGuardThroughProxy(t *testing.T) {
	n := &pipeNet{names: map[string]string{"proxy.test": "10.9.9.9", "private.test": "10.0.0.1", "mixed.test": "203.0.113.1 10.0.0.1"}}
	o := n.options()
	o.Proxy = &url.URL{Scheme: "http", Host: "proxy.test:3128"}
	c := newClient(t, o)
	for host, want := range map[string]urlx.Zone{
		"unknown.test": urlx.Public, "mixed.test": urlx.Public, "private.test": urlx.Private, "10.0.0.1": urlx.Private, "localhost": urlx.Private,
	} {
		if r := get(t, c, "http://"+host+"/"); r.from != want || r.body != "10.9.9.9:3128" {
			t.Errorf("%s: answered by %s for zone %d", host, r.body, r.from)
		}
		r := exchange(t.Context(), c, Request{URL: "http://" + host + "/", Reach: urlx.Public})
		if (r.kind() == "private") != (host != "unknown.test") {
			t.Errorf("%s from a public page: %v", host, r.err)
		}
	}
}

func TestProxyVariables(t *testing.T) {
	t.Setenv("ALL_PROXY", "socks5://10.0.0.1:1080")
	t.Setenv("https_proxy", "10.0.0.2:3128")
	t.Setenv("NO_PROXY", "203.0.113.9")
	for u, proxy := range map[string]string{
		"http://203.0.113.1/": "10.0.0.1:1080", "https://203.0.113.1/": "10.0.0.2:3128", "http://203.0.113.9/": "", "http://a.localhost/": "",
	} {
		dials := make(chan string, 2)
		c := newClient(t, Options{Dial: func(_ context.Context, _, addr string) (net.Conn, error) {
			dials <- addr
			return nil, errors.New("refused")
		}})
		r := exchange(t.Context(), c, Request{URL: u, Reach: urlx.Anywhere})
		addr := <-dials
		if proxy == "" && (r.kind() != "connect" || !strings.HasSuffix(addr, ":80")) || proxy != "" && (r.kind() != "proxy" || addr != proxy) {
			t.Errorf("%s: dialled %s, want %s: %v", u, addr, cmp.Or(proxy, "the target"), r.err)
		}
	}
}
