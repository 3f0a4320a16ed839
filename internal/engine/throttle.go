package engine

import (
	"math"
	"time"
)

const (
	// margin is how many times longer the gap is than the one that drew a refusal.
	margin = 1.5
	// The rate is back at that which drew it after this many answers and, after a
	// ban, this many times its length.
	calmAnswers, calmTimes = 32, 10
	maxCalm                = 10 * time.Minute

	// A host that takes minBan to answer again has imposed a ban. Only up to
	// maxRefill of that says anything of the rate that it allows.
	minBan, maxRefill = 2 * time.Second, 5 * time.Second
	// Three refusals with no more answers than this among them are no accident.
	fewAnswers = 4

	// A gap grows past longGap only fourfold at a time, as its measure may hold idle time.
	minThrottle, longGap, maxThrottle = time.Millisecond, 2 * time.Second, 30 * time.Second
)

// A throttle keeps a host's requests below a rate that it has refused.
//
// The rate that a host allows is the answers between two refusals over the time
// between them, as its allowance was spent at both. The throttle starts well below
// that, and lets go slowly at first and then faster, in case the limit is gone.
type throttle struct {
	gap      time.Duration // between two requests
	first    time.Duration // the gap just after the refusal
	measured bool          // between two refusals

	since   time.Time     // the refusal, or the first request
	answers int           // since then
	earlier int           // answers between the refusal and the one before
	ban     time.Duration // that followed the refusal, or 0
}

// refused takes a 429 or a wall. Those with no answer between them count once.
func (t *throttle) refused(now time.Time) {
	if t.answers == 0 {
		return
	}
	if t.measured && t.ban == 0 && t.answers < calmAnswers && t.earlier+t.answers > fewAnswers {
		t.first = t.gap / 2 // going slower has not helped: the host refuses one now and then at any rate
	} else {
		wanted := time.Duration(margin*float64(now.Sub(t.since))) / time.Duration(t.answers)
		t.first = min(max(wanted, minThrottle), max(4*t.gap, longGap), maxThrottle)
		t.measured = t.gap > 0 && t.first >= wanted
	}
	t.gap, t.since, t.earlier, t.answers, t.ban = t.first, now, t.answers, 0, 0
}

// refusing reports whether the host has answered, but not since it last refused.
func (t *throttle) refusing() bool { return t.gap > 0 && t.answers == 0 }

func (t *throttle) answered(started, now time.Time) {
	if t.since.IsZero() {
		t.since = started
	}
	if started.Before(t.since) { // it was let in before the refusal
		return
	}
	if t.answers++; t.gap == 0 {
		return
	}
	if waited := started.Sub(t.since); t.answers == 1 && waited > t.gap+minBan {
		t.ban, t.since = waited, started.Add(-min(waited, t.gap+maxRefill))
	}
	progress := float64(t.answers) / calmAnswers
	if t.ban > 0 {
		progress = min(progress, float64(now.Sub(t.since))/float64(min(calmTimes*t.ban, maxCalm)))
	}
	if t.gap = time.Duration(float64(t.first) * math.Pow(margin, -progress*progress)); t.gap < minThrottle/2 {
		t.gap = 0
	}
}
