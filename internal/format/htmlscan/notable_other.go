//go:build !amd64

package htmlscan

func nextNotable(b []byte, i int) int { return findNotable(b, i) }
