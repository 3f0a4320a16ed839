package frontier

import "time"

// apply takes note of what the store has gained.
func (s *scheduler) apply(u *Update, now time.Time) {
	for _, stored := range u.Hosts {
		h := s.host(stored.Name)
		if !h.owned {
			h.owned, h.pages, h.inherited = true, stored.Pages, stored.Pages > 0 || s.shared
			h.visited = stored.Pages > 0
			if stored.NotBefore.After(now) || h.inherited && s.Delay > 0 {
				s.touch(h)
				h.notBefore(stored.NotBefore)
				if h.inherited {
					h.notBefore(now.Add(s.Delay))
				}
			}
		}
		h.more = true
		s.place(h, now)
	}
	// A level begins when nothing is left of those above it, seeds included.
	if s.lowest = u.Lowest; !s.seeding && s.level < s.lowest && s.lowest <= s.MaxDepth {
		s.level = s.lowest
		for _, h := range s.hosts {
			h.more = h.owned
			s.place(h, now)
		}
	}
}

// committed takes note of a commit, which held so many of the dispatched pages.
func (s *scheduler) committed(u *Update, pages, roots int, seeding bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.uncommitted -= pages
	s.roots, s.seeding = roots, seeding
	if u.Lease != nil {
		s.seeding = seeding || u.Lease.Seeding
		s.renew(u.Lease, now)
	}
	s.apply(u, now)
	s.wake()
}

// progress returns what the next batch has to say for the scheduler.
func (s *scheduler) progress() (level int, pauses map[string]time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pauses, s.pauses = s.pauses, nil
	return s.level, pauses
}

// needs reports whether the scheduler waits for the redirects that the committer
// holds, as it has nothing else to do, and whether it has news for the store.
func (s *scheduler) needs() (held, commit bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := s.uncommitted == 0 && len(s.loading) == 0 && !s.taking && s.ready.Len() == 0 && s.asleep.Len() == 0
	return idle && s.end() == "" || len(s.leaving) > 0, len(s.pauses) > 0 || len(s.leaving) > 0 || s.shared && s.starved
}
