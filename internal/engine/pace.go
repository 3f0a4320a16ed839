package engine

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	firstBackoff  = 250 * time.Millisecond // each later one is four times as long
	maxBackoff    = 30 * time.Second
	maxRetryAfter = 365 * 24 * time.Hour // so that times do not overflow

	// The gap between a strained host's requests doubles with each failure, and falls
	// to a quarter with each success.
	firstGap = 25 * time.Millisecond
	maxGap   = time.Second
)

// A pace is how many requests a host gets at once, and how often.
type pace struct {
	active  int       // requests in flight
	overdue int       // those of them that are
	parked  bool      // waiting for robots.txt, or for a request to go out
	next    time.Time // no request before

	delay   time.Duration // the longer of the crawl's and the host's Crawl-delay
	latency time.Duration // of its recent answers, or 0 before the first

	limit    limit
	throttle throttle

	gap      time.Duration
	slowed   time.Time // when the gap last grew
	failing  bool      // the last attempt showed strain,
	timedOut bool      // by a timeout
}

func newPace(given Pace) pace { return pace{delay: given.Delay, limit: newLimit(given.PerHost)} }

// busy reports whether the host has no room for a request, whatever the time.
// One that has never answered gets no more while it keeps a request waiting.
func (p *pace) busy() bool {
	return p.parked || p.active >= p.limit.n || p.overdue > 0 && p.latency == 0
}

// load ranks hosts that are ready. Those with the fewest requests in flight go
// first, so that slow hosts cannot gather all the workers. One that has just
// let a request time out counts as having it in flight still.
func (p *pace) load() int {
	if p.timedOut {
		return p.active + 1
	}
	return p.active
}

// interval is the least time between two requests.
func (p *pace) interval() time.Duration { return max(p.delay, p.gap, p.throttle.gap) }

func (p *pace) notBefore(t time.Time) {
	if t.After(p.next) {
		p.next = t
	}
}

// learn adjusts the pace to how an attempt went.
func (p *pace) learn(j *job, now time.Time) {
	s, r := &j.symptom, &j.request
	if s.grade == refused {
		if j.attempts > 1 && p.throttle.refusing() { // it came too soon, which is not the page's fault
			j.attempts--
		}
		p.refused(now)
	} else if s.grade < closed && j.host.health.condition == working {
		p.throttle.answered(r.started, now)
	}
	if p.timedOut = s.timeout; s.strain || s.grade == refused {
		p.strained(r.started, now)
		return
	}
	took := now.Sub(r.started)
	p.failing, p.latency = false, max((3*cmp.Or(p.latency, took)+took)/4, 1)
	if p.gap /= 4; p.gap < firstGap/4 {
		p.gap = 0
	}
	// The fetch stage's own measure leaves out its waits for memory and for the address.
	p.limit.answered(r.ticket, cmp.Or(time.Duration(j.page.ElapsedMS)*time.Millisecond, took))
}

// changed takes the host's new condition. The crawl may have drawn a wall, but not an outage or the end of a login.
func (p *pace) changed(h *health, now time.Time) {
	if h.condition == working {
		p.throttle.answered(now, now)
	} else if wall := &h.healthCheck.wall; h.condition == down && wall.grade != failed && !wall.login {
		p.refused(now)
	}
}

func (p *pace) refused(now time.Time) {
	p.throttle.refused(now)
	p.notBefore(now.Add(p.throttle.gap))
}

func (p *pace) strained(started, now time.Time) {
	if !p.failing {
		p.failing = true
		p.limit.halve()
	}
	// Requests that were in flight together count once. A timeout is a gap in itself.
	if !started.Before(p.slowed) && !p.timedOut {
		p.gap, p.slowed = min(max(2*p.gap, firstGap), maxGap), now
	}
	p.notBefore(now.Add(p.gap))
}

// backoff returns how long to wait after the attempt'th failure.
func backoff(attempt int) time.Duration {
	d := min(firstBackoff<<(2*min(max(attempt-1, 0), 8)), maxBackoff)
	return d/2 + rand.N(d)
}

// retryAfter returns the pause that a response asks for, if it names one.
func retryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if value == "" {
		return 0, false
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)), true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent // the two clocks may differ
	}
	return min(max(date.Sub(now), 0), maxRetryAfter), true
}
