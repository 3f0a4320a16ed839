package engine

import (
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
)

// A host is suspected after so many attempts in a row. Each time that it then
// proves to be working, the numbers double, up to four times.
const (
	failuresToProbe = 3  // that were closed, failed or refused
	alikeToProbe    = 8  // that came out alike
	untitledToProbe = 32 // the same, if they have no title to tell by
	maxDoublings    = 4

	// These need not be in a row.
	suspiciousToProbe = 16
	alikeAtTheEnd     = 2 // that came out alike, when no more attempts are coming
	commonAtTheEnd    = 5 // the same, for a 404 or a move

	// A dead end is suspicious on a host that has served so many pages, and none like that.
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
	condition   condition
	held        []*job // attempts, in the order of their arrival
	healthCheck *healthCheck

	witnesses witnesses
	answers   int    // pages served
	usual     uint64 // a fingerprint that pages have while the host works
	html      bool   // it has served HTML, so its other files may be static and prove nothing
	deadEnds  bool   // it has served one
	logins    bool   // its first page had a login form, so that one means nothing

	last         uint64 // the fingerprint of the last attempt
	alike        int    // attempts in a row with that
	failures     int
	lastFailure  *job // the last of those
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
	s := &j.symptom
	if j.suspicious = h.isSuspicious(j, in); s.grade == exempt {
		h.accept(j, in)
		return
	}
	if h.condition >= down {
		if s.grade == served && !j.suspicious && s.fingerprint != h.healthCheck.wall.fingerprint {
			h.accept(j, in)
		} else {
			h.void(j, in)
		}
		return
	}
	if !j.suspicious && (s.grade != served || s.html || !h.html) {
		h.acceptEarlier(j, in)
	}
	if s.grade >= closed {
		h.failures, h.lastFailure = h.failures+1, j
		h.trouble(in.now)
	}
	// A cache may serve the probes, while every other page is over the host's rate.
	if s.limited && h.doublings > 0 && in.now.After(h.troubleSince.Add(in.patience)) {
		h.held, h.healthCheck = append(h.held, j), &healthCheck{wall: *s}
		h.leave(in)
		return
	}

	usual := !j.suspicious && s.grade == served && (s.fingerprint == 0 || s.fingerprint == h.usual)
	if s.fingerprint == h.last && !usual {
		h.alike++
	} else if s.fingerprint != 0 {
		h.last, h.alike = s.fingerprint, 1
	}
	// A page's last attempt waits until the host is seen to work, so that no outage can use up its retries.
	early := s.grade >= failed && j.attempts <= in.retries && j.attempts < max(in.retries, 2)
	if usual || early || j.cleared && s.grade >= failed && h.condition == working && h.answers > 0 {
		h.accept(j, in)
	} else {
		h.held = append(h.held, j)
	}
}

func (h *health) isSuspicious(j *job, in *situation) bool {
	s := &j.symptom
	return s.grade >= closed || j.page.Witness != "" || s.login && !h.logins && (h.answers > 0 || in.visited) ||
		s.deadEnd && !h.deadEnds && (h.answers >= pagesWithLinks || h.answers == 0 && in.visited)
}

// acceptEarlier accepts the attempts that had ended when j began, and came out otherwise.
// A page that is served may be public, so it cannot tell that a login holds.
func (h *health) acceptEarlier(j *job, in *situation) {
	isServed := j.symptom.grade == served
	if isServed && (j.symptom.fingerprint == 0 || j.symptom.fingerprint != h.last || j.symptom.fingerprint == h.usual) {
		h.failures, h.lastFailure, h.doublings, h.troubleSince = 0, nil, 0, time.Time{}
	}
	h.release(in, func(d *job) bool {
		lapse := d.symptom.login && (in.loggedIn || d.page.Witness != "")
		return d.ended < j.started && d.symptom.fingerprint != j.symptom.fingerprint && (!d.suspicious || isServed && !lapse)
	})
}

// review decides on the held attempts, if enough is known or no more will be.
func (h *health) review(in *situation) {
	if h.condition != working || len(h.held)+h.failures == 0 {
		return
	}
	suspect, suspicious := h.lastFailure, 0
	for _, d := range h.held {
		if d.suspicious {
			suspect, suspicious = d, suspicious+1
		}
	}
	idle := !in.queued && !in.flying || in.stalled
	if h.enough(h.failures, failuresToProbe) {
		suspect = h.lastFailure
	} else if !h.enough(suspicious, suspiciousToProbe) && (!idle || suspicious == 0) {
		suspect = h.repeated(idle)
	}
	switch {
	case suspect != nil:
		h.startCheck(suspect, in)
	case idle:
		h.release(in, func(*job) bool { return true })
	case !in.queued && h.alike < 2: // the crawl is waiting for their links
		h.release(in, func(d *job) bool {
			return !d.suspicious && !d.symptom.deadEnd && slices.ContainsFunc(d.page.Links, isNews)
		})
	}
}

func (h *health) enough(n, least int) bool { return n >= least<<h.doublings }

// repeated returns a held attempt that has come out like too many others, or nil.
// When no more are coming it counts them in any order, as answers overtake one another.
func (h *health) repeated(atTheEnd bool) *job {
	for _, d := range slices.Backward(h.held) {
		s, alike := &d.symptom, 0
		if s.fingerprint == h.last {
			alike = h.alike
		}
		least := alikeToProbe
		switch {
		case s.untitled:
			least = untitledToProbe
		case atTheEnd && s.common:
			least = commonAtTheEnd
		case atTheEnd:
			least, alike = alikeAtTheEnd, max(alike, h.countHeld(s.fingerprint))
		}
		if h.enough(alike, least) {
			return d
		} else if !atTheEnd {
			break
		}
	}
	return nil
}

// countHeld counts the held attempts with a fingerprint.
func (h *health) countHeld(fingerprint uint64) (n int) {
	for _, d := range h.held {
		if d.symptom.fingerprint == fingerprint {
			n++
		}
	}
	return n
}

// isNews reports whether a link may give the crawl more to do. A redirect's does
// not count, as it may be the first of many to one notice.
func isNews(l stage.Link) bool { return l.Skip == "" && !l.Seen() && l.Tag != stage.TagRedirect }

// end decides on the held attempts of a run that is over. The suspicious ones stay queued.
func (h *health) end(in *situation) {
	if h.condition == working {
		h.release(in, func(d *job) bool { return !d.suspicious })
	}
	h.voidAll(in)
}

// release accepts the held attempts that match.
func (h *health) release(in *situation, match func(*job) bool) {
	h.held = slices.DeleteFunc(h.held, func(d *job) bool {
		if !match(d) {
			return false
		}
		d.cleared = true
		h.accept(d, in)
		return true
	})
}

func (h *health) accept(j *job, in *situation) {
	j.fate, in.decided = accepted, append(in.decided, j)
	s := &j.symptom
	if s.grade != served {
		return
	}
	if h.answers++; len(h.witnesses) == 0 {
		h.usual, h.logins = s.fingerprint, s.login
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
	for _, d := range h.held {
		h.void(d, in)
	}
	h.held = nil
}

// trouble starts the time that the host is waited for, unless it is running.
func (h *health) trouble(now time.Time) {
	if h.troubleSince.IsZero() {
		h.troubleSince = now
	}
}
