package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A subrequest is one that a stage makes for a page, while it waits for its turn.
// It gets a signal when it is first in line and its host has changed.
//
// Subrequests go before their host's pages, and are not dispatched: the scheduler
// may have stopped, or be waiting for the very step that they come from.
type subrequest chan struct{}

// Await implements [stage.Gate].
func (s *scheduler) Await(ctx context.Context, url string, reach urlx.Zone) (context.Context, error) {
	forRobots, done := context.WithCancel(ctx)
	answer, err := s.askNow(ctx, &frontier.Entry{URL: url, Reach: reach}, func() (context.Context, error) { return s.turn(forRobots, url, 0) })
	done()
	switch {
	case err != nil:
		return nil, err
	case answer.err != nil && answer.err.Kind == stage.KindPrivate:
		return nil, answer.err
	case answer.err != nil:
		return nil, &stage.Error{Kind: answer.err.Kind, Message: robotsSymptom(answer.err).cause, Temporary: answer.err.Temporary}
	case answer.skip != "":
		return nil, errors.New("robots.txt forbids it: " + answer.detail)
	}
	return s.turn(ctx, url, answer.delay)
}

// askNow gets a permit, and waits for robots.txt if that is needed. turn gives the
// context to fetch it in. Those who need the same file share one request.
func (s *scheduler) askNow(ctx context.Context, e *frontier.Entry, turn func() (context.Context, error)) (*permit, error) {
	origin := urlx.Origin(e.URL)
	for {
		answer, err := s.steps.ask(ctx, e, nil, false, s.Allowed)
		if err != nil || !answer.needsRobots() {
			return answer, err
		}
		own := false
		_, _, _ = s.asking.Do(origin, func() (any, error) {
			own = true
			var file *stage.Page
			var fetchCtx context.Context
			if fetchCtx, err = turn(); err == nil {
				file, err = s.fetchRobots(fetchCtx, origin, e.Reach)
			}
			if err == nil {
				answer, err = s.steps.ask(ctx, e, file, false, s.Allowed)
			}
			return nil, nil
		})
		if own {
			return answer, err
		}
	}
}

// turn waits until the host of url may be sent a request, which is in flight until ctx is done.
func (s *scheduler) turn(ctx context.Context, url string, crawlDelay time.Duration) (context.Context, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, own := s.hosts.named(urlx.Site(url)), make(subrequest, 1)
	s.hosts.touch(h)
	s.slow(h, crawlDelay)
	h.subrequests = append(h.subrequests, own)
	s.place(h, time.Now())
	defer func() {
		h.subrequests = slices.DeleteFunc(h.subrequests, func(other subrequest) bool { return other == own })
		s.place(h, time.Now())
		s.wake()
	}()
	if err := s.awaitTurn(ctx, h, own); err != nil {
		return nil, err
	}

	r := &request{host: h}
	occupy(r)
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.vacate(r, time.Now())
	})
	return s.traced(ctx, r), nil
}

// awaitTurn lets go of the lock until the host may be sent a subrequest.
func (s *scheduler) awaitTurn(ctx context.Context, h *host, own subrequest) (err error) {
	for err == nil {
		var due, stuck <-chan time.Time
		switch wait := time.Until(h.pace.next); {
		case h.health.condition == left:
			return &stage.Error{Kind: stage.KindNetwork, Message: h.health.healthCheck.wall.describe(), Temporary: true}
		case h.subrequests[0] != own:
		case h.pace.busy():
			// Requests that outlast their timeout wait for memory, which the subrequest's page may hold.
			stuck = time.After(2 * s.Timeout)
		case wait > 0:
			due = time.After(wait)
		default:
			return nil
		}
		s.mu.Unlock()
		select {
		case <-own:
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
