package mirror

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/minio/minlz"
)

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// pack compresses a source as MinLZ blocks, each after its length in four bytes.
func pack(source []byte) (packed []byte) {
	block := scratch.Get().(*[]byte) //nolint:errcheck // the pool holds nothing else
	defer scratch.Put(block)
	for part := range slices.Chunk(source, minlz.MaxBlockSize) {
		*block, _ = minlz.Encode((*block)[:cap(*block)], part, minlz.LevelFastest) // it fails only for a larger part
		packed = append(binary.LittleEndian.AppendUint32(packed, uint32(len(*block))), *block...)
	}
	return packed
}

// unpack appends the source to dst.
func unpack(dst, packed []byte) (_ []byte, err error) {
	const head = 4
	for len(packed) > 0 && err == nil {
		if len(packed) < head || uint64(binary.LittleEndian.Uint32(packed)) > uint64(len(packed)-head) {
			return nil, errDamaged
		}
		end := head + int(binary.LittleEndian.Uint32(packed))
		dst, err = minlz.AppendDecoded(dst, packed[head:end])
		packed = packed[end:]
	}
	return dst, err
}
