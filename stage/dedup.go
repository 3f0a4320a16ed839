package stage

import (
	"context"
	"encoding/binary"
	"sync"
)

const dedupSlots = 1 << 16 // 1 MiB

// Dedup marks the links that the store is known to have, to spare it the
// repeats. It is a cache of fixed size: what it forgets costs the store a
// look-up, and never costs the crawl a page.
type Dedup struct {
	mu    sync.RWMutex
	marks []mark
}

// A mark is a key. If its link was followed, the link's reach is mixed in, so
// that one which was skipped, or may go to fewer places, does not pass for it.
type mark struct{ low, high uint64 }

// stored is how the store is known to have a link.
type stored uint8

const (
	storedSkipped stored = iota + 1
	storedFollowed
)

// Step returns the step "dedup".
func (s *Dedup) Step() Step {
	step := linkStep("dedup", s, JudgesLinks)
	step.Committed = s.remember
	return step
}

// Process implements [Stage].
func (s *Dedup) Process(_ context.Context, p *Page) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.marks == nil {
		return nil
	}
	for i := range p.Links {
		l := &p.Links[i]
		switch slot, m := s.slot(l); {
		case slot.high != m.high || l.keepsDepth(): // such a link may lower the depth that the store has
		case slot.low == m.low:
			l.stored = storedSkipped
		case slot.low == m.low^salt(p, l):
			l.stored = storedFollowed
		}
	}
	return nil
}

func (s *Dedup) remember(p *Page) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.marks == nil {
		s.marks = make([]mark, dedupSlots)
		clear(s.marks) // fresh memory that is read before it is written faults twice
	}
	for i := range p.Links {
		if l := &p.Links[i]; !l.Seen() && l.Skip != SkipNoFollow { // a link with another reason replaces that one
			slot, m := s.slot(l)
			if *slot = m; l.Skip == "" {
				slot.low ^= salt(p, l)
			}
		}
	}
}

// salt is what a followed link mixes into its mark. An asset may be within a depth that the same link was not.
func salt(p *Page, l *Link) uint64 {
	if l.Asset {
		return ^uint64(p.LinkReach(l.URL))
	}
	return uint64(p.LinkReach(l.URL))
}

func (s *Dedup) slot(l *Link) (*mark, mark) {
	key := l.Key()
	m := mark{binary.LittleEndian.Uint64(key[:]), binary.LittleEndian.Uint64(key[8:])}
	return &s.marks[m.high%dedupSlots], m
}
