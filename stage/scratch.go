package stage

import (
	"sync"

	"github.com/pipecrawl/pipecrawl/internal/htmlscan"
)

// scratch is the memory that a link stage reuses from page to page.
type scratch struct {
	scanner htmlscan.Scanner
	index   index
	text    []byte // URLs end to end, so that one allocation serves them all
	ends    []int  // where each ends, after a first 0
	uses    []use
	linkOf  []int32 // for each LinkDetail
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func getScratch() *scratch {
	s := scratches.Get().(*scratch) //nolint:errcheck // the pool holds nothing else
	s.text, s.ends, s.uses, s.linkOf = s.text[:0], append(s.ends[:0], 0), s.uses[:0], s.linkOf[:0]
	return s
}
