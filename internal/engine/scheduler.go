package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// The scheduler decides which page starts when. Nothing that it sends out has to
// wait for a host, a retry or a robots.txt: hosts wait here instead, asleep.
type scheduler struct {
	*Config
	steps     *steps
	resumable bool          // the store is durable
	wakeup    chan struct{} // something has changed
	loads     sync.WaitGroup
	asking    singleflight.Group // for robots.txt, by origin

	mu        sync.Mutex
	hosts     hosts
	flights   flights
	backlog   backlog
	budget    budget
	progress  progress
	decisions decisions
	lease     *lease // with a shared store

	exchanges []*stage.Exchange // for robots.txt, until the outputs get them

	events   uint64 // starts and ends of attempts
	unlocked bool   // it has let go of the lock, to ask the store or a step
	stopped  frontier.End
	fatal    error
}

func newScheduler(cfg *Config, steps *steps, saved *frontier.Saved, pages int) *scheduler {
	concurrency := max(steps.fetch.Workers, 1)
	s := &scheduler{
		Config: cfg, steps: steps, resumable: saved.Durable, wakeup: make(chan struct{}, 1),
		hosts:     newHosts(Pace{cfg.PerHost, cfg.Delay}),
		flights:   flights{limit: concurrency, overflow: cfg.Overflow, all: map[*request]struct{}{}},
		backlog:   backlog{window: 2*concurrency + steps.others, workers: steps.others, jobs: map[*stage.Page]*job{}},
		budget:    budget{limit: cfg.MaxPages, allowance: cfg.MaxPages - pages},
		progress:  newProgress(cfg.MaxDepth),
		decisions: decisions{holders: map[*host]holding{}},
	}
	s.hosts.own = cfg.Paces
	if saved.Durable {
		s.backlog.window += durableSlack
	}
	if saved.Shared {
		s.lease, s.budget.allowance = &lease{pages: pages}, 0
	}
	return s
}

// run sends pages to out, which has room for all that may be in flight, until the crawl is over.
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
		over := s.backlog.uncommitted == 0 && s.end() != ""
		var alarm <-chan time.Time
		if at := s.alarm(); !at.IsZero() {
			timer.Reset(time.Until(at))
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

// alarm returns when time alone will have changed something, or else the zero time.
func (s *scheduler) alarm() (at time.Time) {
	if s.hosts.asleep.Len() > 0 {
		at = s.hosts.asleep.hosts[0].wake
	}
	if sweep := s.flights.swept.Add(sweepEvery); s.flights.full() && s.hosts.ready.Len() > 0 && (at.IsZero() || sweep.Before(at)) {
		at = sweep
	}
	return at
}

func (s *scheduler) wake() { signal(s.wakeup) }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// end says why no more pages will be dispatched, given that none is in flight.
func (s *scheduler) end() frontier.End {
	var pages int
	if s.lease != nil {
		pages = s.lease.pages
	} else if s.decisions.retrying == 0 && len(s.decisions.holders) == 0 {
		pages = s.MaxPages - s.budget.allowance // with the redirects that the committer holds
	}
	end := s.End(pages, s.progress.lowest, s.progress.seeding)
	if end != frontier.EndComplete && s.stopped != "" {
		return s.stopped
	}
	return end
}

// ended is like end, for a caller that does not hold the lock.
func (s *scheduler) ended() frontier.End {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end()
}

func (s *scheduler) stop(why frontier.End) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped == "" {
		s.stopped = why
	}
	s.wake()
}

// watch gives the scheduler the pages that wait for the committer.
func (s *scheduler) watch(finished <-chan *stage.Page) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog.finished = finished
}

// dispatchAll starts all that may start now.
func (s *scheduler) dispatchAll(ctx context.Context, out chan<- *stage.Page) error {
	for s.fatal == nil {
		now := time.Now()
		for asleep := &s.hosts.asleep; asleep.Len() > 0 && !asleep.hosts[0].wake.After(now); {
			s.place(asleep.hosts[0], now)
		}
		if s.flights.full() && s.hosts.ready.Len() > 0 {
			for _, h := range s.flights.sweep(now) {
				s.place(h, now)
			}
		}
		if s.hosts.ready.Len() == 0 || !s.backlog.hasRoom(s.flights.overdue) || s.flights.full() || s.stopped != "" || !s.lease.holds(now) {
			return nil
		}
		h := s.hosts.ready.hosts[0]
		s.hosts.touch(h)
		if j := s.next(ctx, h, now); j != nil {
			j.roots, s.backlog.jobs[j.page] = s.progress.roots, j
			s.backlog.uncommitted++
			h.flying++
			out <- j.page
		} else {
			now = time.Now()
		}
		s.place(h, now)
	}
	return s.fatal
}

