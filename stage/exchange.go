package stage

import (
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// An Exchange is a request and its response as they were sent, for an archive.
// Pages may share one, so it is never changed.
type Exchange struct {
	Method, URL string
	Header      http.Header // of the request, without secrets
	Body        []byte      // of the request
	Started     time.Time

	Response *http.Response // its body is closed
	Wire     []byte         // as in a Page
	WireCut  Kind
}

// Exchange returns the page's own exchange. It is nil unless there was a
// response, and the fetch step has KeepWire.
func (p *Page) Exchange() *Exchange {
	if p.Response == nil || p.Wire == nil {
		return nil
	}
	url, _ := urlx.CutFragment(p.URL)
	x := &Exchange{
		Method: http.MethodGet, URL: url, Header: p.PublicRequestHeader(), Started: time.Now().Add(-time.Duration(p.ElapsedMS) * time.Millisecond),
		Response: p.Response, Wire: p.Wire, WireCut: p.WireCut,
	}
	if p.Request.Sends() {
		x.Method, x.Body = p.Request.Method, []byte(p.Request.Body)
	}
	return x
}

// ExchangeOf returns the exchange of a response from [Page.Transport] whose body has
// been closed, to add to the page's Exchanges. It is nil unless the fetch step has KeepWire.
func ExchangeOf(resp *http.Response) *Exchange {
	if b, ok := resp.Body.(*pageBody); ok {
		return b.exchange
	}
	return nil
}

// plainHeaders are those of a script's request that hold no secret. It may put one in any other.
var plainHeaders = []string{"Accept", "Accept-Encoding", "Content-Type", "Origin", "Range", "Referer", "User-Agent"}

// A tap keeps what is read of a response's body in its exchange.
type tap struct {
	io.ReadCloser
	*Exchange
	clock *clock
	limit int64
}

// tap returns the exchange of a request by a page's transport, and has the response's body fill it.
func (f *Fetch) tap(url string, body []byte, resp *http.Response, c *clock) *Exchange {
	x := &Exchange{Method: resp.Request.Method, URL: url, Header: http.Header{}, Body: body, Started: c.start, Response: new(*resp), WireCut: KindTooLarge}
	for name, values := range resp.Request.Header {
		if slices.Contains(plainHeaders, name) && !f.Client.Secret(name) {
			x.Header[name] = values
		}
	}
	x.Response.Header, x.Response.Body, x.Response.Request = resp.Header.Clone(), http.NoBody, nil
	resp.Body = &tap{resp.Body, x, c, f.MaxBody}
	return x
}

func (t *tap) Read(b []byte) (int, error) {
	n, err := t.ReadCloser.Read(b)
	room := t.limit - int64(len(t.Wire))
	switch t.Wire = append(t.Wire, b[:min(int64(n), max(room, 0))]...); {
	case int64(n) > room:
		t.limit = -1 // it stays cut
	case err == io.EOF:
		t.WireCut = ""
	case err != nil:
		t.WireCut = t.clock.cut(err)
	}
	return n, err
}
