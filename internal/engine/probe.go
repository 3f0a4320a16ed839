package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A host that is down is probed after firstProbe, and then after twice as long each time.
const (
	firstProbe    = time.Second
	maxProbeDelay = 15 * time.Second
)

// A healthCheck finds out whether what a suspect met is the trouble of its whole
// host, and then when that is over. A probe asks for a witness again.
type healthCheck struct {
	wall      symptom // what the suspect met
	suspect   frontier.Entry
	witnesses []witness // the first is being asked

	probe *frontier.Entry // to be sent, or nil while one is in flight
	due   time.Time
	delay time.Duration // since the probe before
}

// startCheck suspects the host, unless there is nothing to ask it.
func (h *health) startCheck(suspect *job, in *situation) {
	wall := suspect.symptom
	h.release(in, func(d *job) bool {
		return d.symptom.grade == served && !d.suspicious && d.symptom.fingerprint != wall.fingerprint
	})
	h.healthCheck = &healthCheck{wall: wall, suspect: suspect.Entry, witnesses: h.witnesses.choose(suspect)}
	q := h.healthCheck
	switch home := urlx.Origin(suspect.URL) + "/"; {
	case len(q.witnesses) > 0 || h.answers > 0:
	case in.loggedIn && wall.login && suspect.page.Location != "":
		q.witnesses = []witness{{url: suspect.URL}} // its redirects may renew the login
	case wall.grade >= closed && in.visited, (wall.strain || wall.grade == refused) && in.queued:
		q.witnesses = []witness{{url: home}}
	case wall.grade >= failed && in.sole && slices.ContainsFunc(h.held, func(d *job) bool { return d.attempts > in.retries }):
		h.leave(in) // a later run may find it up
		return
	}
	if len(q.witnesses) == 0 {
		h.blamePages(in, func(*job) bool { return true })
		return
	}
	h.condition = suspected
	h.trouble(in.now)
	q.ask(in.now)
}

func (q *healthCheck) ask(due time.Time) {
	url := q.witnesses[0].url
	q.probe, q.due = &frontier.Entry{Key: urlx.KeyOf(url), URL: url, Depth: max(q.suspect.Depth-1, 0), Reach: q.suspect.Reach}, due
}

// blamePages ends a check which has shown that the pages were to blame.
func (h *health) blamePages(in *situation, match func(*job) bool) {
	if wall := h.healthCheck.wall; wall.grade == served && !wall.login && len(h.healthCheck.witnesses) > 0 {
		h.usual = wall.fingerprint
	}
	h.release(in, match)
	h.doublings = min(h.doublings+1, maxDoublings)
	h.resume()
}

func (h *health) resume() {
	h.condition, h.healthCheck, h.failures, h.lastFailure, h.alike = working, nil, 0, nil, 0
}

// probed takes the result of a probe.
func (h *health) probed(j *job, in *situation) {
	if h.condition != suspected && h.condition != down {
		return
	}
	q := h.healthCheck
	redirected := len(j.Chain.Via) > 0
	shut := q.metWall(j) || redirected && j.URL != q.witnesses[0].url
	q.wall.login = q.wall.login || redirected && j.symptom.login
	switch {
	case shut:
		h.condition = down
		h.voidAll(in)
		if q.probe = onward(j); q.probe == nil {
			h.wait(in)
		}
	case h.condition == down:
		h.resume()
	case len(q.witnesses) > 1:
		q.witnesses = q.witnesses[1:]
		q.ask(in.now)
	default:
		if !q.wall.limited && slices.ContainsFunc(h.held, func(d *job) bool { return d.attempts > in.retries || d.symptom.grade < failed }) {
			h.troubleSince = time.Time{} // the crawl is getting on
		}
		h.blamePages(in, func(d *job) bool { return d.ended < j.started })
	}
}

// metWall reports whether a probe has met the wall too, or another. A referrer that
// has the suspect's fingerprint and still links to it has not: they share a template.
func (q *healthCheck) metWall(j *job) bool {
	s, w := &j.symptom, q.witnesses[0]
	switch {
	case j.Skip != "":
		return false
	case j.page.ReturnsTo() != "", s.grade >= failed, s.fingerprint == q.wall.fingerprint && s.grade != served:
		return true
	case s.grade == closed:
		return w.answered
	case s.grade != served:
		return w.answered && j.page.Location == q.suspect.URL // the suspect is the wall's own page
	case s.login && q.wall.login:
		return true
	}
	return s.fingerprint != 0 && s.fingerprint == q.wall.fingerprint &&
		(!w.referrer || !slices.ContainsFunc(j.page.Links, func(l stage.Link) bool { return l.Key() == q.suspect.Key }))
}

// onward returns the probe that follows j's redirect within its site, or nil. The
// chain may set the cookie that ends the trouble, or end at a login form.
func onward(j *job) *frontier.Entry {
	p := j.page
	if back := p.ReturnsTo(); back != "" {
		chain := p.Onward()
		chain.Revisit = true
		return &frontier.Entry{Key: urlx.KeyOf(back), URL: back, Reach: j.Reach, Chain: chain}
	}
	for i := range p.Links {
		if l := &p.Links[i]; l.Tag == stage.TagRedirect && l.Skip == "" && urlx.Site(l.URL) == urlx.Site(j.URL) {
			return new(entryOf(p, l))
		}
	}
	return nil
}

// wait plans the next probe of a host that is down, or leaves it. Waiting does not
// renew a login, and is not worth it for a host that has never been up.
func (h *health) wait(in *situation) {
	h.trouble(in.now) // a page that was served during the check has stopped the clock
	q, deadline := h.healthCheck, h.troubleSince.Add(in.patience)
	if !in.now.Before(deadline) || q.wall.login && in.loggedIn || h.answers == 0 && !q.witnesses[0].answered {
		h.leave(in)
		return
	}
	q.delay = min(max(2*q.delay, firstProbe), maxProbeDelay)
	q.ask(in.now.Add(min(q.delay, deadline.Sub(in.now))))
}

// paused leaves a host that has asked for a longer pause than it is waited for.
func (h *health) paused(until time.Time, in *situation) {
	h.trouble(in.now)
	if h.condition != left && until.After(h.troubleSince.Add(in.patience)) {
		h.healthCheck = &healthCheck{wall: symptom{grade: refused, cause: fmt.Sprintf("it asks for no request for %v", until.Sub(in.now).Round(time.Second))}}
		h.release(in, func(d *job) bool { return d.symptom.grade == served && !d.suspicious })
		h.leave(in)
	}
}

func (h *health) leave(in *situation) {
	h.condition, h.lastFailure = left, nil
	h.voidAll(in)
}
