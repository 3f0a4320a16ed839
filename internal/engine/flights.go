package engine

import "time"

// A request that has taken far too long is overdue. It stops counting against the
// concurrency when others are waiting, so that silent hosts do not hold up the rest.
const (
	robotsOverdue = 250 * time.Millisecond
	pageOverdue   = 2 * time.Second // beyond four times its host's latency
	maxOverdue    = 1024
	sweepEvery    = 250 * time.Millisecond
)

// A request is one that is in flight.
type request struct {
	url       string
	host      *host
	started   time.Time
	allowed   time.Duration // before it is overdue, or 0 if it never is
	ticket    int           // from its host's limit
	active    bool
	overdue   bool
	parksHost bool // its host is parked until it has gone out
}

// flights are the requests that count against a crawl's concurrency.
type flights struct {
	limit    int
	overflow bool // pages can be overdue, and not only robots.txt
	all      map[*request]struct{}
	overdue  int
	swept    time.Time
}

// most returns how many pages may be in flight, with those that are overdue.
func (f *flights) most() int {
	if f.overflow {
		return f.limit + maxOverdue
	}
	return f.limit
}

func (f *flights) full() bool { return len(f.all)-f.overdue >= f.limit }

func (f *flights) add(r *request) { f.all[r] = struct{}{} }

func (f *flights) remove(r *request) {
	if delete(f.all, r); r.overdue {
		f.overdue--
		r.host.pace.overdue--
	}
}

// sweep marks the requests that have become overdue, and returns their hosts.
func (f *flights) sweep(now time.Time) (hosts []*host) {
	if now.Sub(f.swept) < sweepEvery {
		return nil
	}
	f.swept = now
	for r := range f.all {
		if !r.overdue && r.allowed > 0 && now.Sub(r.started) >= r.allowed && f.overdue < maxOverdue {
			r.overdue, f.overdue, hosts = true, f.overdue+1, append(hosts, r.host)
			r.host.pace.overdue++
		}
	}
	return hosts
}
