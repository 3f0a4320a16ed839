package htmlscan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// checkNotable holds the search for this processor equal to the portable one.
func checkNotable(t *testing.T, page []byte) {
	t.Helper()
	for i := 0; i <= len(page); i++ {
		want := findNotable(page, i)
		if got := nextNotable(page, i); got != want {
			t.Fatalf("from %d in %q: found %d, want %d", i, page, got, want)
		}
		i = want
	}
}

func TestEachNotableNameIsFoundAtEachPlace(t *testing.T) {
	for _, name := range slices.Concat(notableNames[:]...) {
		for _, tag := range [][]byte{[]byte("<" + name + ">é"), bytes.ToUpper([]byte("<" + name + "\n>"))} {
			for at := range 100 {
				page := slices.Concat(bytes.Repeat([]byte("<li>"), 25)[:at], tag, bytes.Repeat([]byte(" "), 100-at))
				if got := nextNotable(page, 0); got != at {
					t.Fatalf("%q: found %d, want %d", page, got, at)
				}
			}
		}
	}
}

func TestSearchesForNotableMarkupAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		page := soup(r)
		for range len(page) / 8 {
			page[r.IntN(len(page))] = byte(r.Uint32())
		}
		checkNotable(t, page)
	}
}
