package engine

import (
	"container/heap"
	"slices"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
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

	*activity // the table's untouched one, until [hosts.touch]
}

type activity struct {
	queue       []frontier.Entry // taken from the store
	retries     []*job           // by when they are due
	subrequests []subrequest     // in order
	jobs        int              // popped from the queue, and not yet finished
	flying      int              // dispatched, and not yet at the committer
	arrived     time.Time        // when the last of those was
	wake        time.Time        // if it is asleep
	announced   map[urlx.Key]bool
	zone        urlx.Zone // of its last answer

	pace   pace
	health health
	gate   gate
}

// retry queues another attempt at j.
func (h *host) retry(j *job, due time.Time) {
	i, _ := slices.BinarySearchFunc(h.retries, due, func(j *job, due time.Time) int { return j.due.Compare(due) })
	h.retries = slices.Insert(h.retries, i, j.next(due))
}

// hosts are all that a run knows. Each is ready, asleep until a time, or in
// neither heap until something happens to it.
type hosts struct {
	byName    map[string]*host
	ready     hostHeap
	asleep    hostHeap
	untouched activity // shared by the hosts that have had none, and never changed
	turns     uint64
	own       map[string]Pace
}

func newHosts(usual Pace) hosts {
	return hosts{byName: map[string]*host{}, ready: hostHeap{less: byLoad}, asleep: hostHeap{less: byWake}, untouched: activity{pace: newPace(usual)}}
}

// named returns the host, which is new if it was not known.
func (t *hosts) named(name string) *host {
	h := t.byName[name]
	if h == nil {
		h = &host{name: strings.Clone(name), activity: &t.untouched}
		t.byName[h.name] = h
		t.toBack(h)
		if own, ok := t.own[name]; ok {
			t.touch(h)
			h.pace = newPace(own)
		}
	}
	return h
}

// touch gives a host an activity of its own, which must precede any change to that.
func (t *hosts) touch(h *host) {
	if h.activity == &t.untouched {
		h.activity = new(t.untouched)
	}
}

func (t *hosts) toBack(h *host) {
	t.turns++
	h.turn = t.turns
}

// schedule makes the host ready at wake.
func (t *hosts) schedule(h *host, wake, now time.Time) {
	if wake.After(now) {
		h.wake = wake
		h.moveTo(&t.asleep)
	} else {
		h.moveTo(&t.ready)
	}
}

// byLoad breaks ties by turn. So a host is served until its queue is empty, on
// a connection that is still open, and then goes behind the others.
func byLoad(a, b *host) bool {
	if a.pace.load() != b.pace.load() {
		return a.pace.load() < b.pace.load()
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
