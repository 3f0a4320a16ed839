package engine

import (
	"math"
	"time"
)

// MaxLimit is the most requests at once that a host's response times can earn it.
const MaxLimit = 16

const (
	firstLimit = 2 // so that one slow page does not hold up the rest

	// A round has as many responses as it takes to know their mean to within
	// precision, and at least as many as the limit.
	minRound, hastyRound, maxRound = 4, 8, 32
	precision                      = 0.12

	// A round is slower than another if it is so by tolerance, beyond this many standard errors.
	tolerance, confidence = 0.15, 2
	// mixed is the noise from which a host counts as having quick pages and slow ones.
	mixed = 0.2
	// slack is added to each time. Differences well below it come from our own machine.
	slack = 5 * time.Millisecond

	// Once a host has shown load, the limit does not rise for holdAnswers. That
	// doubles each time, up to holdRounds.
	holdAnswers, holdRounds = 32, 8

	staleRounds = 48 // after which the unloaded time is measured again
)

// A limit is how many requests a host gets at once.
//
// Unless it is fixed, it is found from response times, round by round. It rises by
// half while they stay as they were unloaded. When they slow, it drops to a quarter
// for one round, which shows why. If that round is no quicker, the pages or the
// network were slow, and the limit goes back. If it is, requests were waiting at
// the host, and the ratio of the two times tells how many it serves at once.
type limit struct {
	n, most int
	fixed   bool // it is most, but after strain

	ticket  int     // of the requests that were sent under this n
	opened  int     // the most that have been in flight
	reached bool    // n were in flight during this round
	round   times   // so far
	base    times   // unloaded or, during a drop, those that led to it
	noise   float64 // the variance of recent rounds
	dropped int     // n before the drop, during one
	loads   int     // drops that have shown load, since n was most
	hold    int     // rounds
	age     int     // of base, in rounds
}

// newLimit returns a limit that is fixed, or with 0 one that fits itself to the host.
func newLimit(fixed int) limit {
	if fixed > 0 {
		return limit{n: fixed, most: fixed, fixed: true, ticket: 1}
	}
	return limit{n: firstLimit, most: MaxLimit, ticket: 1}
}

// start notes a request that makes so many in flight, and returns its ticket. One
// that needs a new connection takes longer for that, so its time does not count.
func (l *limit) start(inFlight int) (ticket int) {
	l.reached = l.reached || inFlight >= l.n
	if inFlight > l.opened {
		l.opened = inFlight
		return 0
	}
	return l.ticket
}

// answered takes the time of a request that showed no strain.
func (l *limit) answered(ticket int, took time.Duration) {
	if l.fixed {
		if l.round.count++; l.round.count > float64(l.n) {
			l.set(l.n + 1)
		}
		return
	}
	if ticket != l.ticket {
		return
	}
	if l.round.add(took); l.round.count >= max(l.needed(), minRound, float64(l.n)) {
		l.endRound()
	}
}

// needed returns how many responses the round needs for the noise in them. It
// takes few to see that a rise or a drop has made no difference.
func (l *limit) needed() float64 {
	n := min(max(l.noise, l.round.variance())/(precision*precision), maxRound)
	longer := l.round.mean() - l.base.mean()
	if l.base.count == 0 || l.dropped > 0 && longer > -tolerance || l.dropped == 0 && l.hold == 0 && longer < tolerance {
		return min(n, hastyRound)
	}
	return n
}

func (l *limit) endRound() {
	round, reached := l.round, l.reached
	l.round, l.reached, l.noise = times{}, false, max(round.variance(), (l.noise+round.variance())/2)
	l.age++
	switch {
	case l.dropped > 0:
		l.endDrop(round)
	case l.base.count > 0 && l.slower(round, l.base), l.age > staleRounds:
		l.drop(round)
	default:
		if l.base.count == 0 || l.slower(l.base, round) {
			l.base = round
		}
		if l.hold > 0 {
			l.hold--
		} else if reached {
			l.set(l.n + max(l.n/2, 1))
		}
	}
}

func (l *limit) drop(loaded times) {
	l.base, l.dropped = loaded, l.n
	l.set(l.n / 4)
}

func (l *limit) endDrop(unloaded times) {
	fits := l.dropped
	if l.slower(l.base, unloaded) {
		fits = int(math.Round(float64(fits) * math.Exp(unloaded.mean()-l.base.mean())))
		if l.n > 1 && 2*fits <= 3*l.n { // this round may have waited too
			l.drop(unloaded)
			return
		}
		fits = max(fits, (l.dropped+1)/2) // quick pages that wait behind slow ones overstate the load
		// A run of slow pages can pass for load once, so the first holds are short.
		l.hold, l.loads = min(holdAnswers<<l.loads/int(unloaded.count), holdRounds), min(l.loads+1, 3)
	}
	l.base, l.dropped, l.age = unloaded, 0, 0
	l.set(fits)
}

// halve answers strain.
func (l *limit) halve() {
	if l.dropped > 0 {
		l.base, l.dropped = times{}, 0
	}
	l.hold = holdRounds
	l.set((l.n + 1) / 2)
}

func (l *limit) set(n int) {
	if n >= l.most {
		l.loads = 0
	}
	if n, l.round = min(max(n, 1), l.most), (times{}); n != l.n {
		l.n = n
		l.ticket++
	}
}

// slower reports whether a's times are longer than b's. Where pages are mixed, the
// quickest must be too: a greater share of slow pages leaves that as it was.
func (l *limit) slower(a, b times) bool {
	return a.mean()-b.mean() > tolerance+confidence*math.Sqrt(l.noise/a.count+l.noise/b.count) &&
		(l.noise < mixed || a.least-b.least > tolerance)
}

// times sums the logarithms of response times. So load, which multiplies them all,
// shifts the mean, and a few very slow pages hardly do.
type times struct{ count, sum, squares, least float64 }

func (t *times) add(took time.Duration) {
	x := math.Log((took + slack).Seconds())
	if t.count == 0 || x < t.least {
		t.least = x
	}
	t.count, t.sum, t.squares = t.count+1, t.sum+x, t.squares+x*x
}

func (t *times) mean() float64 { return t.sum / t.count }

func (t *times) variance() float64 {
	return max(t.squares-t.sum*t.mean(), 0) / max(t.count-1, 1)
}
