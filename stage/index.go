package stage

import (
	"math/bits"
	"slices"
)

// An index finds the repeats in a list. Unlike a map, it costs no more to reuse
// for a small page after a large one.
type index struct {
	slots []int32 // a position in the list, plus one
}

// reset empties the index, and makes room for n distinct items.
func (x *index) reset(n int) {
	size := 2 << bits.Len(uint(n))
	x.slots = slices.Grow(x.slots[:0], size)[:size]
	clear(x.slots)
}

// find returns the position of the earlier item that equal accepts. If there is
// none, it notes the item as being at next, and returns that.
func (x *index) find(hash uint64, next int, equal func(position int) bool) int {
	for mask := uint64(len(x.slots) - 1); ; hash++ {
		slot := &x.slots[hash&mask]
		if *slot == 0 {
			*slot = int32(next + 1)
			return next
		}
		if equal(int(*slot - 1)) {
			return int(*slot - 1)
		}
	}
}
