package engine

import (
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A lease is a worker's hold on its hosts in a shared crawl. A crawl that is not
// shared has a nil one, which holds for ever.
type lease struct {
	until   time.Time
	epoch   int     // leases lost
	pages   int     // done in the whole crawl
	allowed int     // the budget's allowance as of the last commit
	leaving []*host // to other workers
}

func (l *lease) holds(now time.Time) bool { return l == nil || now.Before(l.until) }

func (l *lease) current() int {
	if l == nil {
		return 0
	}
	return l.epoch
}

// share returns what the next batch has to say to a shared store.
func (s *scheduler) share() *frontier.Share {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, b, share := s.lease, &s.budget, &frontier.Share{Limits: s.Limits}
	l.leaving = slices.DeleteFunc(l.leaving, func(h *host) bool {
		if h.jobs > 0 || h.flying > 0 || h.pace.parked || s.unlocked {
			return false
		}
		s.forget(h)
		delete(s.hosts.byName, h.name)
		share.Released = append(share.Released, h.name)
		return true
	})
	// An allowance that lies unused would keep the crawl from reaching its budget.
	switch {
	case b.limit == 0:
	case b.starved || b.allowance < l.allowed:
		share.Ask = max(2*s.flights.limit-b.allowance, 0)
	default:
		share.Ask, b.allowance = -b.allowance, 0
	}
	l.allowed = b.allowance
	return share
}

// renew takes note of a lease, before the rest of its update.
func (s *scheduler) renew(granted *frontier.Lease, now time.Time) {
	l := s.lease
	l.until, l.pages = granted.Until, granted.Pages
	if granted.Lost {
		l.epoch++
		s.budget.allowance, l.allowed, l.leaving, s.decisions.finished = 0, 0, nil, nil
		for _, h := range s.hosts.byName {
			s.forget(h)
		}
	}
	l.allowed += granted.Granted
	s.allow(granted.Granted, now)
	for _, busy := range []bool{false, true} { // idle hosts can go at once
		for _, h := range s.hosts.byName {
			if len(l.leaving) >= granted.Surplus {
				return
			}
			if !h.leaving && (h.jobs > 0) == busy && (busy || h.more || len(h.queue) > 0) {
				h.leaving, l.leaving = true, append(l.leaving, h)
				s.place(h, now)
			}
		}
	}
}

// forget drops the work of a host that is no longer this worker's.
func (s *scheduler) forget(h *host) {
	s.hosts.touch(h)
	s.progress.buffered -= len(h.queue)
	s.decisions.retrying -= len(h.retries)
	h.queue, h.retries, h.more, h.jobs, h.leaving, h.owned = nil, nil, false, 0, false, false
	s.progress.announced -= len(h.announced)
	h.health, h.gate, h.announced = health{}, gate{}, nil
	s.decisions.count(h)
	h.moveTo(nil)
}
