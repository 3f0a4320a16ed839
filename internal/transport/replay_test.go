package transport

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestHTTP11Required(t *testing.T) {
	for name, refuse := range map[string]func(*http2.Framer, uint32) error{
		"for a stream": func(f *http2.Framer, stream uint32) error {
			return f.WriteRSTStream(stream, http2.ErrCodeHTTP11Required)
		},
		"for a connection": func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeHTTP11Required, nil) },
	} {
		var refused atomic.Int64
		s := httptest.NewUnstartedServer(http.HandlerFunc(echoTarget))
		s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		s.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, c *tls.Conn, _ http.Handler) {
			_, _ = io.CopyN(io.Discard, c, int64(len(http2.ClientPreface)))
			f := http2.NewFramer(c, c)
			for err := f.WriteSettings(); err == nil; {
				var frame http2.Frame
				if frame, err = f.ReadFrame(); err == nil && frame.Header().Type == http2.FrameHeaders {
					refused.Add(1)
					err = refuse(f, frame.Header().StreamID)
				}
			}
		}}
		s.StartTLS()
		t.Cleanup(s.Close)
		c := newClient(t, Options{TLS: trusting(t)})
		for range 3 {
			if r := get(t, c, s.URL+"/a"); r.body != "/a" || refused.Load() != 1 {
				t.Errorf("%s: got %q after %d refusals", name, r.body, refused.Load())
			}
		}
	}
}

// spoiling serves HTTP/2, and leaves all but the first request on its first connection to spoilt.
func spoiling(t *testing.T, spoilt http.HandlerFunc) (url string, c *Client) {
	var first string
	var once sync.Once
	s := serve(t, "h2", func(w http.ResponseWriter, r *http.Request) {
		if once.Do(func() { first = r.RemoteAddr }); r.RemoteAddr == first && r.RequestURI != "/first" {
			spoilt(w, r)
		}
	})
	c = newClient(t, Options{TLS: trusting(t)})
	get(t, c, s.URL+"/first")
	return s.URL + "/", c
}

func TestMisdirectedRequest(t *testing.T) {
	misdirected := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMisdirectedRequest) }
	if url, c := spoiling(t, misdirected); get(t, c, url).StatusCode != http.StatusOK {
		t.Error("it was not sent again on a new connection")
	}
	if r := get(t, newClient(t, Options{}), serve(t, "http", misdirected).URL+"/"); r.StatusCode != http.StatusMisdirectedRequest {
		t.Errorf("a 421 that stays became %d", r.StatusCode)
	}
}

func TestConnectionThatAnswersOnlyPings(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	url, c := spoiling(t, func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			w.WriteHeader(http.StatusGatewayTimeout) // in place of a second silence
			return
		}
		giveUp()
		<-r.Context().Done()
	})
	if r := exchange(ctx, c, Request{URL: url, Reach: urlx.Anywhere}); r.err == nil {
		t.Fatal("the connection answered")
	}
	if get(t, c, url).StatusCode != http.StatusOK {
		t.Error("the next request took the same connection")
	}
}
