package engine

import (
	"context"
	"log/slog"
	"net/http/httptrace"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// start makes the page for an attempt at j, and gives it a place among the requests in flight.
func (s *scheduler) start(j *job, now time.Time) *job {
	j.attempts++
	s.newPage(j).Attempt = j.attempts
	s.events++
	j.started, j.request = s.events, request{url: j.URL, host: j.host, started: now}
	if s.flights.overflow {
		j.request.allowed = pageOverdue + 4*j.host.pace.latency
	}
	s.flights.add(&j.request)
	s.backlog.fetching++
	occupy(&j.request)
	return j
}

// occupy counts a request against its host's limits. A delay counts from when it
// has gone out, which may be long after now if it has to connect first.
func occupy(r *request) {
	pace := &r.host.pace
	pace.active++
	r.ticket = pace.limit.start(pace.active)
	if r.active, r.parksHost = true, pace.interval() > 0; r.parksHost {
		pace.parked = true
	}
}

// sent starts the delay that follows a request.
func sent(r *request, now time.Time) {
	if pace := &r.host.pace; r.parksHost {
		r.parksHost, pace.parked = false, false
		pace.notBefore(now.Add(pace.interval()))
	}
}

// traced returns the context for a request, which tells when that has gone out.
func (s *scheduler) traced(ctx context.Context, r *request) context.Context {
	if !r.parksHost {
		return ctx
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) {
		s.mu.Lock()
		defer s.mu.Unlock()
		now := time.Now()
		sent(r, now)
		s.place(r.host, now)
		s.wake()
	}})
}

// vacate gives up a request's place at its host.
func (s *scheduler) vacate(r *request, now time.Time) {
	sent(r, now)
	r.active = false
	r.host.pace.active--
	s.place(r.host, now)
	s.wake()
}

// endRequest ends j's request, unless it has none.
func (s *scheduler) endRequest(j *job, now time.Time) {
	if r := &j.request; r.active {
		s.events++
		j.ended = s.events
		s.flights.remove(r)
		s.backlog.fetching--
		s.vacate(r, now)
	}
}

// unsent are the failures for which no request was made. Each is also the reason of a skip.
var unsent = []stage.Kind{stage.KindPrivate, stage.KindAction, stage.KindUnarchived}

// attempt is the stage of the fetch step. It runs the installed one, unless an
// earlier step has failed or answered the page, and acts on how that went.
func (s *scheduler) attempt(ctx context.Context, p *stage.Page) error {
	s.mu.Lock()
	j := s.backlog.jobs[p]
	traced, fetches := s.traced(ctx, &j.request), j.request.active && p.Error == nil && p.Status == 0
	p.Delay = j.host.pace.delay
	s.mu.Unlock()

	var skip *permit
	if fetches && p.URL != j.URL {
		var err error
		if skip, err = s.redirected(ctx, j, p); err != nil {
			return err
		}
	}
	if fetches = fetches && skip == nil && p.Error == nil; fetches {
		if err := s.steps.fetch.Apply(traced, p); err != nil {
			return err
		}
		if p.Error != nil && slices.Contains(unsent, p.Error.Kind) {
			skip = &permit{skip: stage.Reason(p.Error.Kind), detail: p.Error.Message}
		}
	}
	if s.Logger.Enabled(ctx, slog.LevelDebug) && fetches {
		s.Logger.Debug("fetch", "url", p.URL, "status", p.Status, "ms", p.ElapsedMS, "attempt", j.attempts, "probe", j.probe, "error", p.Error)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if skip != nil {
		j.Skip, j.Detail = skip.skip, skip.detail
	} else if fetches && !s.Replay {
		j.symptom = symptomOf(p)
		if s.learn(j, now); !j.Request.Repeatable() && mayHaveArrived(p) {
			j.symptom = symptom{} // whatever came of it is its answer
		}
	}
	// Not before now: a request from within the fetch would wait for the page's own place.
	p.Gate, p.Delay, j.bytes = s, j.host.pace.interval(), p.Downloaded()
	s.backlog.bytes += j.bytes
	s.endRequest(j, now)
	if skip != nil && !j.probe && j.epoch == s.lease.current() {
		s.refund(j.host, now)
	}
	if skip != nil || s.willRetry(j) {
		discard(p)
	} else if j.probe {
		p.Drop()
	}
	return nil
}

// redirected asks about the URL that a step before fetch has given j's page. It
// returns the permit if that says to skip it.
func (s *scheduler) redirected(ctx context.Context, j *job, p *stage.Page) (*permit, error) {
	url, err := urlx.Seed(p.URL)
	if err != nil {
		return &permit{skip: stage.SkipInvalid, detail: err.Error()}, nil
	}
	p.URL = sendable.Clean(url)
	answer, err := s.askNow(ctx, &frontier.Entry{URL: p.URL, Reach: j.Reach}, func() (context.Context, error) { return ctx, nil })
	switch {
	case err != nil:
		return nil, err
	case answer.err != nil:
		return &permit{skip: stage.SkipUnavailable, detail: robotsSymptom(answer.err).cause}, nil
	case answer.skip != "":
		return answer, nil
	}
	return nil, nil
}

// learn adjusts the host's pace to j's attempt.
func (s *scheduler) learn(j *job, now time.Time) {
	h := j.host
	if j.page.Zone != 0 {
		h.zone = j.page.Zone
	}
	if !j.probe {
		h.pace.learn(j, now)
	}
	if j.symptom.grade < closed {
		return
	}
	if wait, ok := retryAfter(j.page.Header(), now); ok {
		s.obey(h, now.Add(wait), now)
	} else if j.symptom.limited {
		s.pause(h, now.Add(backoff(j.attempts)))
	}
}

func (s *scheduler) willRetry(j *job) bool {
	return !j.probe && j.symptom.grade >= failed && j.attempts <= s.Retries
}

// examine completes the symptom of a page that has been parsed, before other steps change it.
func (s *scheduler) examine(p *stage.Page) {
	s.mu.Lock()
	j := s.backlog.jobs[p]
	s.mu.Unlock()
	if j.symptom.grade == served && j.Skip == "" {
		if j.symptom = symptomOf(p); j.symptom.grade == served {
			j.symptom.examine(p, s.Client.LoggedIn())
		}
	}
}
