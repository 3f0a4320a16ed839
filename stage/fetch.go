package stage

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/format/header"
	"github.com/pipecrawl/pipecrawl/internal/transport"
)

// ErrUnarchived is what a transport that replays an archive returns for a request that is not in it.
var ErrUnarchived = transport.ErrUnarchived

// Fetch makes one request for the page. It follows no redirect and tries only
// once: a redirect becomes a link, and the scheduler retries.
//
// It downloads the bodies of the page's [Media], and those that Download
// asks for. The zero value works; it must not be copied after first use.
type Fetch struct {
	Timeout  time.Duration // for the whole exchange, the body included; default 30s
	MaxBody  int64         // in bytes, after decompression; default 32 MiB
	KeepWire bool          // download every body, and fill Page.Wire

	// Download, if set, asks for further bodies. It sees the page's status and header.
	Download func(p *Page) bool

	// Client is for the crawl to set: leave it nil. A stage that is given to Replace
	// gets the crawl's connections, cookies and credentials. Any other makes its own
	// connections, which Close frees.
	Client *transport.Client

	once   sync.Once
	budget *semaphore.Weighted
}

func (f *Fetch) init() {
	f.once.Do(func() {
		f.Timeout = cmp.Or(f.Timeout, bound.DefaultTimeout)
		f.MaxBody = cmp.Or(f.MaxBody, bound.DefaultBody)
		f.budget = semaphore.NewWeighted(max(bodyBudget, f.MaxBody+1))
		if f.Client == nil {
			f.Client = transport.New(transport.Options{UserAgent: "pipecrawl", Timeout: f.Timeout})
		}
	})
}

// Step returns the step "fetch".
func (f *Fetch) Step(workers int) Step {
	return Step{Name: "fetch", Stage: f, Role: Fetches, Workers: workers}
}

// Close closes the stage's connections.
func (f *Fetch) Close() error {
	f.init()
	f.Client.Close()
	return nil
}

// Process implements [Stage].
func (f *Fetch) Process(ctx context.Context, p *Page) error {
	f.init()
	p.SetBody(nil) // in case an earlier step has set one
	p.fetch, p.body, p.downloaded = f, buffer{}, 0
	clock := startClock(ctx, f.Timeout)
	defer func() {
		p.ElapsedMS, p.downloaded = max(clock.stop().Milliseconds(), 1), max(p.downloaded, int64(len(p.body.data)))
	}()

	resp, zone, err := f.Client.Do(clock.ctx, p.request())
	if err != nil {
		return clock.explain(err, "no response")
	}
	defer resp.Body.Close() //nolint:errcheck // only read from
	p.Response, p.Zone, p.Status = resp, zone, resp.StatusCode

	if isRedirect(resp) {
		_ = f.download(clock, p) // the redirect holds, whatever becomes of its body
		p.Bytes = 0
		return p.redirect()
	}
	p.ContentType, _ = header.ContentType(resp.Header["Content-Type"])
	if p.succeeded() || p.Status == http.StatusNotModified {
		p.ETag, p.LastModified = resp.Header.Get("Etag"), lastModified(resp.Header)
	}
	return f.download(clock, p)
}

func (p *Page) request() transport.Request {
	r := transport.Request{URL: p.URL, Header: p.RequestHeader, Reach: p.Reach}
	if p.Request.Sends() {
		r.Method, r.Body = p.Request.Method, strings.NewReader(p.Request.Body)
		if p.Request.ContentType != "" {
			r.Header = http.Header{"Content-Type": {p.Request.ContentType}}
			maps.Copy(r.Header, p.RequestHeader)
		}
	}
	return r
}

// lastModified leaves out a time in the second of the answer itself: the page
// could change again with no change to that time (RFC 9110, section 8.8.2.2).
func lastModified(h http.Header) string {
	if modified := h.Get("Last-Modified"); modified != h.Get("Date") {
		return modified
	}
	return ""
}
