package transport

import (
	"container/list"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxIdleTime is how long an unused connection is trusted to be alive.
const maxIdleTime = time.Minute

// A pool reuses connections. It stands in for http.Transport's, which cannot
// choose a connection by its address, puts no bound on idle HTTP/2 connections
// and lets a dial outlive its request.
type pool struct {
	dialer  *dialer
	slots   int // at each address
	maxIdle int
	closed  atomic.Bool

	mu       sync.Mutex
	byOrigin map[string][]*conn // every open connection
	idle     list.List          // those without users, longest idle first
}

type conn struct {
	*http.ClientConn
	origin, address string
	zones           urlx.Zone            // one zone, unless a proxy chooses among several addresses
	tls             *tls.ConnectionState // nil for http
	tidy            *tidyConn            // nil for HTTP/2

	// The pool's lock guards these.
	reusable  bool // it has answered, so an HTTP/2 server's stream limit is known, and has not failed since
	users     int
	idleSince time.Time
	idleEntry *list.Element
}

func newPool(d *dialer, concurrency, perHost int) *pool {
	return &pool{
		dialer:   d,
		slots:    max(perAddress, perHost),
		maxIdle:  max(64, concurrency, min(concurrency*perHost, 512)),
		byOrigin: map[string][]*conn{},
	}
}

// roundTrip sends req on a connection within reach, when its server has a slot.
func (p *pool) roundTrip(req *http.Request, origin string, reach urlx.Zone) (*http.Response, urlx.Zone, error) {
	plan := sync.OnceValues(func() (*route, error) { return p.dialer.plan(req.Context(), req.URL, reach) })
	address, known := p.addressOf(origin)
	if !known {
		r, err := plan()
		if err != nil {
			return nil, 0, err
		}
		address = r.address()
	}
	free, err := addresses.take(req.Context(), address, p.slots)
	if err != nil {
		return nil, 0, err
	}
	resp, c, err := p.exchange(req, origin, reach, plan)
	if err != nil {
		free()
		return nil, 0, err
	}
	resp.Body, resp.TLS = &pooledBody{ReadCloser: resp.Body, ctx: req.Context(), pool: p, conn: c, free: free}, c.tls
	return resp, leastTrusted(c.zones), nil
}

// exchange returns a response and its connection. Where the fault is the
// connection's and not the URL's, a GET or HEAD is sent again on a new one: the
// server had just closed it, wants HTTP/1.1, or answers 421.
func (p *pool) exchange(req *http.Request, origin string, reach urlx.Zone, plan func() (*route, error)) (*http.Response, *conn, error) {
	replayable := req.Body == nil && (req.Method == http.MethodGet || req.Method == http.MethodHead)
	const maxTries = 3
	c := p.reuse(origin, reach)
	for tries := 1; ; c, tries = nil, tries+1 {
		fresh := c == nil
		if fresh {
			var err error
			if c, err = p.open(req.Context(), origin, plan); err != nil {
				return nil, nil, err
			}
		}
		if c.tidy != nil {
			c.tidy.bodiless.Store(req.Method == http.MethodHead)
		}
		resp, err := c.RoundTrip(req)
		// An HTTP/2 connection may answer pings and no requests, so any failure retires it.
		works := err == nil && resp.StatusCode != http.StatusMisdirectedRequest
		if fresh || !works {
			p.mu.Lock()
			c.reusable = works
			p.mu.Unlock()
		}
		if works || err == nil && (tries > 1 || !replayable) {
			return resp, c, nil
		}
		again := true
		switch {
		case err == nil:
			_ = resp.Body.Close()
		case req.Context().Err() != nil:
			err, again = context.Cause(req.Context()), false
		case mentions(err, "HTTP_1_1_REQUIRED"):
			p.dialer.avoidHTTP2(req.URL)
		default:
			again = !fresh && stale(err)
		}
		if p.release(c); !again || !replayable || tries == maxTries {
			return nil, nil, err
		}
	}
}

// addressOf returns the address of an origin that has a connection, which spares a lookup.
func (p *pool) addressOf(origin string) (address string, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conns := p.byOrigin[origin]; len(conns) > 0 {
		return conns[0].address, true
	}
	return "", false
}

// reuse reserves an open connection, or returns nil.
func (p *pool) reuse(origin string, reach urlx.Zone) *conn {
	var spent []*conn
	defer func() { closeAll(spent) }()
	p.mu.Lock()
	defer p.mu.Unlock()
	var found *conn
	for _, c := range p.byOrigin[origin] {
		if c.zones&^reach != 0 {
			continue
		}
		expired := c.users == 0 && time.Since(c.idleSince) > maxIdleTime
		if c.reusable && !expired && c.Available() > 0 && c.Reserve() == nil {
			found = c
			break
		}
		if c.users == 0 {
			spent = append(spent, c)
		}
	}
	for _, c := range spent {
		p.forget(c)
	}
	if found != nil {
		p.wake(found)
		found.users++
	}
	return found
}

func (p *pool) open(ctx context.Context, origin string, plan func() (*route, error)) (*conn, error) {
	r, err := plan()
	if err != nil {
		return nil, err
	}
	c, err := p.dialer.connect(ctx, r)
	if err != nil {
		return nil, err
	}
	c.origin, c.users = origin, 1
	p.mu.Lock()
	closed := p.closed.Load()
	if !closed {
		p.byOrigin[origin] = append(p.byOrigin[origin], c)
	}
	p.mu.Unlock()
	if closed {
		_ = c.Close()
		return nil, context.Canceled
	}
	return c, nil
}

// release ends one use of c. If that leaves too many idle connections, it
// closes the oldest.
func (p *pool) release(c *conn) {
	var spent *conn
	p.mu.Lock()
	c.users--
	switch {
	case c.users > 0 || p.closed.Load():
	case !c.reusable || c.Err() != nil:
		spent = c
	default:
		c.idleSince, c.idleEntry = time.Now(), p.idle.PushBack(c)
		if p.idle.Len() > p.maxIdle {
			spent = p.idle.Front().Value.(*conn)
		}
	}
	if spent != nil {
		p.forget(spent)
	}
	p.mu.Unlock()
	if spent != nil {
		_ = spent.Close()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed.Store(true)
	all := p.byOrigin
	p.byOrigin = nil
	p.mu.Unlock()
	for _, conns := range all {
		closeAll(conns)
	}
}

// wake takes c off the idle list. The caller holds the lock.
func (p *pool) wake(c *conn) {
	if c.idleEntry != nil {
		p.idle.Remove(c.idleEntry)
		c.idleEntry = nil
	}
}

// forget takes c out of the pool. The caller holds the lock, and closes c
// without it, since closing TLS writes to the network.
func (p *pool) forget(c *conn) {
	p.wake(c)
	p.byOrigin[c.origin] = slices.DeleteFunc(p.byOrigin[c.origin], func(other *conn) bool { return other == c })
	if len(p.byOrigin[c.origin]) == 0 {
		delete(p.byOrigin, c.origin)
	}
}

func closeAll(conns []*conn) {
	for _, c := range conns {
		_ = c.Close()
	}
}

// A pooledBody releases its connection and its slot when it is closed.
type pooledBody struct {
	io.ReadCloser
	ctx  context.Context
	pool *pool
	conn *conn
	free func() // its slot
	once sync.Once
}

// Read distrusts an end that comes after we hung up: a server that sees TLS
// close may finish its response neatly, just before the socket closes.
func (b *pooledBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	switch {
	case err == nil:
	case b.ctx.Err() != nil:
		err = context.Cause(b.ctx)
	case b.pool.closed.Load():
		err = context.Canceled
	}
	return n, err
}

func (b *pooledBody) Close() error {
	err := b.ReadCloser.Close()
	b.once.Do(func() {
		b.pool.release(b.conn)
		b.free()
	})
	return err
}
