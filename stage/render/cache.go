package render

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	cacheBytes   = 64 << 20
	cacheEntries = 4096
)

type cacheKey struct {
	url    string
	origin string    // the Origin header, which the answer's CORS header may repeat
	reach  urlx.Zone // so that no page gets what the address guard would refuse it
}

// A cache holds the scripts, styles, images and fonts that were used last.
type cache struct {
	mu          sync.Mutex
	entries     *simplelru.LRU[cacheKey, *response]
	size, limit int
}

func newCache(limit int) *cache {
	c := &cache{limit: limit}
	c.entries, _ = simplelru.NewLRU(cacheEntries, func(key cacheKey, r *response) { c.size -= weight(key, r) }) // fails only for size 0
	return c
}

func (c *cache) get(key cacheKey) (*response, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

// add keeps r without its cookies, which would undo newer ones.
func (c *cache) add(key cacheKey, r *response) {
	kept := &response{status: r.status, header: r.header.Clone(), body: r.body, exchange: r.exchange}
	kept.header.Del("Set-Cookie")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, kept)
	for c.size += weight(key, kept); c.size > c.limit; {
		c.entries.RemoveOldest()
	}
}

func weight(key cacheKey, r *response) int {
	n := len(key.url) + len(r.body)
	if r.exchange != nil {
		n += len(r.exchange.Wire)
	}
	for name, values := range r.header {
		for _, value := range values {
			n += len(name) + len(value)
		}
	}
	return n
}
