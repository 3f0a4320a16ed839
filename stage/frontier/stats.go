package frontier

import (
	"iter"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

// End says why a run ended.
type End string

// The ends of a run. A run that is under way, or has failed, has none.
const (
	EndComplete   End = "complete"   // nothing is left to request
	EndIncomplete End = "incomplete" // all that is left is on hosts that were in trouble
	EndMaxDepth   End = "max-depth"
	EndMaxPages   End = "max-pages"
	EndMaxTime    End = "max-time"
	EndStopped    End = "stopped" // by Stop or by a stage
)

// Given returns the end of a crawl with these counts: one that has left a URL
// unread is incomplete, however far it got otherwise.
func (e End) Given(c Counts) End {
	if c.Unread() > 0 && (e == EndComplete || e == EndMaxDepth) {
		return EndIncomplete
	}
	return e
}

// Reason says why a URL that is still queued at the end was not requested.
func (e End) Reason(tooDeep bool) stage.Reason {
	switch {
	case tooDeep:
		return stage.SkipDepth
	case e == EndStopped:
		return stage.SkipStopped
	}
	return stage.SkipBudget
}

// Skips yields a skip record for each unfinished entry of a crawl that has ended.
func (e End) Skips(unfinished iter.Seq2[Entry, error], maxDepth int) iter.Seq2[*stage.Page, error] {
	return func(yield func(*stage.Page, error) bool) {
		for entry, err := range unfinished {
			if entry.Skip == "" {
				entry.Skip = e.Reason(entry.Depth > maxDepth)
			}
			record := stage.Record{Type: stage.TypeSkip, URL: entry.URL, Depth: entry.Depth, Referrer: entry.Referrer, Reason: entry.Skip, Detail: entry.Detail}
			if entry.Request.Describe(&record); !yield(&stage.Page{Record: record}, err) {
				return
			}
		}
	}
}

// Stats are a crawl's counts at one moment.
type Stats struct {
	// Counts are of the whole crawl, earlier runs included. Once the run has
	// ended, what is still queued is among the skips too.
	Counts
	End     End
	Elapsed time.Duration

	// These are of this run.
	Done    int // pages
	Errors  int // pages with an error, or a status of 400 or more
	Retries int
	Bytes   int64  // downloaded
	Trouble []Wait // the first hosts on which URLs were left unread

	Requests []Wait // those in flight, the oldest first
	Waiting  int    // hosts that wait out a delay or a back-off
	Waits    []Wait // some of those

	// Limits says how many requests at once the hosts in Requests and Waits may get now.
	Limits map[string]int
}

// A Wait is a request in flight, or a host that is not being asked.
type Wait struct {
	URL   string // of the request
	Since time.Time

	Host  string
	Until time.Time // no request before
	Cause string
	Login bool // the cause is a login that is missing or has lapsed
}
