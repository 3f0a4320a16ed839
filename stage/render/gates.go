package render

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// gates let so many in at once for each key. A key that is not in use takes no memory.
type gates[K comparable] struct {
	width int
	mu    sync.Mutex
	inUse map[K]*gate
}

type gate struct {
	*semaphore.Weighted
	users int // inside or waiting
}

func newGates[K comparable](width int) *gates[K] {
	return &gates[K]{width: width, inUse: map[K]*gate{}}
}

// enter waits for a place, which leave gives up.
func (g *gates[K]) enter(ctx context.Context, key K) (leave func(), err error) {
	one := g.use(key, 1)
	if err := one.Acquire(ctx, 1); err != nil {
		g.use(key, -1)
		return nil, err
	}
	return func() {
		one.Release(1)
		g.use(key, -1)
	}, nil
}

func (g *gates[K]) use(key K, change int) *gate {
	g.mu.Lock()
	defer g.mu.Unlock()
	one := g.inUse[key]
	if one == nil {
		one = &gate{Weighted: semaphore.NewWeighted(int64(g.width))}
		g.inUse[key] = one
	}
	if one.users += change; one.users == 0 {
		delete(g.inUse, key)
	}
	return one
}
