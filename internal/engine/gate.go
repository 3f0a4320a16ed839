package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// robotsRest is how long an origin is not asked for a robots.txt that it has failed to give.
const robotsRest = 10 * time.Minute

// A gate is what the scheduler knows of a host's robots.txt files. The rules
// themselves are with the steps that permit.
type gate struct {
	permit   *permit // for the host's next request
	failures int     // in a row, of attempts at a file
	origins  []origin
}

// An origin is one about which there is something to remember.
type origin struct {
	name    string
	refused urlx.Zone // its address is outside this reach
	mapped  urlx.Zone // its sitemaps have gone with a job of this reach
	err     *stage.Error
	until   time.Time // err stands in for its robots.txt
}

func (g *gate) find(name string) origin {
	if i := slices.IndexFunc(g.origins, func(o origin) bool { return o.name == name }); i >= 0 {
		return g.origins[i]
	}
	return origin{}
}

func (g *gate) edit(name string) *origin {
	i := slices.IndexFunc(g.origins, func(o origin) bool { return o.name == name })
	if i < 0 {
		i, g.origins = len(g.origins), append(g.origins, origin{name: strings.Clone(name)})
	}
	return &g.origins[i]
}

func (g *gate) forgetSitemaps() {
	for i := range g.origins {
		g.origins[i].mapped = 0
	}
}

func (g *gate) forgetFailures() {
	for i := range g.origins {
		g.origins[i].err = nil
	}
}

// permit returns the permit for e if the gate has it. Otherwise it sets about
// getting that, and the host comes round again.
func (s *scheduler) permit(ctx context.Context, h *host, e frontier.Entry, probe bool, now time.Time) *permit {
	g, name := &h.gate, urlx.Origin(e.URL)
	o := g.find(name)
	// A sitemap counts as a seed, so one that is skipped would otherwise queue itself for ever.
	sitemaps := s.Sitemaps && e.Depth+e.Nesting == 0 && !probe && e.Reach&^o.mapped != 0 && (s.Prefixed || s.Sites.Contains(e.URL))
	switch p := g.permit; {
	case e.Reach&^o.refused == 0:
		return &permit{skip: stage.SkipPrivate, detail: "the page may not lead to the address of this host"}
	case p == nil || p.key != e.Key:
		s.outside(func() (err error) {
			p, err = s.steps.ask(ctx, &e, nil, sitemaps, s.Allowed)
			return err
		})
		g.permit = p
	case !p.needsRobots():
		if p.sitemaps != nil {
			g.edit(name).mapped |= e.Reach
		}
		return p
	case o.err != nil && now.Before(o.until) && !probe:
		return &permit{err: o.err}
	default:
		s.loadRobots(ctx, h, e, sitemaps, probe, now)
	}
	return nil
}

// loadRobots parks the host while one attempt is made at the robots.txt for e. A
// probe is repeated anyway, so its attempt is the last.
func (s *scheduler) loadRobots(ctx context.Context, h *host, e frontier.Entry, sitemaps, probe bool, now time.Time) {
	name, attempt := urlx.Origin(e.URL), h.gate.failures+1
	r := &request{url: name + "/robots.txt", host: h, started: now}
	if s.flights.limit > 1 {
		r.allowed = robotsOverdue
	}
	h.pace.parked = true
	s.flights.add(r)
	s.loads.Go(func() {
		var answer *permit
		file, err := s.fetchRobots(ctx, name, e.Reach)
		if err == nil {
			s.Logger.Debug("robots.txt", "origin", name, "attempt", attempt, "status", file.Status, "error", file.Error)
			again := file.Error != nil && (file.Error.Temporary && attempt <= s.Retries && !probe || file.Error.Kind == stage.KindPrivate)
			if !again {
				answer, err = s.steps.ask(ctx, &e, file, sitemaps, s.Allowed)
			}
		}

		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.wake()
		s.flights.remove(r)
		if h.pace.parked = false; err != nil {
			s.fatal = err
			return
		}
		now := time.Now()
		s.loaded(h, &e, file, answer, now)
		s.place(h, now)
	})
}

// loaded takes note of an attempt at robots.txt. There is no answer if it is to be repeated.
func (s *scheduler) loaded(h *host, e *frontier.Entry, file *stage.Page, answer *permit, now time.Time) {
	g, name := &h.gate, urlx.Origin(e.URL)
	h.pace.notBefore(now.Add(s.paceOf(h.name).Delay))
	if wait, ok := retryAfter(file.Header(), now); ok && file.Error != nil {
		s.obey(h, now.Add(wait), now)
	}
	switch {
	case answer != nil:
		if g.permit, g.failures = answer, 0; answer.needsRobots() { // a step of the user's says so of its own accord
			answer.skip = stage.SkipRobots
		}
		if answer.err != nil {
			o := g.edit(name)
			o.err, o.until = answer.err, now.Add(robotsRest)
		}
	case file.Error.Kind == stage.KindPrivate:
		g.edit(name).refused |= e.Reach
	default:
		g.failures++
		s.pause(h, now.Add(backoff(g.failures)))
	}
}
