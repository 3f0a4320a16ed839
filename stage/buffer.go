package stage

import (
	"io"
	"math/bits"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Buffers are pooled in sizes that are powers of two, from 4 KiB to 512 KiB. Larger
// ones are rare, and rounding them up would set the peak of the heap.
const (
	minPooledBits = 12
	maxPooledBits = 19
)

var pools [maxPooledBits + 1]sync.Pool

// obtain returns an empty slice with room for n bytes.
func obtain(n int) []byte {
	class := max(bits.Len(uint(max(n, 1)-1)), minPooledBits)
	if class > maxPooledBits {
		return make([]byte, 0, n)
	}
	if b, ok := pools[class].Get().(*[]byte); ok {
		return *b
	}
	return make([]byte, 0, 1<<class)
}

// recycle takes back a slice that nobody refers to any more.
func recycle(b []byte) {
	if class := bits.Len(uint(cap(b))) - 1; class >= minPooledBits && class <= maxPooledBits {
		empty := b[:0]
		pools[class].Put(&empty)
	}
}

// A buffer holds a body, and its share of the bytes that may be in flight.
type buffer struct {
	data   []byte
	shared bool // data has been handed out, and must not be reused
	budget *semaphore.Weighted
	held   int64
}

// fill reads from r until the buffer holds limit bytes or r ends, which it
// reports as io.EOF. expected is the likely size of the whole, or -1.
func (b *buffer) fill(r io.Reader, limit, expected int64) error {
	for int64(len(b.data)) < limit {
		if len(b.data) == cap(b.data) {
			size := max(2*int64(len(b.data)), expected+1) // one more, to see the end
			if expected < 0 {
				size = max(size, 32<<10)
			}
			old := b.data
			b.data = append(obtain(int(min(size, limit))), old...)
			recycle(old)
		}
		n, err := r.Read(b.data[len(b.data):min(int64(cap(b.data)), limit)])
		b.data = b.data[:len(b.data)+n]
		if err != nil {
			return err
		}
	}
	return nil
}

// keep gives back what the buffer holds of the budget beyond n bytes.
func (b *buffer) keep(n int64) {
	if b.held > n {
		b.budget.Release(b.held - n)
		b.held = n
	}
}

func (b *buffer) release() {
	b.keep(0)
	if !b.shared {
		recycle(b.data)
		b.data = nil
	}
}
