package engine

import "github.com/pipecrawl/pipecrawl/stage"

const (
	// durableSlack is how many finished pages may wait for a commit that takes time,
	// as long as the bodies in flight are smaller than backlogBytes together.
	durableSlack = 192
	backlogBytes = 2 << 20
)

// The backlog is the pages between their dispatch and their commit.
type backlog struct {
	window  int // the most there may be, overdue ones aside
	workers int // of the steps but fetch

	jobs        map[*stage.Page]*job // not yet at the committer
	finished    <-chan *stage.Page   // those of them that are past the last step
	fetching    int                  // those whose requests are in flight
	bytes       int64                // of the others' bodies
	uncommitted int
	backedUp    bool // the steps have more pages than they can work on
}

// hasRoom reports whether another page may be dispatched. Fetching further ahead of the
// steps would only fill memory with bodies. Small pages may gather for a commit, though.
func (b *backlog) hasRoom(overdue int) bool {
	fetched := len(b.jobs) - b.fetching
	if b.bytes < backlogBytes {
		fetched -= len(b.finished)
	}
	b.backedUp = fetched > b.workers
	return b.uncommitted < b.window+overdue && !b.backedUp
}
