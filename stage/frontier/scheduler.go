package frontier

import (
	"context"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	// durableSlack is how many finished pages may wait for a commit that takes time,
	// as long as the bodies in flight are smaller than backlogBytes together.
	durableSlack = 192
	backlogBytes = 2 << 20
)

// The scheduler decides which page starts when. Nothing that it sends out has to
// wait for a host, a retry or a robots.txt: hosts wait here instead, in asleep.
type scheduler struct {
	*Config
	window int           // pages between dispatch and commit
	wakeup chan struct{} // something has changed
	loads  sync.WaitGroup

	mu            sync.Mutex
	untouched     activity // shared by the hosts that have had none, and never changed
	hosts         map[string]*host
	ready         hostHeap
	asleep        hostHeap
	jobs          map[*stage.Page]*job // dispatched, and not yet at the committer
	finishedPages <-chan *stage.Page   // those of them that are past the last step
	promoted      map[urlx.Key]bool    // seeds that are queued as links
	turns         uint64
	pauses        map[string]time.Time // not yet saved

	uncommitted  int // pages dispatched
	active       int // requests that count against Concurrency
	loading      map[string]time.Time
	taking       bool
	fetchedBytes int64 // of the bodies of jobs
	backedUp     bool  // the steps have more pages than they can work on
	buffered     int   // entries in the hosts' queues
	retrying     int   // jobs in the hosts' retries
	retried      int
	pages        int  // done in the whole crawl
	allowance    int  // pages that may yet be started, if there is a MaxPages
	starved      bool // a host is waiting for allowance

	resumable bool // the store is durable, and this run's alone

	level   int  // no deeper entry is taken
	lowest  int  // as the store last said
	seeding bool // more seeds may come
	roots   int  // in the scope
	stopped End

	// With a shared store.
	shared  bool
	leased  time.Time
	epoch   int // leases lost
	allowed int // the allowance as of the last commit
	leaving []*host
}

func newScheduler(cfg *Config, saved *Saved, pages int) *scheduler {
	s := &scheduler{
		Config: cfg, window: 2*cfg.Concurrency + cfg.Workers, pages: pages, shared: saved.Shared, resumable: saved.Durable && !saved.Shared, seeding: true, wakeup: make(chan struct{}, 1),
		hosts: map[string]*host{}, jobs: map[*stage.Page]*job{}, loading: map[string]time.Time{}, promoted: map[urlx.Key]bool{},
		ready: hostHeap{less: byLoad}, asleep: hostHeap{less: byWake},
	}
	if saved.Durable {
		s.window += durableSlack
	}
	if !s.shared {
		s.allowance = cfg.MaxPages - pages
	}
	if cfg.MaxDepth == Unlimited {
		s.level = Unlimited
	}
	return s
}

// run sends pages to out, which has room for a window of them, until the crawl is over.
func (s *scheduler) run(ctx context.Context, out chan<- *stage.Page) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.loads.Wait()
	defer cancel()
	defer close(out)
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		s.mu.Lock()
		err := s.dispatchAll(ctx, out)
		over := s.uncommitted == 0 && s.end() != ""
		var alarm <-chan time.Time
		if s.asleep.Len() > 0 {
			timer.Reset(time.Until(s.asleep.hosts[0].wake))
			alarm = timer.C
		}
		s.mu.Unlock()
		if over || err != nil {
			return err
		}
		select {
		case <-s.wakeup:
		case <-alarm:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *scheduler) wake() { signal(s.wakeup) }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// end says why no more pages will be dispatched, given that none is in flight.
func (s *scheduler) end() End {
	pages := s.pages
	if !s.shared && s.retrying == 0 {
		pages = s.MaxPages - s.allowance // with the redirects that the committer holds
	}
	end := s.End(pages, s.lowest, s.seeding)
	if end != EndComplete && s.stopped != "" {
		return s.stopped
	}
	return end
}

// ended is like end, for a caller that does not hold the lock.
func (s *scheduler) ended() End {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end()
}

