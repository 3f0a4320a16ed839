package frontier

import (
	"context"
	"iter"
	"maps"
	"math"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Unlimited is the depth that is beyond every other.
const Unlimited = math.MaxInt32

// A Store holds the state of one crawl. Its methods are called from several
// goroutines, but Commit from only one at a time. Package storetest checks an
// implementation.
type Store interface {
	// Load starts a run, and returns what earlier ones left. Entries that they
	// took and did not finish can be taken again.
	Load(ctx context.Context) (Saved, error)

	// Take returns n of the host's queued entries that are no deeper than
	// maxDepth, or all if there are fewer: the shallowest first, then the oldest.
	// They stay queued, and this run does not get them again.
	Take(ctx context.Context, host string, maxDepth, n int) ([]Entry, error)

	// Commit applies all of a batch, or none of it.
	Commit(ctx context.Context, b *Batch) (Update, error)

	// Unfinished yields the skipped entries, and then the queued ones.
	Unfinished(ctx context.Context) iter.Seq2[Entry, error]

	// Lookup returns the standing of each key.
	Lookup(ctx context.Context, keys []urlx.Key) ([]Standing, error)

	// Count returns the totals of the whole crawl.
	Count(ctx context.Context) (Counts, error)
}

// Saved is what a store has at the start of a run.
type Saved struct {
	Durable  bool // commits outlive the process, so outputs are synced before them
	Shared   bool // other workers may be using the store; see [Share]
	Settings Settings
	Roots    []string
	Marks    map[string]Mark
	Update   // with every host that has entries queued or pages done
}

// A Batch is one step of a crawl.
type Batch struct {
	// Done are entries that were taken, and are now done or, if their Skip is
	// set, skipped. They are applied first.
	Done []Done
	// Found are links and seeds. Each is stored if it [Entry.Replaces] what
	// the store has for its key.
	Found []Entry
	// Level is the greatest depth that this run may have taken.
	Level int

	Settings Settings             // replace the saved ones, unless nil
	Roots    []string             // are added: the seeds' shares of the scope
	Pauses   map[string]time.Time // by host: no request before then
	Marks    map[string]Mark      // by output: how far it has been written

	Share *Share // for a shared store
}

// Done is an entry that needs no more work.
type Done struct {
	Entry
	Outcome string // the page's error kind, else its status; "" for a skip
}

// An Update tells the scheduler what a commit has changed.
type Update struct {
	Hosts  []Host // those that have gained queued entries
	Lowest int    // the depth of the shallowest queued entry, or Unlimited
	Lease  *Lease // from a shared store
}

// Host is what a store knows of a host, as [urlx.Site] names it.
type Host struct {
	Name      string
	Pages     int // done
	NotBefore time.Time
}

// Standing is what a store knows of a key.
type Standing struct {
	State State
	Depth int          // if it is Queued
	Skip  stage.Reason // if it is Skipped
}

// State is how far a URL has come.
type State uint8

// The states.
const (
	Unknown State = iota
	Skipped
	Queued
	Finished
)

// Counts are the totals of a crawl. Stores keep them with its methods.
type Counts struct {
	Pages  map[string]int       `json:"pages"`  // by outcome: error kind, else status
	Skips  map[stage.Reason]int `json:"skips"`  // by reason
	Queued map[int]int          `json:"queued"` // by depth
}

// NewCounts returns the counts of an empty store.
func NewCounts() Counts {
	return Counts{Pages: map[string]int{}, Skips: map[stage.Reason]int{}, Queued: map[int]int{}}
}

// Clone returns a copy that shares nothing with c.
func (c Counts) Clone() Counts {
	return Counts{Pages: maps.Clone(c.Pages), Skips: maps.Clone(c.Skips), Queued: maps.Clone(c.Queued)}
}

// Move counts a key's change of standing. outcome is that of a finished page.
func (c Counts) Move(from, to Standing, outcome string) {
	c.add(from, -1)
	c.add(to, 1)
	if to.State == Finished {
		c.Pages[outcome]++
	}
}

func (c Counts) add(s Standing, n int) {
	switch s.State {
	case Skipped:
		bump(c.Skips, s.Skip, n)
	case Queued:
		bump(c.Queued, s.Depth, n)
	}
}

func bump[K comparable](m map[K]int, k K, n int) {
	if m[k] += n; m[k] == 0 {
		delete(m, k)
	}
}

// Lowest returns the depth of the shallowest queued entry, or Unlimited.
func (c Counts) Lowest() int {
	lowest := Unlimited
	for depth := range c.Queued {
		lowest = min(lowest, depth)
	}
	return lowest
}

// TotalPages returns the number of pages done.
func (c Counts) TotalPages() int { return sum(c.Pages) }

// Unread returns the number of URLs that wait for a later run, as their hosts were in trouble.
func (c Counts) Unread() int { return c.Skips[stage.SkipUnavailable] }

// TotalQueued returns the number of URLs queued.
func (c Counts) TotalQueued() int { return sum(c.Queued) }

func sum[K comparable](m map[K]int) (total int) {
	for _, n := range m {
		total += n
	}
	return total
}
