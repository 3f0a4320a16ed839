package frontier

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	maxTake    = 128      // entries that a host takes for one turn
	sampleTake = 1024     // entries that a failing host is sampled from
	takeBudget = 32 << 10 // entries that all hosts hold, before each takes fewer
)

// refill takes the host's next turn of entries. It lets go of the lock meanwhile.
func (s *scheduler) refill(ctx context.Context, h *host) error {
	n := max(min(maxTake, (takeBudget-s.buffered)/maxTake), 1)
	if h.sampled = h.health.suspect(); h.sampled {
		n = max(min(sampleTake, (takeBudget-s.buffered)/8), 2*deadBacklog)
	}
	// A commit that comes while the store is asked sets more again.
	level, epoch := min(s.level, s.MaxDepth), s.epoch
	h.more, s.taking = false, true
	s.mu.Unlock()
	entries, err := s.Store.Take(ctx, h.name, level, n)
	s.mu.Lock()
	if s.taking = false; epoch != s.epoch {
		return err
	}
	h.more = h.more || len(entries) == n
	h.queue = append(h.queue, entries...)
	s.buffered += len(entries)
	if h.sampled {
		rand.Shuffle(len(h.queue), func(i, j int) { h.queue[i], h.queue[j] = h.queue[j], h.queue[i] })
	}
	return err
}

// pop takes the entry at the head of the host's queue.
func (s *scheduler) pop(h *host) *job {
	j := &job{Entry: h.queue[0], host: h, epoch: s.epoch}
	h.jobs++
	h.loaded, h.loadedFor = nil, ""
	s.buffered--
	if h.queue = h.queue[1:]; len(h.queue) == 0 {
		s.turns++
		h.queue, h.turn = nil, s.turns
	}
	return j
}

// unpop puts a job back in its host's queue, as if it had never been admitted.
func (s *scheduler) unpop(j *job, now time.Time) {
	h := j.host
	h.queue = append(h.queue, j.Entry)
	if j.sitemaps != nil {
		h.mapped = nil
	}
	h.jobs--
	h.pages--
	s.buffered++
	s.allow(1, now)
}
