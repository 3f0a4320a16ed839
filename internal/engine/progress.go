package engine

import (
	"time"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// progress is what the scheduler knows of the store, and what it has to tell it.
type progress struct {
	level     int  // no deeper entry is taken
	lowest    int  // the depth of the shallowest queued entry
	seeding   bool // more seeds may come
	roots     int  // in the scope
	announced int  // requests that are, on all hosts
	buffered  int  // entries in the hosts' queues

	promoted map[urlx.Key]bool    // seeds that are queued as links
	pauses   map[string]time.Time // not yet saved
}

func newProgress(maxDepth int) progress {
	p := progress{seeding: true, promoted: map[urlx.Key]bool{}}
	if maxDepth == frontier.Unlimited {
		p.level = frontier.Unlimited
	}
	return p
}

// advance reports whether a new level begins, as nothing is left of those above it.
func (p *progress) advance(lowest, maxDepth int) bool {
	if p.lowest = lowest; p.seeding || p.level >= lowest || lowest > maxDepth {
		return false
	}
	p.level = lowest
	return true
}

// committed takes note of a commit, which held so many of the dispatched pages.
func (s *scheduler) committed(u *frontier.Update, pages, roots int, seeding bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.backlog.uncommitted -= pages
	s.progress.roots, s.progress.seeding = roots, seeding || s.progress.announced > 0 || u.Lease != nil && u.Lease.Seeding
	if u.Lease != nil {
		s.renew(u.Lease, now)
	}
	for _, stored := range u.Hosts {
		h := s.hosts.named(stored.Name)
		if h.more = true; !h.owned {
			s.adopt(h, stored, now)
		}
		s.place(h, now)
	}
	if s.progress.advance(u.Lowest, s.MaxDepth) {
		for _, h := range s.hosts.byName {
			h.more = h.owned
			s.place(h, now)
		}
	}
	s.wake()
}

// adopt takes over a host from earlier runs or other workers, with their pauses.
func (s *scheduler) adopt(h *host, stored frontier.Host, now time.Time) {
	h.owned, h.pages, h.visited = true, stored.Pages, stored.Pages > 0
	if h.inherited = h.visited || s.lease != nil; h.inherited && s.paceOf(h.name).Delay > 0 {
		s.hosts.touch(h)
		h.pace.notBefore(now.Add(s.paceOf(h.name).Delay))
	}
	if stored.NotBefore.After(now) {
		s.hosts.touch(h)
		s.obey(h, stored.NotBefore, now)
	}
}

// pause leaves the host alone for a time, in later runs too.
func (s *scheduler) pause(h *host, until time.Time) {
	h.pace.notBefore(until)
	if s.progress.pauses == nil {
		s.progress.pauses = map[string]time.Time{}
	}
	s.progress.pauses[h.name] = h.pace.next
}

// obey is like pause, for a time that the host has asked for, which may be beyond the patience.
func (s *scheduler) obey(h *host, until, now time.Time) {
	s.pause(h, until)
	s.consult(h, now, func(in *situation) { h.health.paused(until, in) })
}

// news returns what the next batch has to say for the scheduler.
func (s *scheduler) news() (level int, pauses map[string]time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pauses, s.progress.pauses = s.progress.pauses, nil
	return s.progress.level, pauses
}

// needs reports whether the scheduler waits for the redirects that the committer
// holds, as it has nothing else to do, and whether it has news for the store.
func (s *scheduler) needs() (redirects, commit bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := s.backlog.uncommitted+len(s.flights.all)+len(s.decisions.holders)+s.hosts.ready.Len()+s.hosts.asleep.Len() == 0 && !s.unlocked
	leaving := s.lease != nil && len(s.lease.leaving) > 0
	return idle && s.end() == "" || leaving, len(s.progress.pauses) > 0 || leaving || s.lease != nil && s.budget.starved
}

// promote makes a seed of a queued entry, when its turn comes.
func (s *scheduler) promote(key urlx.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.promoted[key] = true
}

// zoneOf returns where the host of url last answered from, or 0.
func (s *scheduler) zoneOf(url string) urlx.Zone {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.hosts.byName[urlx.Site(url)]; h != nil {
		return h.zone
	}
	return 0
}
