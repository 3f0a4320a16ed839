package disk

import (
	"encoding/binary"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// sieveWords is 12 MiB, which sifts out about 98% of new keys among ten million.
const sieveWords = 3 << 19

// A sieve tells of most new keys that the database lacks them, which would take
// longer to find out the larger it is. It is never wrong about that, and about
// any other key the database is asked. So a full sieve costs time, never a page.
type sieve []uint64

func (s sieve) bits(key urlx.Key) (word *uint64, mask uint64) {
	// Scaling, unlike a remainder, walks through memory in the order of the keys.
	word = &s[uint64(binary.BigEndian.Uint32(key[:]))*uint64(len(s))>>32]
	for _, b := range key[12:] {
		mask |= 1 << (b % 64)
	}
	return word, mask
}

func (s sieve) add(key urlx.Key) {
	word, mask := s.bits(key)
	*word |= mask
}

func (s sieve) lacks(key urlx.Key) bool {
	word, mask := s.bits(key)
	return *word&mask != mask
}
