package stage

import (
	"slices"
	"sync"

	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
)

// scratch is the memory that a link stage reuses from page to page.
type scratch struct {
	scanner htmlscan.Scanner
	index   index
	text    []byte // URLs end to end, so that one allocation serves them all
	ends    []int  // where each ends, after a first 0
	uses    []use
	manners []manner
	places  []place
	words   []byte // their fragments and texts, end to end
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func getScratch() *scratch {
	s := scratches.Get().(*scratch) //nolint:errcheck // the pool holds nothing else
	s.text, s.ends = s.text[:0], append(s.ends[:0], 0)
	s.uses, s.manners, s.places, s.words = s.uses[:0], s.manners[:0], s.places[:0], s.words[:0]
	return s
}

// roomy doubles a list that is nearly full. Append would grow it by a quarter at a time.
func roomy[T any](list []T) []T {
	if len(list) > cap(list)-cap(list)/16 {
		return slices.Grow(list, len(list))
	}
	return list
}
