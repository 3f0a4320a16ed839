package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxTake    = 128      // entries that a host takes for one turn
	takeBudget = 32 << 10 // entries that all hosts hold, before each takes fewer
)

// refill takes the host's next turn of entries from the store.
func (s *scheduler) refill(ctx context.Context, h *host) {
	n := max(min(maxTake, (takeBudget-s.progress.buffered)/maxTake), 1)
	level, epoch := min(s.progress.level, s.MaxDepth), s.lease.current()
	h.more = false // a commit that comes meanwhile sets it again
	var entries []frontier.Entry
	s.outside(func() (err error) {
		entries, err = s.Store.Take(ctx, h.name, level, n)
		return err
	})
	if epoch == s.lease.current() {
		h.more, h.queue = h.more || len(entries) == n, append(h.queue, entries...)
		s.progress.buffered += len(entries)
	}
}

// pop takes the entry at the head of the host's queue.
func (s *scheduler) pop(h *host) *job {
	j := &job{Entry: h.queue[0], host: h, epoch: s.lease.current()}
	h.jobs++
	s.progress.buffered--
	if h.queue = h.queue[1:]; len(h.queue) == 0 {
		h.queue = nil
		s.hosts.toBack(h)
	}
	return j
}

// unpop puts a job back at the head of its host's queue, as if it had never been admitted.
func (s *scheduler) unpop(j *job, now time.Time) {
	h := j.host
	if h.queue = slices.Insert(h.queue, 0, j.Entry); j.sitemaps != nil {
		h.gate.forgetSitemaps()
	}
	h.jobs--
	s.progress.buffered++
	s.refund(h, now)
}

// refund gives back what a job that gets no record has taken of the budgets.
func (s *scheduler) refund(h *host, now time.Time) {
	h.pages--
	s.allow(1, now)
}

// admit decides what becomes of the entry at the head of the host's queue. It
// returns nil if the host has to wait first, for its robots.txt or a delay in that.
func (s *scheduler) admit(ctx context.Context, h *host, now time.Time) *job {
	e := &h.queue[0]
	if s.progress.promoted[e.Key] {
		delete(s.progress.promoted, e.Key)
		*e = frontier.Entry{Key: e.Key, URL: e.URL, Reach: urlx.Anywhere}
	}
	switch {
	case s.MaxPagesPerHost > 0 && h.pages >= s.MaxPagesPerHost:
		return s.skip(s.pop(h), stage.SkipBudget, fmt.Sprintf("the host has had its %d pages", s.MaxPagesPerHost))
	case h.health.condition == left:
		j := s.pop(h)
		j.symptom = h.health.healthCheck.wall
		return s.skip(j, stage.SkipUnavailable, j.symptom.describe())
	}
	permit := s.permit(ctx, h, *e, false, now)
	if permit == nil {
		return nil
	}
	if inherited := h.inherited; inherited && !s.Replay && permit.delay > 0 && permit.skip == "" {
		h.inherited = false
		h.pace.notBefore(now.Add(permit.delay))
		return nil
	}
	h.inherited = false
	j := s.pop(h)
	if j.sitemaps = permit.sitemaps; permit.skip == "" {
		s.budget.allowance--
		h.pages++
	}
	return s.use(permit, j, now)
}

// admitProbe is like admit, for the probe of a host that is suspected or down.
func (s *scheduler) admitProbe(ctx context.Context, h *host, now time.Time) *job {
	q := h.health.healthCheck
	permit := s.permit(ctx, h, *q.probe, true, now)
	if permit == nil {
		return nil
	}
	j := &job{Entry: *q.probe, host: h, probe: true, epoch: s.lease.current()}
	q.probe = nil
	s.use(permit, j, now)
	if w := q.witnesses[0]; w.etag != "" && w.url == j.URL { // an answer will do, without the body
		j.page.RequestHeader = http.Header{"If-None-Match": {w.etag}}
	}
	return j
}

// use starts a job, or skips or fails it, as its permit says.
func (s *scheduler) use(permit *permit, j *job, now time.Time) *job {
	j.host.gate.permit = nil
	switch {
	case permit.skip != "":
		return s.skip(j, permit.skip, permit.detail)
	case permit.err != nil:
		s.newPage(j).Fail(permit.err)
		s.events++
		j.symptom, j.attempts, j.started, j.ended = robotsSymptom(permit.err), s.Retries+1, s.events, s.events
		return j
	}
	s.slow(j.host, permit.delay)
	if s.resumable && !j.Request.Repeatable() {
		return s.announce(j)
	}
	return s.start(j, now)
}

// slow holds the host to its Crawl-delay.
func (s *scheduler) slow(h *host, crawlDelay time.Duration) {
	if !s.Replay {
		h.pace.delay = max(h.pace.delay, crawlDelay)
	}
}

// skip sends the job through the steps with no request and no record.
func (s *scheduler) skip(j *job, reason stage.Reason, detail string) *job {
	j.Skip, j.Detail = reason, detail
	s.newPage(j).Drop()
	return j
}

func (s *scheduler) newPage(j *job) *stage.Page {
	j.page = &stage.Page{
		Record: stage.Record{Type: stage.TypePage, URL: j.URL, Depth: j.Depth, Referrer: j.Referrer, Asset: j.Nesting > 0, MadeWith: s.steps.madeWith},
		Reach:  j.Reach, Allowed: s.Allowed, Chain: j.Chain, Media: s.steps.media,
		Nesting: j.Nesting, Request: j.Request, LiteralKeys: s.steps.literalKeys,
	}
	j.Request.Describe(&j.page.Record)
	return j.page
}
