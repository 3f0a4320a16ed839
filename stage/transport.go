package stage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Gate holds the requests that stages make to robots.txt and the limits of their hosts.
type Gate interface {
	// Await returns when a request for url, which may go to reach, may start, with the
	// context to make it in. The request counts as in flight until ctx is done.
	Await(ctx context.Context, url string, reach urlx.Zone) (context.Context, error)
}

// Transport returns a way to make further requests on behalf of a fetched page,
// such as for its images or scripts. They are held to the rules for its links:
// the address guard, credentials only to a seed's origin and, in a crawl,
// robots.txt. They get no records. Bodies are decompressed.
//
// In a crawl they take turns with the other requests to their host, and each keeps
// its place until its body is closed. The fetch step's timeout counts from its turn.
// The transport is safe for concurrent use, and works until the crawl ends.
func (p *Page) Transport() http.RoundTripper {
	return &pageTransport{page: &Page{Record: Record{URL: p.URL}, Zone: p.Zone, Allowed: p.Allowed, Gate: p.Gate, fetch: p.fetch}}
}

type pageTransport struct{ page *Page }

func (t *pageTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte // read whole, to be sent with its length: many servers take no chunks
	if req.Body != nil {
		var err error
		body, err = io.ReadAll(req.Body)
		if err = errors.Join(err, req.Body.Close()); err != nil {
			return nil, err
		}
	}
	fetch := t.page.fetch
	if fetch == nil {
		return nil, errors.New("the page has not passed the fetch stage")
	}
	url, err := urlx.Seed(req.URL.String())
	if err != nil {
		return nil, err
	}
	url = urlx.Normalizer{}.Clean(url)
	reach := t.page.LinkReach(url)
	ctx, clock, err := t.await(req.Context(), url, reach)
	if err != nil {
		return nil, err
	}
	resp, _, err := fetch.Client.Do(ctx, transport.Request{
		Method: req.Method, URL: url, Header: req.Header, Body: bytes.NewReader(body), Reach: reach, For: t.page.URL,
	})
	if err != nil {
		defer clock.stop()
		return nil, clock.explain(err, "no response")
	}
	answer := &pageBody{clock: clock}
	if fetch.KeepWire {
		answer.exchange = fetch.tap(url, body, resp, clock)
	}
	answer.Reader, answer.wire = resp.Body, resp.Body
	if coding := contentEncoding(resp); coding != "" {
		decoded, err := transport.Decode(resp.Body, coding)
		if err != nil {
			return nil, errors.Join(err, answer.Close())
		}
		answer.Reader, answer.decoder, resp.ContentLength = decoded, decoded, -1
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
	}
	resp.Body, resp.Request = answer, req // the request that was sent holds credentials
	return resp, nil
}

// await waits for a request's turn, which lasts until the clock stops or runs out.
func (t *pageTransport) await(ctx context.Context, url string, reach urlx.Zone) (context.Context, *clock, error) {
	clock := startClock(ctx, t.page.fetch.Timeout)
	if t.page.Gate == nil {
		return clock.ctx, clock, nil
	}
	err := clock.Pause(func() (err error) {
		ctx, err = t.page.Gate.Await(clock.ctx, url, reach)
		return err
	})
	if err != nil {
		clock.stop()
	}
	return ctx, clock, err
}

type pageBody struct {
	io.Reader
	wire, decoder io.Closer
	clock         *clock
	exchange      *Exchange
}

func (b *pageBody) Close() error {
	defer b.clock.stop()
	err := b.wire.Close()
	if b.decoder != nil {
		err = errors.Join(err, b.decoder.Close())
	}
	return err
}

// PublicRequestHeader returns the header of the page's request as it was sent,
// without cookies, credentials and the headers that the user added.
func (p *Page) PublicRequestHeader() http.Header {
	header := http.Header{}
	if p.fetch != nil && p.Response != nil && p.Response.Request != nil {
		for name, values := range p.Response.Request.Header {
			if !p.fetch.Client.Secret(name) {
				header[name] = values
			}
		}
	}
	return header
}

// ScriptCookies returns the crawl's cookies that the page's scripts may read. Those
// that a Config.Jar of yours starts with are not among them, as they may be HttpOnly.
func (p *Page) ScriptCookies() []*http.Cookie {
	if p.fetch == nil {
		return nil
	}
	return p.fetch.Client.ScriptCookies(p.URL)
}
