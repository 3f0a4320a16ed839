package transport

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"

	"github.com/pipecrawl/pipecrawl/urlx"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A passage carries a request's reach through Options.Wrap, and the zones that answered back.
type passage struct {
	reach urlx.Zone
	zones atomic.Uint32
}

type passageKey struct{}

// sendWrapped sends req through the wrapper. Whatever that asks of the inner
// transport is held to the request's reach.
func (c *Client) sendWrapped(req *http.Request, origin string, reach urlx.Zone) (*http.Response, urlx.Zone, error) {
	p := &passage{reach: reach}
	resp, err := roundTrip(c.wrapped, req.WithContext(context.WithValue(req.Context(), passageKey{}, p)))
	zones := urlx.Zone(p.zones.Load())
	if zones == 0 && textZone(origin)&reach == 0 && err == nil { // the wrapper answered by itself
		_ = resp.Body.Close()
		return nil, 0, refusal(req.URL.Hostname(), textZone(origin))
	}
	return resp, leastTrusted(cmp.Or(zones, textZone(origin))), err
}

// sendInner is the transport that is wrapped. A request that has lost its context
// may go only to public addresses.
func (c *Client) sendInner(req *http.Request) (*http.Response, error) {
	p, ok := req.Context().Value(passageKey{}).(*passage)
	if !ok {
		p = &passage{reach: urlx.Public}
	}
	resp, zone, err := c.send(req, req.URL.Scheme+"://"+req.URL.Host, p.reach)
	p.zones.Or(uint32(zone))
	return resp, err
}

// roundTrip calls a transport of the user's.
func roundTrip(t http.RoundTripper, req *http.Request) (*http.Response, error) {
	resp, err := t.RoundTrip(req)
	if err == nil && resp.Body == nil {
		resp.Body = http.NoBody // http.Client allows a RoundTripper this
	}
	return resp, err
}

func leastTrusted(zones urlx.Zone) urlx.Zone { return zones & -zones }
