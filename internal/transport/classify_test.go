package transport

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestClassify(t *testing.T) {
	reply := func(text string) string {
		return "http://" + listen(t, func(c net.Conn) {
			_, _ = http.ReadRequest(bufio.NewReader(c))
			_, _ = io.WriteString(c, text)
		})
	}
	reset := "http://" + listen(t, func(c net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(c))
		_ = c.(*net.TCPConn).SetLinger(0)
	})
	faults := func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "-body") {
			w.(http.Flusher).Flush()
		}
		switch strings.TrimSuffix(r.URL.Path, "-body") {
		case "/abort":
			panic(http.ErrAbortHandler)
		case "/stall":
			<-r.Context().Done()
		case "/header":
			w.Header()["X-Big"] = strings.Split(strings.Repeat(strings.Repeat("p", 1000)+" ", 1100), " ")
		}
	}
	h1, h2 := serve(t, "http", faults).URL, serve(t, "h2", faults).URL
	const ok = "HTTP/1.1 200 OK\r\n"
	c := newClient(t, Options{
		TLS: trusting(t),
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			return nil, &net.DNSError{Name: host, Err: "server misbehaving", IsNotFound: host == "missing.test"}
		},
		Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			if addr == "203.0.113.1:80" {
				return nil, &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
			}
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
	})
	for name, tc := range map[string]struct {
		url, kind string
		retry     bool
	}{
		"no such host":      {"http://missing.test/", "dns", false},
		"DNS failure":       {"http://flaky.test/", "dns", true},
		"refused":           {"http://203.0.113.1/", "connect", true},
		"wrong certificate": {strings.Replace(h2, "127.0.0.1", "a.localhost", 1) + "/", "tls", false},
		"not TLS":           {strings.Replace(h1, "http:", "https:", 1) + "/", "tls", false},
		"no answer":         {reply("") + "/", "reset", true},
		"reset":             {reset + "/", "reset", true},
		"cut header":        {reply(ok+"A: b\r\n") + "/", "reset", true},
		"cut body":          {reply(ok+"Content-Length: 9\r\n\r\nabc") + "/", "reset", true},
		"cut chunk":         {reply(ok+"Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n") + "/", "reset", true},
		"h2 abort":          {h2 + "/abort", "reset", true},
		"h2 abort in body":  {h2 + "/abort-body", "reset", true},
		"stall":             {h1 + "/stall", "timeout", true},
		"stall in body":     {h1 + "/stall-body", "timeout", true},
		"h2 stall":          {h2 + "/stall", "timeout", true},
		"h2 stall in body":  {h2 + "/stall-body", "timeout", true},
		"large header":      {h1 + "/header", "too_large", false},
		"h2 large header":   {h2 + "/header", "too_large", false},
		"not HTTP":          {reply("SSH-2.0 timed out\r\n") + "/", "protocol", false},
		"bad status":        {reply("HTTP/1.1 s3cret\r\n\r\n") + "/", "protocol", false},
		"bad length":        {reply(ok+"Content-Length: 1, 2\r\n\r\n") + "/", "protocol", false},
		"bad chunk":         {reply(ok+"Transfer-Encoding: chunked\r\n\r\nzz\r\n") + "/", "protocol", false},
		"other scheme":      {"ftp://a.test/", "protocol", false},
	} {
		wait := time.Minute
		if tc.kind == "timeout" {
			wait = 50 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		r := exchange(ctx, c, Request{URL: tc.url, Reach: urlx.Anywhere})
		cancel()
		if r.err == nil {
			t.Errorf("%s: no error", name)
			continue
		}
		kind, message, retry := Classify(r.err)
		if t.Logf("%s: %s", name, message); kind != tc.kind || retry != tc.retry || strings.Contains(message, "s3cret") {
			t.Errorf("%s: got %s, retry %v, for %v", name, kind, retry, r.err)
		}
	}
}

func TestMessageIsOnePlainLine(t *testing.T) {
	for _, tc := range []struct {
		err  error
		want string
	}{
		{errors.New("via http://u:s3cret@proxy\n\x1b[31m"), "via http://proxy  [31m"},
		{errors.New(`bad token: "s3cret"`), "bad token"},
		{&url.Error{Op: "Get", URL: "http://a.test/?s3cret", Err: errors.New("no route")}, "no route"},
		{errors.New(strings.Repeat("é", 300)), strings.Repeat("é", 199) + "…"},
	} {
		if kind, message, _ := Classify(tc.err); kind != "network" || message != tc.want {
			t.Errorf("got %s, %q, want %q", kind, message, tc.want)
		}
	}
}

func TestProtocolSwitchHasNoBody(t *testing.T) {
	addr := listen(t, func(c net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(c))
		_, _ = io.WriteString(c, "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\nframe")
	})
	if r := get(t, newClient(t, Options{}), "http://"+addr+"/"); r.StatusCode != http.StatusSwitchingProtocols || r.body != "" {
		t.Errorf("got %d %q", r.StatusCode, r.body)
	}
}
