package frontier

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

type memory struct {
	mu        sync.Mutex
	keys      map[urlx.Key]code
	hosts     map[string]*memoryHost
	taken     map[urlx.Key]Entry
	referrers referrers
	moved     moved
	skipped   fifo           // every entry that was ever skipped
	reasons   []stage.Reason // their reasons
	counts    Counts
	saved     Saved
}

// A code is a standing in four bytes: the depth of a queued key, finished, or
// -1 less the position of a skipped key in memory.skipped.
type code int32

const finished code = Unlimited

type memoryHost struct {
	Host
	levels []*level // by depth; none is empty
}

// moved counts the entries that have moved up from a level, which still holds them.
type moved map[place]int

type place struct {
	key   urlx.Key
	depth int
}

// pass reports whether e is such an entry, and then counts it no more.
func (m moved) pass(e *Entry) bool {
	at := place{e.Key, e.Depth}
	if m[at] == 0 {
		return false
	}
	bump(m, at, -1)
	return true
}

type level struct {
	depth int
	fifo
}

// NewMemory returns a store that keeps a crawl in memory. A second run on the same
// store goes on from where the first stopped.
func NewMemory() Store {
	return &memory{
		keys: map[urlx.Key]code{}, hosts: map[string]*memoryHost{}, taken: map[urlx.Key]Entry{}, moved: moved{},
		counts: NewCounts(), saved: Saved{Marks: map[string]Mark{}},
	}
}

// Load implements [Store].
func (m *memory) Load(context.Context) (Saved, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.taken {
		m.host(urlx.Site(e.URL)).level(e.Depth).push(e, &m.referrers)
	}
	clear(m.taken)
	saved := m.saved
	saved.Marks, saved.Lowest = maps.Clone(saved.Marks), m.counts.Lowest()
	for _, h := range m.hosts {
		saved.Hosts = append(saved.Hosts, h.Host)
	}
	return saved, nil
}

// Take implements [Store].
func (m *memory) Take(_ context.Context, host string, maxDepth, n int) ([]Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var entries []Entry
	for h := m.hosts[host]; h != nil && len(entries) < n && len(h.levels) > 0 && h.levels[0].depth <= maxDepth; {
		if e := h.levels[0].pop(&m.referrers); !m.moved.pass(&e) {
			entries, m.taken[e.Key] = append(entries, e), e
		}
		if h.levels[0].empty() {
			h.levels = slices.Delete(h.levels, 0, 1)
		}
	}
	return entries, nil
}

// Commit implements [Store].
func (m *memory) Commit(_ context.Context, b *Batch) (Update, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range b.Done {
		d := &b.Done[i]
		delete(m.taken, d.Key)
		m.counts.Move(m.standing(d.Key), d.Standing(), d.Outcome)
		if d.Skip != "" {
			m.skip(&d.Entry)
			continue
		}
		m.keys[d.Key] = finished
		m.host(urlx.Site(d.URL)).Pages++
	}
	for name, until := range b.Pauses {
		m.host(name).NotBefore = until
	}
	var update Update
	for i := range b.Found {
		e := &b.Found[i]
		old := m.standing(e.Key)
		if !e.Replaces(old, b.Level) {
			continue
		}
		m.counts.Move(old, e.Standing(), "")
		if e.Skip != "" {
			m.skip(e)
			continue
		}
		if old.State == Queued {
			m.moved[place{e.Key, old.Depth}]++
		}
		m.keys[e.Key] = code(e.Depth)
		h := m.host(urlx.Site(e.URL))
		h.level(e.Depth).push(*e, &m.referrers)
		if n := len(update.Hosts); n == 0 || update.Hosts[n-1].Name != h.Name {
			update.Hosts = append(update.Hosts, h.Host)
		}
	}
	if b.Settings != nil {
		m.saved.Settings = b.Settings
	}
	m.saved.Roots = append(m.saved.Roots, b.Roots...)
	maps.Copy(m.saved.Marks, b.Marks)
	update.Lowest = m.counts.Lowest()
	return update, nil
}

func (m *memory) skip(e *Entry) {
	m.keys[e.Key] = code(-1 - len(m.reasons))
	m.reasons = append(m.reasons, e.Skip)
	m.skipped.push(*e, &m.referrers)
}

func (m *memory) standing(key urlx.Key) Standing {
	switch c, known := m.keys[key]; {
	case !known:
		return Standing{}
	case c == finished:
		return Standing{State: Finished}
	case c < 0:
		return Standing{State: Skipped, Skip: m.reasons[-1-c]}
	default:
		return Standing{State: Queued, Depth: int(c)}
	}
}

func (m *memory) host(name string) *memoryHost {
	h := m.hosts[name]
	if h == nil {
		h = &memoryHost{Host: Host{Name: strings.Clone(name)}}
		m.hosts[h.Name] = h
	}
	return h
}

func (h *memoryHost) level(depth int) *level {
	i, found := slices.BinarySearchFunc(h.levels, depth, func(l *level, depth int) int { return cmp.Compare(l.depth, depth) })
	if !found {
		h.levels = slices.Insert(h.levels, i, &level{depth: depth})
	}
	return h.levels[i]
}

// Unfinished implements [Store].
func (m *memory) Unfinished(context.Context) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		m.mu.Lock()
		defer m.mu.Unlock()
		unlocked := func(e Entry) bool { // the loop's body may use the store
			m.mu.Unlock()
			defer m.mu.Lock()
			return yield(e, nil)
		}
		position := 0
		for e := range m.skipped.all(&m.referrers) {
			if position++; m.keys[e.Key] == code(-position) && !unlocked(e) {
				return
			}
		}
		for _, e := range m.taken {
			if !unlocked(e) {
				return
			}
		}
		moved := maps.Clone(m.moved)
		for _, h := range m.hosts {
			for _, l := range h.levels {
				for e := range l.all(&m.referrers) {
					if !moved.pass(&e) && !unlocked(e) {
						return
					}
				}
			}
		}
	}
}

// Lookup implements [Store].
func (m *memory) Lookup(_ context.Context, keys []urlx.Key) ([]Standing, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	standings := make([]Standing, len(keys))
	for i, key := range keys {
		standings[i] = m.standing(key)
	}
	return standings, nil
}

// Count implements [Store].
func (m *memory) Count(context.Context) (Counts, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.counts.Clone(), nil
}
