package stage

import (
	"errors"
	"io"
	"net/http"

	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Transport returns a way to make further requests on behalf of a fetched page,
// such as for its images or scripts. They are held to the rules for its links:
// the address guard, credentials only to a seed's origin, and robots.txt. They
// are not paced by the scheduler, and get no records. Bodies are decompressed.
//
// It is safe for concurrent use, and works until the crawl ends.
func (p *Page) Transport() http.RoundTripper {
	return pageTransport{&Page{Record: Record{URL: p.URL}, Zone: p.Zone, Allowed: p.Allowed, fetch: p.fetch}}
}

type pageTransport struct{ page *Page }

func (t pageTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close() //nolint:errcheck // only read from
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
	if robots := fetch.Robots; robots != nil && robots.Binds(url) {
		rules := robots.Cached(urlx.Origin(url))
		if rules == nil {
			rules = robots.Load(req.Context(), urlx.Origin(url), reach, false)
		}
		if verdict := rules.Test(url); !verdict.Allowed {
			return nil, errors.New("robots.txt forbids it: " + verdict.String())
		}
	}
	resp, _, err := fetch.Client.Do(req.Context(), transport.Request{
		Method: req.Method, URL: url, Header: req.Header, Body: req.Body, Reach: reach,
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
