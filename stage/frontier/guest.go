package frontier

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// A guest is a request that a stage makes for a page, while it waits for its
// turn. It gets a signal when it is first in line and its host has changed.
//
// Guests go before their host's pages, and are not dispatched: the scheduler may
// have stopped, or be waiting for the very step that they come from.
type guest chan struct{}

// Await implements [stage.Pacer].
func (s *scheduler) Await(ctx context.Context, url string) (context.Context, error) {
	var crawlDelay time.Duration
	if rules := s.Robots.Cached(urlx.Origin(url)); rules != nil && s.Robots.Binds(url) {
		crawlDelay = rules.Delay
	}
	if crawlDelay > maxCrawlDelay {
		return nil, fmt.Errorf("its Crawl-delay of %v is over the limit of %v", crawlDelay, maxCrawlDelay)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	h, g := s.host(urlx.Host(url)), make(guest, 1)
	s.touch(h)
	h.crawlDelay, h.guests = max(h.crawlDelay, crawlDelay), append(h.guests, g)
	s.place(h, time.Now())
	defer func() {
		h.guests = slices.DeleteFunc(h.guests, func(other guest) bool { return other == g })
		s.place(h, time.Now())
		s.wake()
	}()
	if err := s.awaitTurn(ctx, h, g); err != nil {
		return nil, err
	}

	j := &job{host: h}
	s.occupy(j)
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		h.active--
		s.release(j, time.Now())
	})
	return s.traced(ctx, j), nil
}

// awaitTurn lets go of the lock until the host may be sent g's request.
func (s *scheduler) awaitTurn(ctx context.Context, h *host, g guest) (err error) {
	for err == nil {
		var due, stuck <-chan time.Time
		switch wait := time.Until(h.next); {
		case h.guests[0] != g:
		case s.busy(h):
			// Requests that outlast their timeout wait for memory, which the guest's page may hold.
			stuck = time.After(2 * s.Timeout)
		case wait > 0:
			due = time.After(wait)
		default:
			return nil
		}
		s.mu.Unlock()
		select {
		case <-g:
		case <-due:
		case <-stuck:
			err = fmt.Errorf("no request to %s has ended in %v, so there is no room for another", h.name, 2*s.Timeout)
		case <-ctx.Done():
			err = ctx.Err()
		}
		s.mu.Lock()
	}
	return err
}