func (s *scheduler) spent() bool { return s.MaxPages > 0 && s.allowance <= 0 }

// allow adds to the allowance.
func (s *scheduler) allow(pages int, now time.Time) {
	if s.allowance += pages; s.starved && !s.spent() {
		s.starved = false
		for _, h := range s.hosts {
			s.place(h, now)
		}
	}
}

// dispatchAll starts all that may start now.
func (s *scheduler) dispatchAll(ctx context.Context, out chan<- *stage.Page) error {
	for {
		now := time.Now()
		for s.asleep.Len() > 0 && !s.asleep.hosts[0].wake.After(now) {
			s.place(s.asleep.hosts[0], now)
		}
		if s.ready.Len() == 0 || !s.mayDispatch(now) {
			return nil
		}
		h := s.ready.hosts[0]
		s.touch(h)
		var j *job
		switch {
		case s.retryIsNext(h, now):
			j, h.retries = h.retries[0], h.retries[1:]
			if s.retrying--; h.health.dead(now) && s.mayComeBack(h) {
				s.unpop(j, now)
				j = nil
			} else {
				s.start(j, now)
			}
		case !s.hasFresh(h):
		case len(h.queue) == 0 || h.health.suspect() && !h.sampled:
			if err := s.refill(ctx, h); err != nil {
				return err
			}
			now = time.Now()
		default:
			j = s.admit(ctx, h, now)
		}
		s.place(h, now)
		if j != nil {
			j.roots = s.roots
			s.jobs[j.page] = j
			s.uncommitted++
			out <- j.page
		}
	}
}

func (s *scheduler) mayDispatch(now time.Time) bool {
	// Fetching further ahead of the other steps would only fill memory with bodies.
	// Small pages may gather for a commit, though.
	fetched := len(s.jobs) - s.active
	if s.fetchedBytes < backlogBytes {
		fetched -= len(s.finishedPages)
	}
	s.backedUp = fetched > s.Workers
	room := s.active < s.Concurrency && s.uncommitted < s.window && !s.backedUp
	return room && s.stopped == "" && (!s.shared || now.Before(s.leased))
}

// hasFresh reports whether the host may have a page that has not been tried.
func (s *scheduler) hasFresh(h *host) bool {
	if len(h.queue) == 0 && !h.more || h.leaving {
		return false
	}
	s.starved = s.starved || s.spent()
	return !s.spent()
}

// retryIsNext puts retries before new pages. On a host that keeps failing they
// take turns, as only new pages can show that the rest of it is well.
func (s *scheduler) retryIsNext(h *host, now time.Time) bool {
	if len(h.retries) == 0 || h.health.dead(now) {
		return len(h.retries) > 0
	}
	probe := h.health.suspect() && !h.health.probed && s.hasFresh(h)
	return !probe && !h.retries[0].due.After(now)
}

// place puts a host where it belongs: ready, asleep until a time, or in neither
// heap until something happens to it.
func (s *scheduler) place(h *host, now time.Time) {
	if len(h.guests) > 0 {
		signal(h.guests[0])
	}
	fresh := s.hasFresh(h)
	if s.busy(h) || len(h.guests) > 0 || !fresh && len(h.retries) == 0 {
		h.moveTo(nil)
		return
	}
	wake := h.next
	if !fresh && h.retries[0].due.After(wake) {
		wake = h.retries[0].due
	}
	if wake.After(now) && !h.health.dead(now) {
		h.wake = wake
		h.moveTo(&s.asleep)
	} else {
		h.moveTo(&s.ready)
	}
}

// busy reports whether the host has no room for a request, whatever the time.
func (s *scheduler) busy(h *host) bool {
	limit := s.PerHost
	if h.health != nil {
		limit -= h.health.cut
	}
	return h.parked || h.active >= limit
}

func (s *scheduler) stop(why End) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == "" {
		s.stopped = why
	}
	s.wake()
}
