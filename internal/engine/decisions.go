package engine

import (
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

const (
	// All hosts may hold so many attempts, before each decides on what it knows. Beyond
	// so many bytes, those do that hold large pages, which are seldom walls.
	maxHeldAttempts = 1024
	maxHeldBytes    = 16 << 20
	linkBytes       = 256 // that a link takes beside the body, in its page and in the record

	// A host has stalled if no attempt has arrived for this long, beyond its delay and twice its latency.
	stallTime = time.Second
)

// decisions are the scheduler's account of what the hosts' health has decided.
type decisions struct {
	holders  map[*host]holding
	held     holding // in all
	finished []*job  // for the committer to take
	scratch  situation
	retrying int // jobs in the hosts' retries
	retried  int
}

// A holding is the size of some held attempts.
type holding struct{ attempts, bytes int }

// count brings the account of a host's held attempts up to date. It reports whether the host has to make room.
func (d *decisions) count(h *host) (crowded bool) {
	was, is := d.holders[h], holding{attempts: len(h.health.held)}
	for _, j := range h.health.held {
		is.bytes += int(j.bytes) + linkBytes*len(j.page.Links)
	}
	d.held.attempts += is.attempts - was.attempts
	d.held.bytes += is.bytes - was.bytes
	if is.attempts > 0 {
		d.holders[h] = is
	} else {
		delete(d.holders, h)
	}
	return d.held.attempts > maxHeldAttempts || d.held.bytes > maxHeldBytes && is.bytes > is.attempts*maxHeldBytes/maxHeldAttempts
}

// arrive takes a page that has reached the committer. It returns the jobs that
// are finished now, and whether the scheduler is waiting for their links.
func (s *scheduler) arrive(p *stage.Page, into []*job) (finished []*job, urgent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j, now := s.backlog.jobs[p], time.Now()
	h := j.host
	delete(s.backlog.jobs, p)
	s.backlog.bytes -= j.bytes
	h.flying, h.arrived = h.flying-1, now
	s.endRequest(j, now) // if a step dropped it before the fetch
	s.consult(h, now, func(in *situation) {
		switch {
		case j.epoch != s.lease.current():
			p.Release()
		case j.probe:
			h.health.probed(j, in)
			p.Release()
		case j.Skip != "" || j.announcing || p.Stops():
			s.decisions.finished = append(s.decisions.finished, j)
		default:
			h.health.observe(j, in)
		}
	})
	if s.backlog.backedUp {
		s.wake()
	}
	return s.take(into), s.hosts.ready.Len() == 0 && (len(s.backlog.jobs) == 0 || !h.more && len(h.queue) < h.pace.limit.n)
}

// review lets the hosts that hold attempts look at the time. If the run is over,
// they decide on all. It returns the jobs that are finished.
func (s *scheduler) review(over bool, into []*job) []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for h := range s.decisions.holders {
		s.consult(h, now, func(in *situation) {
			if over {
				h.health.end(in)
			}
		})
	}
	return s.take(into)
}

func (s *scheduler) take(into []*job) []*job {
	into = append(into, s.decisions.finished...)
	clear(s.decisions.finished)
	s.decisions.finished = s.decisions.finished[:0]
	return into
}

// consult tells a host's health of something, and carries out what it decides.
func (s *scheduler) consult(h *host, now time.Time, tell func(*situation)) {
	r, before := &s.decisions, h.health.condition
	in := &r.scratch
	*in = situation{
		now: now, retries: s.Retries, patience: s.Patience, loggedIn: s.Client.LoggedIn(),
		visited: h.visited, sole: s.resumable && len(s.hosts.byName) == 1, queued: s.hasFresh(h) || s.unlocked, flying: h.flying > 0,
		stalled: now.Sub(h.arrived) > stallTime+h.pace.interval()+2*h.pace.latency,
		decided: in.decided[:0],
	}
	tell(in)
	if in.stalled = r.count(h) || in.stalled; s.stopped == "" {
		h.health.review(in)
	}
	for _, j := range in.decided {
		s.settle(j, now)
	}
	clear(in.decided)
	if len(h.health.held) != r.holders[h].attempts {
		r.count(h)
	}
	if h.health.condition != before {
		s.changed(h, before, now)
	}
	if h.health.healthCheck != nil || len(h.retries) > 0 || h.health.condition != before {
		s.place(h, now)
		s.wake()
	}
}

// changed acts on a host's new condition.
func (s *scheduler) changed(h *host, before condition, now time.Time) {
	h.pace.changed(&h.health, now)
	switch c := h.health.condition; {
	case c >= down:
		for _, j := range h.retries {
			s.unpop(j, now)
		}
		s.decisions.retrying -= len(h.retries)
		if h.retries = nil; c == down {
			s.Logger.Warn("waiting for a host", "host", h.name, "cause", h.health.healthCheck.wall.describe(), "patience", s.Patience)
		} else if h.health.answers > 0 {
			s.Logger.Warn("leaving a host", "host", h.name, "cause", h.health.healthCheck.wall.describe())
		}
	case c == working && before == down:
		h.gate.forgetFailures()
		s.Logger.Warn("a host is back", "host", h.name)
	}
}

// settle carries out a job's fate.
func (s *scheduler) settle(j *job, now time.Time) {
	p := j.page
	asked := p.Error != nil && p.Error.Kind == stage.KindUnavailable && j.request.host != nil && j.Request.Repeatable() // by a stage
	switch {
	case j.fate == void || j.host.health.condition >= down && (asked || s.willRetry(j)):
		p.Release()
		s.unpop(j, now)
		s.wake()
	case asked && j.attempts <= max(s.Retries, 1) || s.willRetry(j):
		wait := backoff(j.attempts)
		if asked && p.Error.Wait > 0 {
			wait = p.Error.Wait
		}
		p.Release()
		s.requeue(j, now.Add(wait))
		s.decisions.retried++
	case asked || j.symptom.grade == refused:
		if j.Skip, j.Detail = stage.SkipUnavailable, j.symptom.cause; asked {
			j.Detail = p.Error.Message
		}
		discard(p)
		s.refund(j.host, now)
		fallthrough
	default:
		s.decisions.finished = append(s.decisions.finished, j)
	}
}

func (s *scheduler) requeue(j *job, due time.Time) {
	j.host.retry(j, due)
	s.decisions.retrying++
}

// revisit makes one more request for a page that its redirects have led back to.
func (s *scheduler) revisit(j *job, chain stage.Chain) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	j.Chain, j.attempts = chain, 0
	s.again(j, now)
}

// again has a job that the committer has had sent once more, at once.
func (s *scheduler) again(j *job, now time.Time) {
	if j.host.health.condition >= down {
		s.unpop(j, now)
	} else {
		s.requeue(j, now)
	}
	s.place(j.host, now)
	s.wake()
}

// finished takes note of a job that is in the batch as done.
func (s *scheduler) finished(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j.host.jobs--
	if j.host.announced[j.Key] {
		delete(j.host.announced, j.Key)
		s.progress.announced--
	}
}
