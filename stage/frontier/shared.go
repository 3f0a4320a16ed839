package frontier

import (
	"strconv"
	"time"
)

// A Share is the part of a [Batch] that only a shared store needs. Such a store
// leases each host to one worker, so that politeness needs no round trip, and
// keeps the records, so that they are committed with their pages.
type Share struct {
	Records  []byte   // the NDJSON of the batch's pages
	Released []string // hosts that the worker has finished with
	Seeding  bool     // the worker may add seeds yet
	Ask      int      // pages wanted of MaxPages or, if negative, given back
	Limits   Limits
}

// Limits hold for a shared crawl as a whole, so its workers must agree on them.
// They may change while no worker is running.
type Limits struct {
	MaxDepth int           `json:"max_depth"`
	MaxPages int           `json:"max_pages"`
	PerHost  int           `json:"per_host"`
	Delay    time.Duration `json:"delay"`
	Skips    bool          `json:"skips"`
}

// Settings returns the limits in the form that can be checked.
func (l Limits) Settings() Settings {
	s := Settings{}
	if l.PerHost > 0 {
		s["--per-host"] = strconv.Itoa(l.PerHost)
	}
	if l.MaxDepth != Unlimited {
		s["--max-depth"] = strconv.Itoa(l.MaxDepth)
	}
	if l.MaxPages > 0 {
		s["--max-pages"] = strconv.Itoa(l.MaxPages)
	}
	if l.Delay > 0 {
		s["--delay"] = l.Delay.String()
	}
	if l.Skips {
		s["--skips"] = "true"
	}
	return s
}

// End says why a crawl is over, if it is, from the pages that it has done, the
// depth of its shallowest queued entry, and whether seeds may yet come.
func (l Limits) End(pages, lowest int, seeding bool) End {
	switch {
	case !seeding && lowest == Unlimited:
		return EndComplete
	case !seeding && lowest > l.MaxDepth:
		return EndMaxDepth
	case l.MaxPages > 0 && pages >= l.MaxPages:
		return EndMaxPages
	}
	return ""
}

// A Lease is the part of an [Update] that only a shared store gives. The
// update's Hosts are then those of the worker, and include the ones it has gained.
type Lease struct {
	Until time.Time // by the worker's clock; after that its hosts may be another's
	// Lost says that the last lease ran out. The worker has no hosts and no
	// allowance now, and the batch's Done and Records were rejected.
	Lost    bool
	Surplus int      // hosts that the worker should release, for others to have their share
	Granted int      // of the pages that it asked for
	Pages   int      // done in the whole crawl
	Seeding bool     // some worker may add seeds yet, or none has so far
	Roots   []string // that are new to the worker
}
