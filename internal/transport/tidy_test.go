package transport

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	statusOK = "HTTP/1.1 200 OK\r\n"
	sized    = "Content-Length: 4\r\nX-Kept: 1\r\n\r\npage"
	chunks   = "X-Kept: 1\r\n\r\n1;x=y\r\np\r\n3\r\nage\r\n0\r\n\r\n"
)

// untidy are responses that browsers read as "page", with X-Kept.
var untidy = map[string]string{
	"clean":                    statusOK + sized,
	"a line without a colon":   statusOK + "stray words\r\n and more\r\n" + sized,
	"a bad name":               statusOK + "X (y): 1\r\n: 2\r\nÄ: 3\r\n" + sized,
	"a space before the colon": statusOK + strings.ReplaceAll(sized, ":", " :"),
	"a control character":      statusOK + "X-Note: a\x00\x01b\r\n" + sized,
	"an indented first line":   statusOK + " X-Note: 1\r\n" + sized,
	"a folded line":            statusOK + "Content-Length: 4\r\nX-Kept:\r\n\t1\r\n\r\npage",
	"a long line":              statusOK + "X-Note: " + strings.Repeat("x", 100_000) + "\r\n" + sized,
	"bare line feeds":          strings.ReplaceAll(statusOK+sized, "\r", ""),
	"lower case":               "http/1.1 200\r\n" + sized,
	"a blank line first":       "\r\n" + statusOK + sized,
	"an early hint":            "HTTP/1.1 103 Early Hints\r\nbad\r\n\r\n" + statusOK + "bad\r\n" + sized,
	"a list of lengths":        statusOK + "Content-Length: 4, 4\r\n" + sized,
	"identity":                 statusOK + "Transfer-Encoding: identity\r\n" + sized,
	"chunked twice":            statusOK + "Transfer-Encoding: chunked\r\nTransfer-Encoding: Chunked, chunked\r\n" + chunks,
	"chunked, with a length":   statusOK + "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n" + chunks,
	"a trailer":                statusOK + "Transfer-Encoding: chunked\r\n" + strings.TrimSuffix(chunks, "\r\n") + "bad trailer\r\n\r\n",
	"a CRLF after the body":    statusOK + sized + "\r\n",
	"a CRLF after the chunks":  statusOK + "Transfer-Encoding: chunked\r\n" + chunks + "\r\n\r\n",
}

// repeating answers every request with the same bytes, and counts its connections.
func repeating(t *testing.T, response string) (url string, conns *atomic.Int64) {
	conns = new(atomic.Int64)
	return "http://" + listen(t, func(c net.Conn) {
		conns.Add(1)
		for in := bufio.NewReader(c); ; {
			if _, err := http.ReadRequest(in); err != nil {
				return
			}
			_, _ = io.WriteString(c, response)
		}
	}) + "/", conns
}

func TestUntidyResponses(t *testing.T) {
	for name, response := range untidy {
		t.Run(name, func(t *testing.T) {
			url, conns := repeating(t, response)
			c := newClient(t, Options{})
			for range 3 {
				if r := get(t, c, url); r.StatusCode != http.StatusOK || r.body != "page" || r.Header.Get("X-Kept") != "1" {
					t.Fatalf("got %d %v %q", r.StatusCode, r.Header, r.body)
				}
			}
			if conns.Load() != 1 {
				t.Errorf("three requests took %d connections", conns.Load())
			}
		})
	}
}

func TestUntidyResponsesByteByByte(t *testing.T) {
	for name, response := range untidy {
		c := newTidyConn(nil)
		c.in.Reset(iotest.OneByteReader(strings.NewReader(response + response)))
		for in, pages := bufio.NewReader(c), 0; pages < 2; {
			resp, err := http.ReadResponse(in, nil)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if body, err := io.ReadAll(resp.Body); resp.StatusCode == http.StatusOK {
				if pages++; string(body) != "page" || err != nil {
					t.Errorf("%s: got %q, %v", name, body, err)
				}
			}
		}
	}
}

func TestBodiesInDoubt(t *testing.T) {
	c := newClient(t, Options{})
	for _, response := range []string{statusOK + "Content-Length: 5\r\n" + sized, statusOK + "Transfer-Encoding: gzip, chunked\r\n" + chunks} {
		url, _ := repeating(t, response)
		if r := exchange(t.Context(), c, Request{URL: url, Reach: urlx.Anywhere}); r.kind() != "protocol" {
			t.Errorf("%q: got %q, %v", response, r.body, r.err)
		}
	}
	url, _ := repeating(t, statusOK+sized+" that is longer than it says")
	for range 3 {
		if r := get(t, c, url); r.body != "page" {
			t.Errorf("after a body that was too long: %q", r.body)
		}
	}
}

func TestResponsesWithoutABody(t *testing.T) {
	for method, status := range map[string]string{http.MethodHead: statusOK, http.MethodGet: "HTTP/1.1 304 Not Modified\r\n"} {
		url, conns := repeating(t, status+"bad\r\nContent-Length: 9\r\n\r\n")
		c := newClient(t, Options{})
		for range 3 {
			if r := exchange(t.Context(), c, Request{Method: method, URL: url, Reach: urlx.Anywhere}); r.err != nil || conns.Load() != 1 {
				t.Fatalf("%s: %v, on connection %d", method, r.err, conns.Load())
			}
		}
	}
}
