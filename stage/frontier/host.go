package frontier

import (
	"container/heap"
	"slices"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A host is the scheduler's view of one host. In a broad crawl most hosts only
// wait for their first turn, so what they do not need yet is apart.
type host struct {
	name  string
	pages int       // spent of its budget
	turn  uint64    // when it last went to the back of the line
	heap  *hostHeap // the one it is in, if any
	index int32

	more      bool // the store may have more
	owned     bool // the store has named it to this run
	inherited bool // another run may have only just asked it
	visited   bool // an earlier run has done pages of it
	leaving   bool // it goes to another worker when its jobs are finished

	*activity // the scheduler's untouched one, until [scheduler.touch]
}

type activity struct {
	queue   []Entry // taken from the store
	retries []*job  // by when they are due
	guests  []guest // in order
	active  int     // requests in flight
	jobs    int     // popped from the queue, and not yet finished

	next       time.Time // no request before
	wake       time.Time // if it is asleep
	crawlDelay time.Duration
	answering  int64 // Unix time of its first good answer
	health     *health

	// loaded are the rules of loadedFor, until a page has been judged by them. The
	// cache may drop them during the host's delay, and would do so every time.
	loaded    *stage.Rules
	loadedFor string

	mapped []mapping // whose sitemaps have gone with a job

	robotsFailures int
	refused        urlx.Zone // its address is outside this reach
	sampled        bool      // the queue has been shuffled in this streak of failures
	parked         bool      // waiting for robots.txt, or for a request to go out
}

type mapping struct {
	origin string
	reach  urlx.Zone
}

// host returns the named host, which is new if it was not known.
func (s *scheduler) host(name string) *host {
	h := s.hosts[name]
	if h == nil {
		s.turns++
		h = &host{name: strings.Clone(name), turn: s.turns, activity: &s.untouched}
		s.hosts[h.name] = h
	}
	return h
}

// touch gives a host an activity of its own, which must precede any change to that.
func (s *scheduler) touch(h *host) {
	if h.activity == &s.untouched {
		h.activity = new(activity)
	}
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
	active  bool  // it holds a place among its host's requests
	gates   bool  // its host is parked until its request has gone out
	again   bool  // a later attempt will stand in for this one
	bytes   int64 // that it has fetched
	roots   int   // in the scope when it began
	epoch   int   // of the lease that it began under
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
	q.hosts[i].index, q.hosts[j].index = int32(i), int32(j)
}

func (q *hostHeap) Push(x any) {
	h := x.(*host) //nolint:errcheck // the heap holds nothing else
	h.heap, h.index = q, int32(len(q.hosts))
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
		heap.Fix(q, int(h.index))
		return
	}
	if h.heap != nil {
		heap.Remove(h.heap, int(h.index))
	}
	if q != nil {
		heap.Push(q, h)
	}
}
