package htmlscan

import "golang.org/x/sys/cpu"

// leap returns the offset from i on of the first '<' that is notable by the rough
// tables, or else one from which fewer than 35 bytes are left. It needs AVX2.
//
//go:noescape
func leap(b []byte, i int, rough *[3][16]byte) int

func nextNotable(b []byte, i int) int {
	for ; cpu.X86.HasAVX2; i++ {
		if i = leap(b, i, &roughly); i+35 > len(b) {
			break
		}
		if isNotable(b, i) {
			return i
		}
	}
	return findNotable(b, i)
}
