// Package htmltree builds the tree that golang.org/x/net/html builds with scripts
// off, several times faster: nodes come from slabs, and their strings are parts of
// the page wherever nothing needs decoding.
//
// It follows the HTML standard's tree construction, and hands x/net/html the rare
// pages that need more: those with a frameset or a NUL, or with a template in an odd
// place. Where x/net/html refuses a page for its depth, this package closes the
// innermost elements and goes on, so no text is lost.
package htmltree

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/sync/semaphore"
)

// Parse returns the tree of a page in UTF-8. The tree is the caller's to keep.
func Parse(page []byte) *html.Node { return new(builder).parse(bytes.Clone(page)) }

// The pages that Borrow has trees of are together no larger than budgetBytes. One
// that is larger has the whole budget.
const budgetBytes = 16 << 20

var (
	budget   = semaphore.NewWeighted(budgetBytes)
	builders = sync.Pool{New: func() any { return new(builder) }}
)

// Borrow calls use with a tree of the page, which use may change. Afterwards its nodes
// are reused. Its strings share the page's memory, so they last as long as that is left alone.
// Borrow waits while other trees take too much memory, and fails only if ctx ends.
//
// If lean is set, a plain cell of a table is one node and not two: a text node whose DataAtom is
// atom.Td. That takes a third off a large table, but CSS selectors do not find such cells.
func Borrow(ctx context.Context, page []byte, lean bool, use func(doc *html.Node)) error {
	share := int64(min(len(page), budgetBytes))
	if err := budget.Acquire(ctx, share); err != nil {
		return err
	}
	defer budget.Release(share)
	b := builders.Get().(*builder) //nolint:errcheck // the pool holds nothing else
	b.lean = lean
	use(b.parse(page))
	b.reset()
	builders.Put(b)
	return nil
}

func (b *builder) parse(page []byte) *html.Node {
	if bytes.IndexByte(page, '\r') >= 0 {
		page = bytes.ReplaceAll(bytes.ReplaceAll(page, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if bytes.IndexByte(page, 0) < 0 {
		if doc := b.build(page); !b.hard || b.limited {
			return doc
		}
		b.reset()
	}
	if doc, err := html.ParseWithOptions(bytes.NewReader(page), html.ParseOptionEnableScripting(false)); err == nil {
		return doc
	}
	return b.build(bytes.ReplaceAll(page, []byte{0}, nil))
}

// A builder holds the state of tree construction.
type builder struct {
	nodes slabs[html.Node]
	attrs slabs[html.Attribute]
	names nameCache
	lean  bool
	state
}

type state struct {
	page    []byte
	src     string // the same bytes
	nextRef int    // no & lies between the last text that was decoded and here
	tag     tag

	doc, head, form *html.Node
	open            []element
	formatting      []*html.Node // the active formatting elements; nil is a marker
	phase           phase
	quirks          bool
	fostering       bool // what does not belong in a table goes before it
	clones          int  // how many more formatting elements may be reopened
	joined          map[*html.Node]*strings.Builder

	hard    bool // the tree is only near to the standard's
	limited bool // by depth or by attributes, which x/net/html would not be the better for
}

func (b *builder) reset() {
	b.nodes.reset()
	b.attrs.reset()
	b.state = state{open: b.open[:0], formatting: b.formatting[:0], tag: tag{attrs: b.tag.attrs[:0]}}
}

func (b *builder) build(page []byte) *html.Node {
	b.page, b.src, b.clones = page, unsafe.String(unsafe.SliceData(page), len(page)), 1000+len(page)/16
	b.doc = b.node(html.DocumentNode, "")
	b.open = append(b.open, element{Node: b.doc, kind: special | scope})
	b.tokenize()
	for b.phase < inBody && b.top().mode == outside {
		b.advance()
	}
	if b.phase < inBody { // within a template in the head
		b.hard = true
	}
	return b.doc
}

func (b *builder) node(t html.NodeType, data string) *html.Node {
	n := &b.nodes.take(1)[0]
	n.Type, n.Data = t, data
	return n
}

// slabs hands out zeroed values from arrays that it can use again.
type slabs[T any] struct {
	all  [][]T
	used int // how many of all
	free []T // the rest of the last that is used
}

const (
	slabSize  = 512
	keptSlabs = 256
)

func (s *slabs[T]) take(n int) []T {
	if n > len(s.free) {
		return s.takeFromNext(n)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// giveBack makes a value free again, if it is the last one that was taken.
func (s *slabs[T]) giveBack(value *T) {
	slab := s.all[s.used-1]
	if i := len(slab) - len(s.free) - 1; i >= 0 && &slab[i] == value {
		s.free = slab[i:]
		clear(s.free[:1])
	}
}

func (s *slabs[T]) takeFromNext(n int) []T {
	if n > slabSize {
		return make([]T, n)
	}
	if s.used == len(s.all) {
		s.all = append(s.all, make([]T, slabSize))
	}
	slab := s.all[s.used]
	s.used, s.free = s.used+1, slab[n:]
	return slab[:n:n]
}

func (s *slabs[T]) reset() {
	kept := min(len(s.all), keptSlabs)
	for _, slab := range s.all[:min(s.used, kept)] {
		clear(slab)
	}
	clear(s.all[kept:])
	s.all, s.used, s.free = s.all[:kept], 0, nil
}
