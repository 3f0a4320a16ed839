package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const ms = time.Millisecond

// A server is a model of a host, whose requests wait in line for a worker.
type server struct {
	workers func(page int) int
	work    func(page int, r *rand.Rand) time.Duration
	connect time.Duration // more, for a request that needs a new connection
}

func always(n int) func(int) int { return func(int) int { return n } }

func steady(int, *rand.Rand) time.Duration { return 50 * ms }

// varied gives times around 50 ms, whose logarithms have this standard deviation.
func varied(deviation float64) func(int, *rand.Rand) time.Duration {
	return func(_ int, r *rand.Rand) time.Duration {
		return time.Duration(float64(50*ms) * math.Exp(deviation*r.NormFloat64()))
	}
}

// someSlow makes a share of the pages take 20 times as long.
func someSlow(share float64) func(int, *rand.Rand) time.Duration {
	return func(_ int, r *rand.Rand) time.Duration {
		if r.Float64() < share {
			return time.Second
		}
		return 50 * ms
	}
}

// runsOfSlow switches between quick and slow pages, after about so many.
func runsOfSlow(length int) func(int, *rand.Rand) time.Duration {
	var slow bool
	return func(page int, r *rand.Rand) time.Duration {
		if slow = page > 0 && slow != (r.IntN(length) == 0); slow {
			return 500 * ms
		}
		return 50 * ms
	}
}

// run sends requests as the limit allows. It returns how many were in flight as each
// was sent, and how many of the workers were busy on average until the last one was.
func (s server) run(l *limit, pages int, seed uint64) (inFlight []int, busy float64) {
	type flight struct {
		ticket     int
		start, end time.Duration
	}
	r := rand.New(rand.NewPCG(seed, 0))
	var flights []flight
	var now, worked time.Duration
	free := make([]time.Duration, 64) // when each worker is
	for opened := 0; len(inFlight) < pages; {
		if page := len(inFlight); len(flights) < l.n {
			workers, work := free[:s.workers(page)], s.work(page, r)
			next := &workers[slices.Index(workers, slices.Min(workers))]
			*next, worked = max(*next, now)+work, worked+work
			f := flight{l.start(len(flights) + 1), now, *next}
			if len(flights) == opened {
				f.end, opened = f.end+s.connect, opened+1
			}
			flights = append(flights, f)
			inFlight = append(inFlight, len(flights))
			continue
		}
		slices.SortStableFunc(flights, func(a, b flight) int { return int(a.end - b.end) })
		now = flights[0].end
		l.answered(flights[0].ticket, now-flights[0].start)
		flights = flights[1:]
	}
	return inFlight, float64(worked) / float64(now)
}

func average(values []int) (mean float64) {
	for _, v := range values {
		mean += float64(v) / float64(len(values))
	}
	return mean
}

func TestLimitFitsTheHost(t *testing.T) {
	slowSections := func(page int, _ *rand.Rand) time.Duration { return []time.Duration{50 * ms, 500 * ms}[page/250%2] }
	for name, c := range map[string]struct {
		server
		leastBusy, mostInFlight float64
	}{
		"room":                     {server{always(64), steady, 0}, 14, 16},
		"slow to connect":          {server{always(64), steady, 150 * ms}, 12, 16},
		"a little jitter":          {server{always(64), varied(0.2), 0}, 12, 16},
		"much jitter":              {server{always(64), varied(0.6), 0}, 8, 16},
		"a tenth of pages slow":    {server{always(64), someSlow(0.1), 0}, 12, 16},
		"a third of pages slow":    {server{always(64), someSlow(0.33), 0}, 10, 16},
		"slow sections":            {server{always(64), slowSections, 0}, 11, 16},
		"runs of slow pages":       {server{always(64), runsOfSlow(30), 0}, 5, 16},
		"one at once":              {server{always(1), steady, 0}, 0.95, 1.5},
		"two at once":              {server{always(2), steady, 0}, 1.8, 2.5},
		"two at once, varied":      {server{always(2), varied(0.3), 0}, 1.5, 3},
		"two at once, very varied": {server{always(2), varied(0.8), 0}, 1.5, 3},
		"two at once, some slow":   {server{always(2), someSlow(0.1), 0}, 1.5, 3.5},
		"six at once":              {server{always(6), steady, 0}, 5, 9.5},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				inFlight, busy := c.run(new(newLimit(0)), 1000, seed)
				if busy < c.leastBusy || average(inFlight) > c.mostInFlight {
					t.Errorf("seed %d: %.1f workers busy with %.1f in flight, want at least %v with at most %v", seed, busy, average(inFlight), c.leastBusy, c.mostInFlight)
				}
			}
		})
	}
}

func TestLimitFollowsTheHost(t *testing.T) {
	busyForAWhile := server{work: steady, workers: func(page int) int { return []int{64, 1, 64}[page/300] }}
	inFlight, _ := busyForAWhile.run(new(newLimit(0)), 900, 0)
	if before, during, after := inFlight[299], average(inFlight[420:600]), inFlight[899]; before != MaxLimit || during > 2 || after != MaxLimit {
		t.Errorf("%d in flight before, %.1f while it served one at once, and %d after", before, during, after)
	}
}

func TestLimitRisesOnlyIfItIsReached(t *testing.T) {
	l := newLimit(0)
	for range 1000 {
		l.answered(l.start(1), 50*ms)
	}
	if l.n > firstLimit {
		t.Errorf("the limit is %d", l.n)
	}
}

func TestFixedLimit(t *testing.T) {
	l, weak := newLimit(20), server{always(1), steady, 0}
	if inFlight, _ := weak.run(&l, 300, 0); slices.Min(inFlight[19:]) != 20 || slices.Max(inFlight) != 20 {
		t.Errorf("in flight: %v", inFlight)
	}
	if l.halve(); l.n != 10 {
		t.Errorf("after strain it is %d", l.n)
	}
	if weak.run(&l, 300, 0); l.n != 20 {
		t.Errorf("it has recovered to %d", l.n)
	}
}
