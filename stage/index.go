package stage

import (
	"math/bits"
	"slices"
)

// An index finds the repeats in a list. Unlike a map, it costs no more to reuse
// for a small page after a large one.
type index struct {
	slots  []int32  // a position in the list, plus one
	hashes []uint32 // by position
}

// reset empties the index, and makes room for n distinct items. It grows beyond.
func (x *index) reset(n int) {
	x.hashes = x.hashes[:0]
	x.resize(n)
}

func (x *index) resize(n int) {
	size := 2 << bits.Len(uint(n))
	x.slots = slices.Grow(x.slots[:0], size)[:size]
	clear(x.slots)
	for position, hash := range x.hashes {
		for x.slots[hash&uint32(size-1)] != 0 {
			hash++
		}
		x.slots[hash&uint32(size-1)] = int32(position + 1)
	}
}

// find returns the position of the earlier item that equal accepts. If there is
// none, it gives the item the next position.
func (x *index) find(hash uint32, equal func(position int) bool) (position int, isNew bool) {
	if len(x.hashes) >= len(x.slots)/2 {
		x.resize(len(x.slots))
	}
	for at, mask := hash, uint32(len(x.slots)-1); ; at++ {
		slot := &x.slots[at&mask]
		if *slot == 0 {
			x.hashes = append(x.hashes, hash)
			*slot = int32(len(x.hashes))
			return len(x.hashes) - 1, true
		}
		if position = int(*slot - 1); x.hashes[position] == hash && equal(position) {
			return position, false
		}
	}
}
