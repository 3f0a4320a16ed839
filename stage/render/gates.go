package render

import (
	"context"
	"sync"
)

// gates let one in at a time for each key. The zero value works.
type gates struct {
	shut sync.Map // cacheKey to a channel that is closed when the gate opens
}

// enter waits until nobody else is inside.
func (g *gates) enter(ctx context.Context, key cacheKey) (leave func(), err error) {
	left := make(chan struct{})
	for {
		other, taken := g.shut.LoadOrStore(key, left)
		if !taken {
			return func() { g.shut.Delete(key); close(left) }, nil
		}
		select {
		case <-other.(chan struct{}): //nolint:errcheck // it is nothing else
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
