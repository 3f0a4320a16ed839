package frontier

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptrace"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// start makes the page for an attempt at j, and gives it a place among its
// host's requests. If the host is dead, the page has failed already.
func (s *scheduler) start(j *job, now time.Time) {
	h, p := j.host, s.newPage(j)
	if h.health.dead(now) {
		p.Fail(h.health.verdict())
		return
	}
	if j.attempts++; h.health != nil {
		h.health.probed = j.attempts == 1
	}
	j.active, j.started = true, now
	s.active++
	s.occupy(j)
}

// occupy counts j's request against its host's limits.
func (s *scheduler) occupy(j *job) {
	j.host.active++
	// A delay counts from when the request has gone out, which may be long
	// after now if it has to connect first.
	if s.gap(j.host) > 0 {
		j.gates, j.host.parked = true, true
	}
}

// traced returns the context for j's request, which tells when that has gone out.
func (s *scheduler) traced(ctx context.Context, j *job) context.Context {
	if !j.gates {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) {
		s.mu.Lock()
		defer s.mu.Unlock()
		now := time.Now()
		s.sent(j, now)
		s.place(j.host, now)
		s.wake()
	}})
}

// gap is the least time between two of a host's requests.
func (s *scheduler) gap(h *host) time.Duration {
	gap := max(s.Delay, h.crawlDelay)
	if h.health != nil {
		gap = max(gap, h.health.gap)
	}
	return gap
}

// pause leaves the host alone for a time, in later runs too.
func (s *scheduler) pause(h *host, until time.Time) {
	h.notBefore(until)
	if s.pauses == nil {
		s.pauses = map[string]time.Time{}
	}
	s.pauses[h.name] = h.next
}

// sent starts the delay that follows j's request.
func (s *scheduler) sent(j *job, now time.Time) {
	if j.gates {
		j.gates, j.host.parked = false, false
		j.host.notBefore(now.Add(s.gap(j.host)))
	}
}

// release gives up j's place among its host's requests.
func (s *scheduler) release(j *job, now time.Time) {
	s.sent(j, now)
	if j.active {
		j.active = false
		j.host.active--
		s.active--
	}
	s.place(j.host, now)
	s.wake()
}

// pace runs one attempt at a page through fetch, and acts on how it went.
func (s *scheduler) pace(ctx context.Context, p *stage.Page, fetch stage.Stage) error {
	s.mu.Lock()
	j := s.jobs[p]
	ctx, active := s.traced(ctx, j), j.active
	s.mu.Unlock()
	if !active {
		return nil
	}
	err := fetch.Process(ctx, p)
	if ctx.Err() != nil {
		return err
	}
	failure, _ := errors.AsType[*stage.Error](err)

	s.mu.Lock()
	now := time.Now()
	switch {
	case j.epoch != s.epoch:
		j.again = true
	case failure != nil && (failure.Kind == stage.KindPrivate || failure.Kind == stage.KindAction):
		// No request was made, so it costs nothing of the budgets.
		j.Skip, j.Detail = stage.Reason(failure.Kind), failure.Message
		j.host.pages--
		s.allow(1, now)
	default:
		s.learn(j, judge(p, failure, j.attempts, now), now)
	}
	// Not before now: a request from within the fetch would wait for the page's own place.
	p.Pacer, p.Delay = s, s.gap(j.host)
	j.bytes = p.Downloaded()
	s.fetchedBytes += j.bytes
	s.release(j, now)
	s.mu.Unlock()

	if s.Logger.Enabled(ctx, slog.LevelDebug) {
		s.Logger.Debug("fetch", "url", p.URL, "status", p.Status, "ms", p.ElapsedMS, "attempt", j.attempts, "retry", j.again, "error", err)
	}
	if j.again || j.Skip != "" {
		p.Release()
		p.SetBody(nil)
		p.Links = nil
		p.Drop()
		return nil
	}
	return err
}

// learn adjusts the host's pace to a result, and retries the job if it deserves that.
func (s *scheduler) learn(j *job, r result, now time.Time) {
	h := j.host
	if r.pause > 0 {
		s.pause(h, now.Add(r.pause))
	}
	if r.strain != nil {
		s.strained(j, r.strain, now)
	} else {
		if h.answering == 0 {
			h.answering = now.Unix()
		}
		if h.sampled = false; h.health != nil && h.health.succeeded(s.PerHost) {
			h.health = nil
		}
	}
	if r.retry && j.attempts <= s.Retries {
		s.retried++
		s.requeue(j, now.Add(backoff(max(j.attempts, 1))))
	}
}

func (s *scheduler) strained(j *job, err *stage.Error, now time.Time) {
	h := j.host
	if h.health == nil {
		h.health = new(health)
	}
	health := h.health
	health.failed(err, j, s.Config, now)
	h.notBefore(now.Add(health.gap))
	if !health.down() {
		return
	}
	var patience time.Duration
	if h.answering != 0 {
		patience = min(health.since.Sub(time.Unix(h.answering, 0)), maxPatience)
	}
	if now.Sub(health.since) < patience {
		j.attempts-- // the page is not to blame
	} else if len(h.queue)+len(h.retries) > deadBacklog {
		if health.deadUntil = now.Add(deadFor); s.mayComeBack(h) {
			s.Robots.Forget(urlx.Origin(j.URL)) // asking again tells whether all of the host is gone
		}
		s.Logger.Warn("giving up on a host", "host", h.name, "failures", health.streak, "error", err)
	}
}

func (s *scheduler) requeue(j *job, due time.Time) {
	j.again = true
	j.host.retry(j, due)
	s.retrying++
}

// revisit makes one more request for a page that its redirects have led back to.
func (s *scheduler) revisit(j *job, chain stage.Chain) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j.Chain, j.attempts = chain, 0
	now := time.Now()
	s.requeue(j, now)
	s.place(j.host, now)
	s.wake()
}

// arrive returns the job of a page that has reached the committer, and whether
// the scheduler is waiting for its links.
func (s *scheduler) arrive(p *stage.Page) (j *job, urgent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j = s.jobs[p]
	delete(s.jobs, p)
	s.fetchedBytes -= j.bytes
	if j.active { // it was dropped before the fetch, or the fetch panicked
		s.release(j, time.Now())
	}
	if s.backedUp {
		s.wake()
	}
	j.again = j.again || j.epoch != s.epoch
	return j, s.ready.Len() == 0 && (len(s.jobs) == 0 || !j.host.more && len(j.host.queue) < s.PerHost)
}

// finished takes note of a job that is in the batch as done.
func (s *scheduler) finished(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j.host.jobs--
}
