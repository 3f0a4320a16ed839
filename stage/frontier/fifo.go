package frontier

import (
	"iter"
	"slices"
	"strings"
)

const chunkBytes = 16 << 10

// A fifo is a queue of entries in their stored form, each after the one before.
// That takes a fraction of the memory, and none that the collector must scan.
type fifo struct {
	chunks     [][]byte
	head, tail trail // of the entries popped and pushed last
}

// A trail is what the stored form of an entry needs of the one before it.
type trail struct{ url, referrer string }

func (t trail) entry() *Entry { return &Entry{URL: t.url, Referrer: t.referrer} }

func (q *fifo) empty() bool { return len(q.chunks) == 0 }

func (q *fifo) push(e *Entry) {
	if q.empty() || len(q.chunks[len(q.chunks)-1]) > chunkBytes {
		q.chunks = append(q.chunks, nil)
	}
	last := &q.chunks[len(q.chunks)-1]
	if *last = e.Append(*last, q.tail.entry()); len(*last) > chunkBytes {
		*last = slices.Clone(*last) // full, so it needs no room to grow
	}
	q.tail.url = strings.Clone(e.URL)
	if q.tail.referrer != e.Referrer {
		q.tail.referrer = strings.Clone(e.Referrer)
	}
}

// pop needs a queue that is not empty.
func (q *fifo) pop() (e Entry) {
	q.chunks[0], _ = e.Read(q.chunks[0], q.head.entry()) // it reads only what push wrote
	if len(q.chunks[0]) == 0 {
		q.chunks[0], q.chunks = nil, q.chunks[1:]
	}
	q.head = trail{e.URL, e.Referrer}
	return e
}

// all yields the entries that the queue holds now, and leaves them in it.
func (q *fifo) all() iter.Seq[Entry] {
	rest := fifo{chunks: slices.Clone(q.chunks), head: q.head}
	return func(yield func(Entry) bool) {
		for !rest.empty() && yield(rest.pop()) {
		}
	}
}
