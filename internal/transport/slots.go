package transport

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// perAddress is the most requests at once to one address and port, however many
// names it has, unless Options.PerHost is higher.
const perAddress = 16

// capacity is that of an address. A request takes a share of it by its client's limit.
const capacity = 1 << 40

// addresses are shared by all the clients of the process.
var addresses = slots{byAddress: map[string]*turnstile{}}

// slots bound the requests in flight to each address.
type slots struct {
	mu        sync.Mutex
	byAddress map[string]*turnstile
}

type turnstile struct {
	*semaphore.Weighted
	users int // that hold a slot, or wait for one
}

// take waits for one of so many slots at the address, and returns the function that frees it.
// The empty address, which is not known, has no limit.
func (s *slots) take(ctx context.Context, address string, limit int) (free func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	s.mu.Lock()
	t := s.byAddress[address]
	if t == nil {
		t = &turnstile{Weighted: semaphore.NewWeighted(capacity)}
		s.byAddress[address] = t
	}
	t.users++
	s.mu.Unlock()

	share := capacity / int64(limit)
	held := t.TryAcquire(share)
	if !held {
		err = offTheClock(ctx, func() error { return t.Acquire(ctx, share) })
		held = err == nil
	}
	free = func() {
		if held {
			t.Release(share)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.users--; t.users == 0 {
			delete(s.byAddress, address)
		}
	}
	if err != nil {
		free()
		return nil, context.Cause(ctx)
	}
	return free, nil
}

type clockKey struct{}

// A Clock times an exchange. Pause runs wait without counting its time.
type Clock interface{ Pause(wait func() error) error }

// WithClock returns a context whose requests pause c while they wait for their
// turn at an address.
func WithClock(ctx context.Context, c Clock) context.Context {
	return context.WithValue(ctx, clockKey{}, c)
}

func offTheClock(ctx context.Context, wait func() error) error {
	if c, ok := ctx.Value(clockKey{}).(Clock); ok {
		return c.Pause(wait)
	}
	return wait()
}
