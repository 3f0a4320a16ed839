package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy", "no_proxy"} {
		_ = os.Unsetenv(name)
		_ = os.Unsetenv(strings.ToUpper(name))
	}
	goleak.VerifyTestMain(m)
}

func newClient(t testing.TB, o Options) *Client {
	c := New(o)
	t.Cleanup(c.Close)
	return c
}

// serve starts a server that speaks "http", "https" or "h2".
func serve(t testing.TB, protocol string, h http.HandlerFunc) *httptest.Server {
	s := httptest.NewUnstartedServer(h)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.EnableHTTP2 = protocol == "h2"
	if protocol == "http" {
		s.Start()
	} else {
		s.StartTLS()
	}
	t.Cleanup(s.Close)
	return s
}

// trusting verifies the certificate that every test server has.
func trusting(t testing.TB) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(serve(t, "https", nil).Certificate())
	return &tls.Config{RootCAs: roots}
}

// listen serves bare connections on loopback, and returns the address.
func listen(t *testing.T, handle func(net.Conn)) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for {
			c, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				handle(c)
				_ = c.Close()
			}()
		}
	}()
	return l.Addr().String()
}

func echoTarget(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) }

type result struct {
	*http.Response
	body string
	from urlx.Zone
	err  error
}

func (r result) kind() string {
	if r.err == nil {
		return ""
	}
	kind, _, _ := Classify(r.err)
	return kind
}

func exchange(ctx context.Context, c *Client, r Request) result {
	resp, from, err := c.Do(ctx, r)
	if err != nil {
		return result{err: err}
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	return result{resp, string(body), from, err}
}

func get(t testing.TB, c *Client, u string) result {
	t.Helper()
	r := exchange(t.Context(), c, Request{URL: u, Reach: urlx.Anywhere})
	if r.err != nil {
		t.Fatalf("GET %s: %v", u, r.err)
	}
	return r
}

// A pipeNet is a network that connects to nothing. Each address answers every
// request with itself, unless hook fails the dial.
type pipeNet struct {
	names map[string]string // addresses, between spaces
	hook  func(ctx context.Context, addr string) error

	mu            sync.Mutex
	dials, asked  []string
	open, maxOpen int
}

func (n *pipeNet) options() Options { return Options{Lookup: n.lookup, Dial: n.dial} }

func (n *pipeNet) lookup(_ context.Context, host string) (ips []netip.Addr, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.asked = append(n.asked, host)
	for ip := range strings.FieldsSeq(n.names[host]) {
		ips = append(ips, netip.MustParseAddr(ip))
	}
	if ips == nil {
		err = &net.DNSError{Name: host, IsNotFound: true}
	}
	return ips, err
}

func (n *pipeNet) dial(ctx context.Context, _, addr string) (net.Conn, error) {
	n.mu.Lock()
	n.dials = append(n.dials, addr)
	n.mu.Unlock()
	if n.hook != nil {
		if err := n.hook(ctx, addr); err != nil {
			return nil, err
		}
	}
	ours, theirs := net.Pipe()
	go func() {
		for in := bufio.NewReader(theirs); ; {
			if _, err := http.ReadRequest(in); err != nil {
				return
			}
			resp := respond(http.StatusOK)
			resp.ContentLength, resp.Body = int64(len(addr)), io.NopCloser(strings.NewReader(addr))
			_ = resp.Write(theirs)
		}
	}()
	return ours, nil
}

// count notes c as open until it is closed.
func (n *pipeNet) count(c net.Conn) net.Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.open++
	n.maxOpen = max(n.maxOpen, n.open)
	return countedConn{c, sync.OnceFunc(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.open--
	})}
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// alwaysOK is a Base that answers 200 to everything.
var alwaysOK = roundTripFunc(func(*http.Request) (*http.Response, error) { return &http.Response{StatusCode: http.StatusOK}, nil })
