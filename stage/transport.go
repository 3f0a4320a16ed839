package stage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"golang.org/x/sync/singleflight"

	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Transport returns a way to make further requests on behalf of a fetched page,
// such as for its images or scripts. They are held to the rules for its links:
// the address guard, credentials only to a seed's origin, and robots.txt. They
// are not paced by the scheduler, and get no records. Bodies are decompressed.
//
// Only a request's context limits its time. The transport is safe for concurrent
// use, and works until the crawl ends.
func (p *Page) Transport() http.RoundTripper {
	return &pageTransport{page: &Page{Record: Record{URL: p.URL}, Zone: p.Zone, Allowed: p.Allowed, fetch: p.fetch}}
}

type pageTransport struct {
	page    *Page
	loading singleflight.Group // of robots.txt, by origin
}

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
	if err := t.askRobots(req.Context(), url, reach); err != nil {
		return nil, err
	}
	resp, _, err := fetch.Client.Do(req.Context(), transport.Request{
		Method: req.Method, URL: url, Header: req.Header, Body: bytes.NewReader(body), Reach: reach, For: t.page.URL,
	})
	if err != nil {
		return nil, err
	}
	if coding := contentEncoding(resp); coding != "" {
		decoded, err := transport.Decode(resp.Body, coding)
		if err != nil {
			return nil, errors.Join(err, resp.Body.Close())
		}
		resp.Body, resp.ContentLength = decodedBody{decoded, resp.Body}, -1
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
	}
	resp.Request = req // the one that was sent holds credentials
	return resp, nil
}

// askRobots returns an error unless robots.txt lets url be requested.
func (t *pageTransport) askRobots(ctx context.Context, url string, reach urlx.Zone) error {
	robots, origin := t.page.fetch.Robots, urlx.Origin(url)
	if robots == nil || !robots.Binds(url) {
		return nil
	}
	loaded, _, _ := t.loading.Do(origin, func() (any, error) { return robots.Load(ctx, origin, reach, false), nil })
	rules := loaded.(*Rules) //nolint:errcheck // it is nothing else
	switch verdict := rules.Test(url); {
	case verdict.Allowed:
		return nil
	case rules.Err == nil:
		return errors.New("robots.txt forbids it: " + verdict.String())
	case rules.Err.Kind == KindPrivate:
		return rules.Err
	default:
		return errors.New(verdict.String())
	}
}

type decodedBody struct {
	io.ReadCloser
	wire io.Closer
}

func (b decodedBody) Close() error { return errors.Join(b.wire.Close(), b.ReadCloser.Close()) }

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
