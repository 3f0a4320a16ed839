package frontier

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

const (
	firstBackoff  = 250 * time.Millisecond // each later one is four times as long
	maxBackoff    = 30 * time.Second
	maxRetryAfter = time.Minute

	// The gap between a struggling host's requests doubles with each failure,
	// and falls to a quarter with each success.
	firstGap = 25 * time.Millisecond
	maxGap   = time.Second

	// After suspectStreak failures in a row, a host's queue is sampled at random,
	// so that a bad corner of a site does not pass for the whole. When deadPages
	// different pages have failed in a row, and more than deadBacklog wait, those
	// fail without a request.
	suspectStreak = 4
	deadPages     = 12
	deadBacklog   = 32
	deadFor       = 30 * time.Second
	// A host is waited for as long as it had been answering, up to maxPatience.
	maxPatience = 5 * time.Minute
)

// A result is what one attempt at a page means for the scheduler.
type result struct {
	retry  bool          // another attempt may do better
	strain *stage.Error  // the host, and not just the page, is in trouble
	pause  time.Duration // the host has asked to be left alone for so long
}

// judge looks at the attempt'th request for a page. err is the fetch's.
func judge(p *stage.Page, err *stage.Error, attempt int, now time.Time) result {
	var r result
	switch p.Status {
	case http.StatusTooManyRequests:
		r.pause = backoff(attempt)
		fallthrough
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		r.strain = &stage.Error{Kind: stage.KindUnavailable, Message: fmt.Sprintf("status %d", p.Status)}
	}
	if err != nil && err.Temporary {
		r.strain = err
	}
	r.retry = r.strain != nil || p.Status >= 500 || p.Status == http.StatusRequestTimeout
	if wait, ok := retryAfter(p.Header(), now); ok && r.retry {
		r.pause = min(wait, maxRetryAfter)
	}
	return r
}

// backoff returns how long to wait after the attempt'th failure.
func backoff(attempt int) time.Duration {
	d := min(firstBackoff<<(2*min(attempt-1, 8)), maxBackoff)
	return d/2 + rand.N(d)
}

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
	return max(date.Sub(now), 0), true
}

// health is how a host has been doing. A host that has never failed has none.
type health struct {
	gap       time.Duration
	cut       int // taken off the host's limit on requests at once
	successes int // since cut last changed
	slowed    time.Time

	streak    int  // failures in a row
	pages     int  // those of them that were a first attempt
	probed    bool // the last request was for a new page, so the next is for a retry
	since     time.Time
	exhausted bool // a page has used up its retries in this streak
	last      *stage.Error
	deadUntil time.Time
}

// succeeded reports whether the host has recovered in full.
func (h *health) succeeded(perHost int) bool {
	h.streak, h.pages, h.exhausted, h.deadUntil = 0, 0, false, time.Time{}
	if h.gap /= 4; h.gap < firstGap/4 {
		h.gap = 0
	}
	if h.successes++; h.cut > 0 && h.successes > perHost-h.cut {
		h.cut, h.successes = h.cut-1, 0
	}
	return h.gap == 0 && h.cut == 0
}

func (h *health) failed(err *stage.Error, j *job, limits *Config, now time.Time) {
	if j.attempts == 1 {
		h.pages++
	}
	h.exhausted = h.exhausted || j.attempts > limits.Retries
	if h.streak++; h.streak == 1 {
		h.since, h.successes = now, 0
		h.cut += (limits.PerHost - h.cut) / 2
	}
	// Requests that were in flight together count once. A timeout is a gap in itself.
	if !j.started.Before(h.slowed) && err.Kind != stage.KindTimeout {
		h.gap, h.slowed = min(max(2*h.gap, firstGap), maxGap), now
	}
	h.last = err
}

// down reports whether the fault is clearly the host's, and not its pages'.
func (h *health) down() bool { return h != nil && h.pages >= deadPages && h.exhausted }

func (h *health) suspect() bool { return h != nil && h.streak >= suspectStreak }

func (h *health) dead(now time.Time) bool { return h != nil && now.Before(h.deadUntil) }

// verdict is the error of a page that is not requested because its host is dead.
func (h *health) verdict() *stage.Error {
	err := *h.last // with its cause
	err.Message, err.Temporary = fmt.Sprintf("gave up on the host after %d failures in a row: %s", h.streak, err.Message), false
	return &err
}
