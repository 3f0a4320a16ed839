package engine

import (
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
	// A 429 also doubles a gap that falls so slowly that about one request in 16 meets the limit again.
	maxLimitGap   = 2 * time.Second
	limitGapFalls = 24
)

// A pace is how many requests a host gets at once, and how often.
type pace struct {
	active  int       // requests in flight
	overdue int       // those of them that are
	parked  bool      // waiting for robots.txt, or for a request to go out
	next    time.Time // no request before

	delay   time.Duration // the longer of the crawl's and the host's Crawl-delay
	latency time.Duration // of its recent answers, or 0 before the first

	gap       time.Duration
	limitGap  time.Duration
	slowed    time.Time // when the gap last grew
	cut       int       // taken off the limit on requests at once
	successes int       // since cut last changed
	failing   bool      // the last attempt showed strain,
	timedOut  bool      // by a timeout
}

// busy reports whether the host has no room for a request, whatever the time.
// One that has never answered gets no more while it keeps a request waiting.
func (p *pace) busy(perHost int) bool {
	return p.parked || p.active >= perHost-p.cut || p.overdue > 0 && p.latency == 0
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
func (p *pace) interval() time.Duration { return max(p.delay, p.gap, p.limitGap) }

func (p *pace) notBefore(t time.Time) {
	if t.After(p.next) {
		p.next = t
	}
}

// learn adjusts the pace to how a request went.
func (p *pace) learn(s *sign, started, now time.Time, perHost int) {
	if p.timedOut = s.timeout; !s.strain {
		p.succeeded(now.Sub(started), perHost)
		return
	}
	if !p.failing {
		p.failing, p.successes = true, 0
		p.cut += (perHost - p.cut) / 2
	}
	// Requests that were in flight together count once. A timeout is a gap in itself.
	if !started.Before(p.slowed) && !s.timeout {
		if p.gap, p.slowed = min(max(2*p.gap, firstGap), maxGap), now; s.limited {
			p.limitGap = min(max(2*p.limitGap, firstGap), maxLimitGap)
		}
	}
	p.notBefore(now.Add(p.gap))
}

func (p *pace) succeeded(took time.Duration, perHost int) {
	if p.latency == 0 {
		p.latency = took
	}
	p.failing, p.latency = false, max((3*p.latency+took)/4, 1)
	if p.gap /= 4; p.gap < firstGap/4 {
		p.gap = 0
	}
	if p.limitGap -= p.limitGap / limitGapFalls; p.limitGap < firstGap/4 {
		p.limitGap = 0
	}
	if p.successes++; p.cut > 0 && p.successes > perHost-p.cut {
		p.cut, p.successes = p.cut-1, 0
	}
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
