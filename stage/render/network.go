package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/pipecrawl/pipecrawl/stage"
)

// perPage bounds a page's requests at once, and so the bodies that it holds.
const perPage = 8

// A response is whole and decompressed. Pages share it, so it is never changed.
type response struct {
	status int
	header http.Header
	body   []byte

	exchange *stage.Exchange // if the crawl keeps those
}

// A network is what the requests of all pages have in common.
type network struct {
	maxBody int64
	loading gates // so that pages which need the same file wait for one request
	cache   *cache
}

func newNetwork(o Options) *network {
	return &network{maxBody: o.MaxBody, cache: newCache(cacheBytes)}
}

// A client makes the requests of one page.
type client struct {
	*network
	page      *stage.Page
	document  *response
	userAgent string
	transport http.RoundTripper
	slots     *semaphore.Weighted
}

func (n *network) client(p *stage.Page) *client {
	return &client{
		network: n, page: p, document: document(p), transport: p.Transport(), slots: semaphore.NewWeighted(perPage),
		userAgent: cmp.Or(p.PublicRequestHeader().Get("User-Agent"), "pipecrawl"),
	}
}

// document returns the response that the browser loads the page from.
func document(p *stage.Page) *response {
	r := &response{status: http.StatusOK, header: http.Header{}, body: p.Body()}
	maps.Copy(r.header, p.Header())
	for _, name := range []string{"Content-Encoding", "Content-Length", "Content-Disposition"} {
		r.header.Del(name)
	}
	// Where nothing names the type or the charset, the browser must not guess anew.
	if text := p.UTF8(); p.Resolver().Query == nil {
		r.body = text
		r.header.Set("Content-Type", p.ContentType+"; charset=utf-8")
	} else if r.header.Get("Content-Type") == "" {
		r.header.Set("Content-Type", p.ContentType)
	}
	return r
}

// do answers a request. If it is shared, other pages are likely to make it too.
func (c *client) do(req *http.Request, shared bool) (*response, error) {
	if !shared || req.Method != http.MethodGet {
		return c.send(req)
	}
	url := req.URL.String()
	key := cacheKey{url: url, origin: req.Header.Get("Origin"), reach: c.page.LinkReach(url)}
	leave, err := c.loading.enter(req.Context(), key)
	if err != nil {
		return nil, err
	}
	defer leave()
	if r, ok := c.cache.get(key); ok {
		return r, nil
	}
	r, err := c.send(req)
	if err == nil && lasting(r) {
		c.cache.add(key, r)
	}
	return r, err
}

// lasting reports whether a response may stand for the rest of the crawl.
func lasting(r *response) bool {
	switch r.status {
	case http.StatusOK, http.StatusMovedPermanently, http.StatusPermanentRedirect, http.StatusNotFound, http.StatusGone:
		return !strings.Contains(strings.ToLower(strings.Join(r.header["Cache-Control"], ",")), "no-store")
	}
	return false
}

func (c *client) send(req *http.Request) (*response, error) {
	if err := c.slots.Acquire(req.Context(), 1); err != nil {
		return nil, err
	}
	defer c.slots.Release(1)
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, c.maxBody+1))
	_ = resp.Body.Close() // only read from
	if err != nil {
		return nil, err
	}
	if int64(len(body)) > c.maxBody {
		return nil, fmt.Errorf("the body is over the limit of %d bytes", c.maxBody)
	}
	return &response{status: resp.StatusCode, header: resp.Header, body: body, exchange: stage.ExchangeOf(resp)}, nil
}
