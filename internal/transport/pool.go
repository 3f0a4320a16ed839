package transport

import (
	"container/list"
	"context"
	"io"
	"net/http"
	"net/url"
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
	connect connectFunc
	maxIdle int
	closed  atomic.Bool

	mu       sync.Mutex
	byOrigin map[string][]*conn // every open connection
	idle     list.List          // those without users, longest idle first
}

// A connectFunc opens a connection for u and reports the zones it may lead to.
type connectFunc func(ctx context.Context, u *url.URL, reach urlx.Zone) (*http.ClientConn, urlx.Zone, error)

type conn struct {
	*http.ClientConn
	origin string
	zones  urlx.Zone // one zone, unless a proxy chooses among several addresses

	// The pool's lock guards these.
	proven    bool // it has answered, so an HTTP/2 server's stream limit is known
	users     int
	idleSince time.Time
	idleEntry *list.Element
}

func newPool(connect connectFunc, concurrency, perHost int) *pool {
	return &pool{
		connect:  connect,
		maxIdle:  max(64, concurrency, min(concurrency*perHost, 512)),
		byOrigin: map[string][]*conn{},
	}
}

// roundTrip sends req on a connection within reach. A server may close a
// connection just as it is reused, so a GET or HEAD that meets that is sent
// once more: it is no failure of the URL.
func (p *pool) roundTrip(req *http.Request, origin string, reach urlx.Zone) (*http.Response, urlx.Zone, error) {
	replayable := req.Body == nil && (req.Method == http.MethodGet || req.Method == http.MethodHead)
	c := p.reuse(origin, reach)
	for {
		fresh := c == nil
		if fresh {
			var err error
			if c, err = p.open(req, origin, reach); err != nil {
				return nil, 0, err
			}
		}
		resp, err := c.RoundTrip(req)
		if err == nil {
			if fresh {
				p.mu.Lock()
				c.proven = true
				p.mu.Unlock()
			}
			resp.Body = &pooledBody{ReadCloser: resp.Body, ctx: req.Context(), pool: p, conn: c}
			return resp, c.zones & -c.zones, nil // of several zones, the least trusted
		}
		p.release(c)
		if req.Context().Err() != nil {
			return nil, 0, context.Cause(req.Context())
		}
		if fresh || !replayable || !stale(err) {
			return nil, 0, err
		}
		c = nil
	}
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
		if c.proven && !expired && c.Available() > 0 && c.Reserve() == nil {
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

func (p *pool) open(req *http.Request, origin string, reach urlx.Zone) (*conn, error) {
	cc, zones, err := p.connect(req.Context(), req.URL, reach)
	if err != nil {
		return nil, err
	}
	c := &conn{ClientConn: cc, origin: origin, zones: zones, users: 1}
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
	case !c.proven || c.Err() != nil:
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

// A pooledBody releases its connection when it is closed.
type pooledBody struct {
	io.ReadCloser
	ctx  context.Context
	pool *pool
	conn *conn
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
	b.once.Do(func() { b.pool.release(b.conn) })
	return err
}
