package stage

import (
	"context"
	"encoding/binary"
	"sync"
)

const dedupSlots = 1 << 16 // 1 MiB

// Dedup marks the links that the store is known to have, to spare it the
// repeats. It is a cache of fixed size: what it forgets costs the store a
// look-up, and never costs the crawl a page. The zero value works.
type Dedup struct {
	mu    sync.RWMutex
	marks []mark
}

// A mark is a key, with the reach of its link mixed in.
type mark struct{ low, high uint64 }

// Process implements [Stage].
func (s *Dedup) Process(_ context.Context, p *Page) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.marks == nil {
		return nil
	}
	for i := range p.Links {
		// A link that keeps the depth may lower the depth that the store has.
		if l := &p.Links[i]; l.isKeyed() && !l.keepsDepth() {
			slot, m := s.slot(p, l)
			l.seen = *slot == m
		}
	}
	return nil
}

// Remember notes the page's links, once the store has committed them.
func (s *Dedup) Remember(p *Page) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.marks == nil {
		s.marks = make([]mark, dedupSlots)
		clear(s.marks) // fresh memory that is read before it is written faults twice
	}
	for i := range p.Links {
		if l := &p.Links[i]; !l.seen && l.Skip != SkipNoFollow { // another link to there must get through
			slot, m := s.slot(p, l)
			*slot = m
		}
	}
}

// slot returns where the link is remembered, and as what. A link that was
// skipped, or may go to fewer places, must not pass for one that may be followed.
func (s *Dedup) slot(p *Page, l *Link) (*mark, mark) {
	m := mark{binary.LittleEndian.Uint64(l.key[:]), binary.LittleEndian.Uint64(l.key[8:])}
	if l.Skip == "" || l.Skip == SkipRobots {
		m.low ^= uint64(p.LinkReach(l.URL))
	}
	return &s.marks[m.low%dedupSlots], m
}
