package frontier

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

// heartbeat is the longest that a worker of a shared crawl goes without a commit.
const heartbeat = 200 * time.Millisecond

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
	s := Settings{"--per-host": strconv.Itoa(l.PerHost)}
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

// share returns what the next batch has to say to a shared store.
func (s *scheduler) share() *Share {
	s.mu.Lock()
	defer s.mu.Unlock()
	share := &Share{Limits: s.Limits}
	s.leaving = slices.DeleteFunc(s.leaving, func(h *host) bool {
		if h.jobs > 0 || h.parked || s.taking {
			return false
		}
		s.forget(h)
		delete(s.hosts, h.name)
		share.Released = append(share.Released, h.name)
		return true
	})
	// An allowance that lies unused would keep the crawl from reaching its budget.
	switch {
	case s.MaxPages == 0:
	case s.starved || s.allowance < s.allowed:
		share.Ask = max(2*s.Concurrency-s.allowance, 0)
	default:
		share.Ask, s.allowance = -s.allowance, 0
	}
	s.allowed = s.allowance
	return share
}

// renew takes note of a lease, before the rest of its update.
func (s *scheduler) renew(l *Lease, now time.Time) {
	s.leased, s.pages = l.Until, l.Pages
	if l.Lost {
		s.epoch++
		s.allowance, s.allowed, s.leaving = 0, 0, nil
		for _, h := range s.hosts {
			s.forget(h)
		}
	}
	s.allowed += l.Granted
	s.allow(l.Granted, now)
	for _, busy := range []bool{false, true} { // idle hosts can go at once
		for _, h := range s.hosts {
			if len(s.leaving) >= l.Surplus {
				return
			}
			if !h.leaving && (h.jobs > 0) == busy && (busy || h.more || len(h.queue) > 0) {
				h.leaving, s.leaving = true, append(s.leaving, h)
				s.place(h, now)
			}
		}
	}
}

// forget drops the work of a host that is no longer this worker's.
func (s *scheduler) forget(h *host) {
	s.touch(h)
	h.mapped = nil
	s.buffered -= len(h.queue)
	s.retrying -= len(h.retries)
	h.queue, h.retries, h.more, h.jobs, h.leaving, h.owned = nil, nil, false, 0, false, false
	h.loaded, h.loadedFor = nil, ""
	h.moveTo(nil)
}

// commitShared commits the batch with its records, and writes them to the
// outputs only if the store has accepted them.
func (c *committer) commitShared(ctx context.Context) (Update, error) {
	share := c.scheduler.share()
	share.Seeding = c.seeding
	for _, j := range c.unwritten {
		if !j.page.Dropped() {
			share.Records = append(share.Records, j.page.Line()...)
		}
	}
	c.batch.Share = share
	update, err := c.Store.Commit(ctx, &c.batch)
	if err != nil {
		return update, err
	}
	c.dirty, c.committed = false, time.Now()

	// Links may have been judged before another worker's seeds were known here.
	if c.addRoots(update.Lease.Roots) {
		for _, e := range c.batch.Found {
			c.revive(e)
		}
	}
	written := c.unwritten
	c.unwritten = nil
	if update.Lease.Lost {
		c.Logger.Warn("this worker was silent for too long; others have taken over its hosts")
		for _, chain := range c.held {
			written = append(written, chain...)
		}
		clear(c.held)
	}
	for _, j := range written {
		if update.Lease.Lost {
			j.page.Release()
		} else if err := c.write(j); err != nil {
			return update, err
		}
	}
	return update, c.outputs.flush()
}

// revive queues, with the next batch, an entry that the scope has grown to hold.
func (c *committer) revive(e Entry) {
	if e.Skip == stage.SkipScope {
		if c.Reconsider(&e); e.Skip == "" {
			c.revived = append(c.revived, e)
		}
	}
}