// next returns the host's next job, or does what has to come before that.
func (s *scheduler) next(ctx context.Context, h *host, now time.Time) *job {
	switch c := h.health.condition; {
	case c == suspected || c == down:
		return s.admitProbe(ctx, h, now)
	case len(h.retries) > 0 && !h.retries[0].due.After(now):
		j := h.retries[0]
		h.retries = h.retries[1:]
		s.decisions.retrying--
		return s.start(j, now)
	case !s.hasFresh(h):
	case len(h.queue) == 0:
		s.refill(ctx, h)
	default:
		return s.admit(ctx, h, now)
	}
	return nil
}

// outside runs do without the lock. An error from it ends the run.
func (s *scheduler) outside(do func() error) {
	s.unlocked = true
	s.mu.Unlock()
	err := do()
	s.mu.Lock()
	if s.unlocked = false; s.fatal == nil {
		s.fatal = err
	}
}

// hasFresh reports whether the host may have a page that has not been tried.
func (s *scheduler) hasFresh(h *host) bool {
	return (len(h.queue) > 0 || h.more) && !h.leaving && s.budget.has()
}

// allow adds to the budget.
func (s *scheduler) allow(pages int, now time.Time) {
	if s.budget.add(pages) {
		for _, h := range s.hosts.byName {
			s.place(h, now)
		}
	}
}

// place puts a host where it belongs.
func (s *scheduler) place(h *host, now time.Time) {
	if len(h.subrequests) > 0 {
		signal(h.subrequests[0])
	}
	if wake, ok := s.due(h); ok {
		s.hosts.schedule(h, wake, now)
	} else {
		h.moveTo(nil)
	}
}

// due returns when the host has something to dispatch, if time alone will bring that.
func (s *scheduler) due(h *host) (time.Time, bool) {
	var due time.Time
	switch c := h.health.condition; {
	case c == left: // its queue is skipped, which takes no request
		return due, s.hasFresh(h)
	case h.pace.busy() || len(h.subrequests) > 0:
		return due, false
	case c != working:
		if due = h.health.healthCheck.due; h.health.healthCheck.probe == nil {
			return due, false
		}
	case s.hasFresh(h):
	case len(h.retries) > 0:
		due = h.retries[0].due
	default:
		return due, false
	}
	if h.pace.next.After(due) {
		due = h.pace.next
	}
	return due, true
}

// maxWaits is the most hosts that the stats list.
const maxWaits = 20

func (s *scheduler) describe(stats *frontier.Stats) {
	s.mu.Lock()
	defer s.mu.Unlock()
	asleep := s.hosts.asleep.hosts
	stats.Retries, stats.Waiting, stats.Limits = s.decisions.retried, len(asleep), map[string]int{}
	for r := range s.flights.all {
		stats.Requests = append(stats.Requests, frontier.Wait{URL: r.url, Since: r.started, Host: r.host.name})
		stats.Limits[r.host.name] = r.host.pace.limit.n
	}
	slices.SortFunc(stats.Requests, func(a, b frontier.Wait) int { return a.Since.Compare(b.Since) })
	for _, h := range asleep[:min(len(asleep), maxWaits)] {
		cause := "delay"
		switch {
		case h.health.healthCheck != nil:
			cause = h.health.healthCheck.wall.describe()
		case h.health.lastFailure != nil:
			cause = h.health.lastFailure.symptom.describe()
		case h.gate.failures > 0:
			cause = "robots.txt failed"
		case len(h.retries) > 0:
			cause = "retry"
		case h.pace.throttle.gap > h.pace.delay:
			cause = "rate limit"
		}
		stats.Limits[h.name] = h.pace.limit.n
		stats.Waits = append(stats.Waits, frontier.Wait{Host: h.name, Until: h.wake, Cause: cause})
	}
}
