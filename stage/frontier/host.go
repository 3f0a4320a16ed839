package frontier

import (
	"container/heap"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A host is the scheduler's view of one host.
type host struct {
	name    string
	queue   []Entry // taken from the store
	retries []*job  // by when they are due
	more    bool    // the store may have more
	sampled bool    // the queue has been shuffled in this streak of failures
	parked  bool    // waiting for robots.txt, or for a request to go out
	active  int     // requests in flight
	jobs    int     // popped from the queue, and not yet finished
	pages   int     // spent of its budget
	owned   bool    // the store has named it to this run
	leaving bool    // it goes to another worker when its jobs are finished

	next       time.Time // no request before
	inherited  time.Time // when this run took it over from another
	crawlDelay time.Duration
	answering  int64 // Unix time of its first good answer
	health     *health

	robotsFailures int
	refused        urlx.Zone // its address is outside this reach

	turn  uint64 // when its queue was last filled
	wake  time.Time
	heap  *hostHeap // the one it is in, if any
	index int
}

// A job is an entry from its first dispatch to its commit.
type job struct {
	Entry
	host     *host
	page     *stage.Page
	attempts int
	due      time.Time
	sitemaps []Entry // to be added with the page's links

	started time.Time
	active  bool // it holds a place among its host's requests
	gates   bool // its host is parked until its request has gone out
	again   bool // a later attempt will stand in for this one
	roots   int  // in the scope when it began
	epoch   int  // of the lease that it began under
}

func (s *scheduler) newPage(j *job) *stage.Page {
	j.page = &stage.Page{
		Record: stage.Record{Type: stage.TypePage, URL: j.URL, Depth: j.Depth, Referrer: j.Referrer, MadeWith: s.Shape},
		Reach:  j.Reach, Allowed: s.Allowed, Chain: j.Chain,
	}
	return j.page
}

// retry queues another attempt at j.
func (h *host) retry(j *job, due time.Time) {
	next := &job{Entry: j.Entry, host: h, attempts: j.attempts, sitemaps: j.sitemaps, epoch: j.epoch, due: due}
	i, _ := slices.BinarySearchFunc(h.retries, due, func(j *job, due time.Time) int { return j.due.Compare(due) })
	h.retries = slices.Insert(h.retries, i, next)
}

func (h *host) notBefore(t time.Time) {
	if t.After(h.next) {
		h.next = t
	}
}

// load ranks hosts that are ready. Those with the fewest requests in flight go
// first, so that slow hosts cannot gather all the workers. One that has just
// let a request time out counts as having it in flight still.
func (h *host) load() int {
	if h.health != nil && h.health.streak > 0 && h.health.last.Kind == stage.KindTimeout {
		return h.active + 1
	}
	return h.active
}

// byLoad breaks ties by turn. So a host is served until its queue is empty, on
// a connection that is still open, and then goes behind the others.
func byLoad(a, b *host) bool {
	if a.load() != b.load() {
		return a.load() < b.load()
	}
	return a.turn < b.turn
}

func byWake(a, b *host) bool { return a.wake.Before(b.wake) }

// hostHeap implements heap.Interface.
type hostHeap struct {
	hosts []*host
	less  func(a, b *host) bool
}

func (q *hostHeap) Len() int           { return len(q.hosts) }
func (q *hostHeap) Less(i, j int) bool { return q.less(q.hosts[i], q.hosts[j]) }

func (q *hostHeap) Swap(i, j int) {
	q.hosts[i], q.hosts[j] = q.hosts[j], q.hosts[i]
	q.hosts[i].index, q.hosts[j].index = i, j
}

func (q *hostHeap) Push(x any) {
	h := x.(*host) //nolint:errcheck // the heap holds nothing else
	h.heap, h.index = q, len(q.hosts)
	q.hosts = append(q.hosts, h)
}

func (q *hostHeap) Pop() any {
	h := q.hosts[len(q.hosts)-1]
	q.hosts, h.heap = q.hosts[:len(q.hosts)-1], nil
	return h
}

// moveTo puts the host in its place in q, or in no heap if q is nil.
func (h *host) moveTo(q *hostHeap) {
	if q != nil && h.heap == q {
		heap.Fix(q, h.index)
		return
	}
	if h.heap != nil {
		heap.Remove(h.heap, h.index)
	}
	if q != nil {
		heap.Push(q, h)
	}
}
