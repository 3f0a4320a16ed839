package engine

import (
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

// A host is suspected after so many attempts in a row. Each time that it then
// proves to be working, the numbers double, up to four times.
const (
	strikesToSuspect = 3  // that were closed, failed or refused
	alikeToSuspect   = 8  // that came out alike
	bareToSuspect    = 32 // the same, if they have no title to tell by
	maxDoublings     = 4

	// These need not be in a row.
	oddToSuspect   = 16
	alikeAtTheEnd  = 2 // that came out alike, when no more attempts are coming
	commonAtTheEnd = 5 // the same, for a 404 or a move

	// A dead end is odd on a host that has served so many pages, and none like that.
	pagesWithLinks = 5
)

// A condition is how a host stands.
type condition uint8

const (
	working   condition = iota
	suspected           // it gets no request but a probe
	down                // it gets a probe now and then
	left                // it gets no more requests in this run
)

// health is the one place that decides whether a host's attempts are answers.
//
// It holds each attempt until the host has shown itself to be working: by giving
// a later request something else, or by answering a probe. It does no I/O, and
// its methods add the jobs that they have decided on to the situation.
type health struct {
	condition condition
	doubts    []*job // held, in the order of their arrival
	inquiry   *inquiry

	witnesses witnesses
	answers   int    // pages served
	usual     uint64 // a look that pages have while the host works
	html      bool   // it has served HTML, so its other files may be static and prove nothing
	deadEnds  bool   // it has served one
	logins    bool   // its first page had a login form, so that one means nothing

	last         uint64 // the look of the last attempt
	alike        int    // attempts in a row with that
	strikes      int
	striker      *job // the last of those
	doublings    int
	troubleSince time.Time
}

// A situation is what health has to know of the crawl and of its host.
type situation struct {
	now      time.Time
	retries  int
	patience time.Duration
	loggedIn bool

	visited bool // an earlier run has done pages of the host
	sole    bool // the host is all of a crawl that can be resumed
	queued  bool // it has URLs that may be dispatched
	flying  bool // it has attempts that have not arrived
	stalled bool // no attempt has arrived for longer than one should take

	decided []*job
}

// observe takes an attempt that has come through the steps.
func (h *health) observe(j *job, in *situation) {
	s := &j.sign
	if j.odd = h.isOdd(j, in); s.grade == exempt {
		h.accept(j, in)
		return
	}
	if h.condition >= down {
		if s.grade == served && !j.odd && s.look != h.inquiry.wall.look {
			h.accept(j, in)
		} else {
			h.void(j, in)
		}
		return
	}
	if !j.odd && (s.grade != served || s.html || !h.html) {
		h.vouch(j, in)
	}
	if s.grade >= closed {
		h.strikes, h.striker = h.strikes+1, j
		h.trouble(in.now)
	}

	usual := !j.odd && s.grade == served && (s.look == 0 || s.look == h.usual)
	if s.look == h.last && !usual {
		h.alike++
	} else if s.look != 0 {
		h.last, h.alike = s.look, 1
	}
	// A page's last attempt waits for a sign of life, so that no outage can use up its retries.
	early := s.grade >= failed && j.attempts <= in.retries && j.attempts < max(in.retries, 2)
	if usual || early || j.cleared && s.grade >= failed && h.condition == working && h.answers > 0 {
		h.accept(j, in)
	} else {
		h.doubts = append(h.doubts, j)
	}
}

func (h *health) isOdd(j *job, in *situation) bool {
	s := &j.sign
	return s.grade >= closed || j.page.Witness != "" || s.login && !h.logins && (h.answers > 0 || in.visited) ||
		s.deadEnd && !h.deadEnds && (h.answers >= pagesWithLinks || h.answers == 0 && in.visited)
}

// vouch accepts the attempts that had ended when j began, and came out otherwise.
// A page that is served may be public, so it cannot tell that a login holds.
func (h *health) vouch(j *job, in *situation) {
	isServed := j.sign.grade == served
	if isServed && (j.sign.look == 0 || j.sign.look != h.last || j.sign.look == h.usual) {
		h.strikes, h.striker, h.doublings, h.troubleSince = 0, nil, 0, time.Time{}
	}
	h.release(in, func(d *job) bool {
		lapse := d.sign.login && (in.loggedIn || d.page.Witness != "")
		return d.ended < j.started && d.sign.look != j.sign.look && (!d.odd || isServed && !lapse)
	})
}

// review decides on the held attempts, if enough is known or no more will be.
func (h *health) review(in *situation) {
	if h.condition != working || len(h.doubts)+h.strikes == 0 {
		return
	}
	suspect, odd := h.striker, 0
	for _, d := range h.doubts {
		if d.odd {
			suspect, odd = d, odd+1
		}
	}
	idle := !in.queued && !in.flying || in.stalled
	if h.enough(h.strikes, strikesToSuspect) {
		suspect = h.striker
	} else if !h.enough(odd, oddToSuspect) && (!idle || odd == 0) {
		suspect = h.repeated(idle)
	}
	switch {
	case suspect != nil:
		h.inquire(suspect, in)
	case idle:
		h.release(in, func(*job) bool { return true })
	case !in.queued && h.alike < 2: // the crawl is waiting for their links
		h.release(in, func(d *job) bool { return !d.odd && !d.sign.deadEnd && slices.ContainsFunc(d.page.Links, isNews) })
	}
}

func (h *health) enough(n, least int) bool { return n >= least<<h.doublings }

// repeated returns a held attempt that has come out like too many others, or nil.
// When no more are coming it counts them in any order, as answers overtake one another.
func (h *health) repeated(atTheEnd bool) *job {
	for _, d := range slices.Backward(h.doubts) {
		s, alike := &d.sign, 0
		if s.look == h.last {
			alike = h.alike
		}
		least := alikeToSuspect
		switch {
		case s.bare:
			least = bareToSuspect
		case atTheEnd && s.common:
			least = commonAtTheEnd
		case atTheEnd:
			least, alike = alikeAtTheEnd, max(alike, h.held(s.look))
		}
		if h.enough(alike, least) {
			return d
		} else if !atTheEnd {
			break
		}
	}
	return nil
}

// held counts the held attempts with a look.
func (h *health) held(look uint64) (n int) {
	for _, d := range h.doubts {
		if d.sign.look == look {
			n++
		}
	}
	return n
}

// isNews reports whether a link may give the crawl more to do. A redirect's does
// not count, as it may be the first of many to one notice.
func isNews(l stage.Link) bool { return l.Skip == "" && !l.Seen() && l.Tag != stage.TagRedirect }

// end decides on the held attempts of a run that is over. The odd ones stay queued.
func (h *health) end(in *situation) {
	if h.condition == working {
		h.release(in, func(d *job) bool { return !d.odd })
	}
	h.voidAll(in)
}

// release accepts the held attempts that match.
func (h *health) release(in *situation, match func(*job) bool) {
	h.doubts = slices.DeleteFunc(h.doubts, func(d *job) bool {
		if !match(d) {
			return false
		}
		d.cleared = true
		h.accept(d, in)
		return true
	})
}

func (h *health) accept(j *job, in *situation) {
	j.fate, in.decided = stands, append(in.decided, j)
	s := &j.sign
	if s.grade != served {
		return
	}
	if h.answers++; len(h.witnesses) == 0 {
		h.usual, h.logins = s.look, s.login
	}
	if s.html && !h.html {
		h.html, h.witnesses = true, nil
	}
	if h.deadEnds = h.deadEnds || s.deadEnd; (s.html || !h.html) && (!s.login || h.logins) && !j.Request.Sends() {
		h.witnesses.add(j)
	}
}

func (h *health) void(j *job, in *situation) { j.fate, in.decided = void, append(in.decided, j) }

func (h *health) voidAll(in *situation) {
	for _, d := range h.doubts {
		h.void(d, in)
	}
	h.doubts = nil
}

// trouble starts the time that the host is waited for, unless it is running.
func (h *health) trouble(now time.Time) {
	if h.troubleSince.IsZero() {
		h.troubleSince = now
	}
}
