package urlx

import (
	"sync"
	"sync/atomic"
)

// A hashSet is a growing set of well-mixed hashes that is read without a lock.
// A sync.Map would take ten times the memory. The zero value is empty.
type hashSet struct {
	table atomic.Pointer[hashTable]
	mu    sync.Mutex // held to add
	len   int
}

// A hashTable is probed linearly. Its length is a power of two, and it always
// has a free slot. A free slot holds 0, so members are stored with the low bit set.
type hashTable []atomic.Uint64

// slot returns the slot that has the member, or the free one where it belongs.
func (t hashTable) slot(member uint64) (slot *atomic.Uint64, found bool) {
	for i := member >> 1; ; i++ {
		slot = &t[i&uint64(len(t)-1)]
		if v := slot.Load(); v == member || v == 0 {
			return slot, v != 0
		}
	}
}

func (t hashTable) put(member uint64) {
	slot, _ := t.slot(member)
	slot.Store(member)
}

func (s *hashSet) has(hash uint64) (found bool) {
	if t := s.table.Load(); t != nil {
		_, found = t.slot(hash | 1)
	}
	return found
}

// add reports whether hash was new.
func (s *hashSet) add(hash uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.has(hash) {
		return false
	}
	var old hashTable
	if t := s.table.Load(); t != nil {
		old = *t
	}
	if s.len++; s.len > len(old)*3/4 {
		grown := make(hashTable, max(8, 2*len(old)))
		for i := range old {
			if member := old[i].Load(); member != 0 {
				grown.put(member)
			}
		}
		s.table.Store(&grown)
	}
	s.table.Load().put(hash | 1)
	return true
}
