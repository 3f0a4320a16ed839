package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pipecrawl/pipecrawl/internal/transport"
)

// Defaults of [Fetch].
const (
	DefaultTimeout = 30 * time.Second
	DefaultMaxBody = 32 << 20
)

// Fetch makes one request for the page. It follows no redirect and tries only
// once: a redirect becomes a link, and the scheduler retries.
//
// It downloads the bodies that the parse stage reads, and those that Download
// asks for. The zero value works; it must not be copied after first use.
type Fetch struct {
	Timeout  time.Duration // for the whole exchange, the body included
	MaxBody  int64         // in bytes, after decompression
	Assets   bool          // download style sheets
	KeepWire bool          // download every body, and fill Page.Wire

	// Download, if set, asks for further bodies. It sees the page's status and header.
	Download func(p *Page) bool

	// Client is set by a crawl, to its connections, cookies and credentials. Outside
	// one, leave it nil: the stage then makes its own, which Close frees.
	Client *transport.Client
	// Robots, if set, is obeyed by the requests of [Page.Transport].
	Robots *Robots

	once   sync.Once
	budget *semaphore.Weighted
}

func (f *Fetch) init() {
	f.once.Do(func() {
		f.Timeout = cmp.Or(f.Timeout, DefaultTimeout)
		f.MaxBody = cmp.Or(f.MaxBody, DefaultMaxBody)
		f.budget = semaphore.NewWeighted(max(bodyBudget, f.MaxBody+1))
		if f.Client == nil {
			f.Client = transport.New(transport.Options{UserAgent: "pipecrawl", Timeout: f.Timeout})
		}
	})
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
	p.fetch = f
	clock := startClock(ctx, f.Timeout)
	defer func() { p.ElapsedMS, p.downloaded = max(clock.stop().Milliseconds(), 1), int64(len(p.body.data)) }()

	resp, zone, err := f.Client.Do(clock.ctx, transport.Request{
		Method: http.MethodGet, URL: p.URL, Header: p.RequestHeader, Reach: p.Reach,
	})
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
	p.ContentType = mediaType(resp.Header.Get("Content-Type"))
	if p.succeeded() || p.Status == http.StatusNotModified {
		p.ETag, p.LastModified = resp.Header.Get("Etag"), lastModified(resp.Header)
	}
	return f.download(clock, p)
}

// lastModified leaves out a time in the second of the answer itself: the page
// could change again with no change to that time (RFC 9110, section 8.8.2.2).
func lastModified(h http.Header) string {
	if modified := h.Get("Last-Modified"); modified != h.Get("Date") {
		return modified
	}
	return ""
}

func mediaType(contentType string) string {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	return strings.ToLower(strings.TrimSpace(contentType))
}

var errTimeout = errors.New("timeout")

// A clock cancels an exchange that takes too long. Unlike a deadline, it can be
// paused while the delay is ours.
type clock struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	start   time.Time
	timeout time.Duration
}

func startClock(ctx context.Context, timeout time.Duration) *clock {
	c := &clock{start: time.Now(), timeout: timeout}
	c.ctx, c.cancel = context.WithCancelCause(transport.WithClock(ctx, c))
	c.timer = time.AfterFunc(timeout, func() { c.cancel(errTimeout) })
	return c
}

// pause runs wait off the clock.
func (c *clock) pause(wait func() error) error {
	c.timer.Stop()
	used := time.Since(c.start)
	err := wait()
	c.start = time.Now().Add(-used)
	c.timer.Reset(c.timeout - used)
	return err
}

// Pause implements [transport.Clock].
func (c *clock) Pause(wait func() error) error { return c.pause(wait) }

// hurry leaves the exchange no more than d.
func (c *clock) hurry(d time.Duration) { c.timer.Reset(min(d, c.timeout-time.Since(c.start))) }

func (c *clock) stop() time.Duration {
	c.timer.Stop()
	c.cancel(nil)
	return time.Since(c.start)
}

// explain turns a failure of the exchange into an Error. missing says what did
// not come, in case of a timeout.
func (c *clock) explain(err error, missing string) *Error {
	kind, message, retry := transport.Classify(err)
	if Kind(kind) == KindTimeout || errors.Is(context.Cause(c.ctx), errTimeout) {
		return &Error{Kind: KindTimeout, Message: fmt.Sprintf("%s in %v", missing, c.timeout), Temporary: true, cause: err}
	}
	return &Error{Kind: Kind(kind), Message: message, Temporary: retry, cause: err}
}
