package frontier

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const chunkBytes = 1 << 10

// A byte before each entry says whether it has its key. Most can do without.
const (
	unkeyed = iota
	keyed
)

// A fifo is a queue of entries in their stored form, each after the one before.
// That takes a fraction of the memory, and little that the collector must scan.
type fifo struct {
	chunks     [][]byte
	head, tail string // the URLs popped and pushed last
}

func (q *fifo) empty() bool { return len(q.chunks) == 0 }

func (q *fifo) push(e Entry, refs *referrers) {
	if q.empty() || len(q.chunks[len(q.chunks)-1]) > chunkBytes {
		q.chunks = append(q.chunks, nil)
	}
	e.Referrer = refs.add(e.Referrer)
	last := &q.chunks[len(q.chunks)-1]
	if prev := (Entry{URL: q.tail}); e.Key == urlx.KeyOf(e.URL) {
		*last = e.appendFields(append(*last, unkeyed), &prev)
	} else {
		*last = e.Append(append(*last, keyed), &prev)
	}
	if len(*last) > chunkBytes {
		*last = slices.Clone(*last) // full, so it needs no room to grow
	}
	q.tail = strings.Clone(e.URL)
}

// pop needs a queue that is not empty.
func (q *fifo) pop(refs *referrers) Entry {
	e := q.next()
	e.Referrer = refs.remove(e.Referrer)
	return e
}

func (q *fifo) next() (e Entry) {
	q.chunks[0], _ = e.read(q.chunks[0][1:], &Entry{URL: q.head}, q.chunks[0][0] == keyed) // it reads only what push wrote
	if len(q.chunks[0]) == 0 {
		q.chunks[0], q.chunks = nil, q.chunks[1:]
	}
	q.head = e.URL
	return e
}

// all yields the entries that the queue holds now, and leaves them in it.
func (q *fifo) all(refs *referrers) iter.Seq[Entry] {
	rest := fifo{chunks: slices.Clone(q.chunks), head: q.head}
	return func(yield func(Entry) bool) {
		for !rest.empty() {
			e := rest.next()
			if e.Referrer = refs.find(e.Referrer).url; !yield(e) {
				return
			}
		}
	}
}

// referrers keeps a page's URL once for all its links, whose queues hold a short
// token in its place.
type referrers []referrer

type referrer struct {
	url   string
	links int
}

func (r *referrers) add(url string) (token string) {
	if len(*r) == 0 || (*r)[len(*r)-1].url != url {
		*r = append(*r, referrer{url: strings.Clone(url)})
	}
	(*r)[len(*r)-1].links++
	var b [binary.MaxVarintLen64]byte
	return string(binary.AppendUvarint(b[:0], uint64(len(*r)-1)))
}

func (r referrers) find(token string) *referrer {
	i, _ := binary.Uvarint([]byte(token))
	return &r[i]
}

func (r referrers) remove(token string) (url string) {
	ref := r.find(token)
	url = ref.url
	if ref.links--; ref.links == 0 {
		ref.url = ""
	}
	return url
}
