package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	// If no page can tell a lapse from a closed section, logging in again is the test.
	// Each time that it does not help, this many times more pages must ask for the next.
	blindBackoff = 8
	// A link to the login stops being a sign when it has been a false one so often.
	maxFalseOffers = 8
	// Many pages have no link to log out, so that is a sign only while there is credit. A page
	// that has the link earns one, and so false alarms add at most a quarter to the requests.
	falseAlarmCost = 4
	maxCredit      = 32
)

// A Session is a stage that fetches pages as someone who is logged in. It logs in before
// the first. When a page suggests that the session has lapsed, it asks for one that was
// open before. If that is shut too, it logs in again and fetches the page anew.
type Session struct {
	form  Form
	fetch stage.Stage
	delay time.Duration

	sites  *urlx.Scope            // the domains that the login is for
	began  atomic.Bool            // it has worked, and sites has them all
	last   atomic.Pointer[string] // the URL of the page that was last served with no sign
	credit atomic.Int32

	// Requests to the sites share the lock. A login has it alone, so that no answer
	// to an older request can bring back an older cookie.
	mu        sync.RWMutex
	failure   error // of a login that is not tried again
	logins    int
	lapsed    bool     // and not yet renewed
	formURL   string   // after redirects
	formNames []string // of its typed controls
	landing   string   // where the last login led, if that can be asked for again
	proof     string   // a URL that is open with a session and shut without
	marks     bool     // the first login led to a page with a link to log out
	doubtful  bool     // the first login led to a page that still offers one

	falseOffers, doubts, nextBlind int
}

// New returns a stage that wraps fetch, which must keep cookies. It leaves delay
// between its own requests, or the page's Delay if that is longer.
func New(form Form, fetch stage.Stage, delay time.Duration) (*Session, error) {
	url, err := urlx.Seed(form.URL)
	if err != nil {
		return nil, fmt.Errorf("the login's URL: %w", err)
	}
	form.URL = urlx.Normalizer{}.Clean(url)
	sites, _ := urlx.NewScope(urlx.ScopeDomain, nil) // it fails only on prefixes
	sites.Add(form.URL)
	return &Session{form: form, fetch: fetch, delay: delay, sites: sites, formURL: form.URL}, nil
}

// Process implements [stage.Stage].
func (s *Session) Process(ctx context.Context, p *stage.Page) error {
	v := visit{s, ctx, max(s.delay, p.Delay)}
	if s.began.Load() && !s.covers(p.URL) {
		return s.fetch.Process(ctx, p)
	}
	blank := *p
	s.mu.RLock()
	for s.logins == 0 || s.lapsed || s.failure != nil {
		s.mu.RUnlock()
		if err := v.start(); err != nil {
			return err
		}
		s.mu.RLock()
	}
	logins := s.logins
	shown, err := v.try(p)
	s.mu.RUnlock()
	if shown == none {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	again := func() {
		if p.Request.Repeatable() && v.pause() == nil {
			p.Release()
			*p = blank
			shown, err = v.try(p)
		}
	}
	if logins != s.logins { // another page has seen to it
		if again(); shown == none || !p.Request.Repeatable() {
			return err
		}
	}
	renewed, failure := v.renew(p, shown)
	if failure != nil {
		return failure
	} else if !renewed {
		return err
	}
	if again(); shown == none && s.last.Load() != nil && *s.last.Load() == p.URL {
		s.proof = cmp.Or(s.proof, p.URL)
	}
	return err
}

func (s *Session) covers(url string) bool { return s.sites.Contains(url) }

// try fetches a page of the crawl.
func (v visit) try(p *stage.Page) (sign, error) {
	err := v.fetch.Process(v.ctx, p)
	if !v.covers(p.URL) || urlx.Target(p.URL) == "/robots.txt" {
		return none, err
	}
	shown := v.signOf(p)
	if shown == none && p.Status/100 == 2 && p.IsHTML() && !p.Request.Sends() && !v.isLogin(p.URL) && !v.lacksMark(p) {
		if v.last.Store(new(p.URL)); v.credit.Load() < maxCredit {
			v.credit.Add(1)
		}
	}
	return shown, err
}

// start logs in, unless another page has.
func (v visit) start() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.logins > 0 && !v.lapsed && v.failure == nil {
		return nil
	}
	return cmp.Or(v.attempt(), v.pause())
}

// attempt logs in, unless that has failed for good.
func (v visit) attempt() error {
	if v.failure != nil {
		return v.failure
	}
	v.lapsed = true
	err := v.logIn()
	if _, passes := errors.AsType[*stage.Error](err); err == nil || passes || v.ctx.Err() != nil {
		return err
	}
	return v.fail(err)
}

func (s *Session) fail(err error) error {
	s.failure = stage.Fatal(&Error{s.form.URL, err})
	return s.failure
}

// begin takes note of a login, by the page that it led to.
func (s *Session) begin(landing *stage.Page) {
	if s.logins++; s.logins == 1 {
		s.sites.Add(landing.URL)
		s.began.Store(true)
		s.doubtful, s.marks = s.offersLogin(landing), linksTo(landing, urlx.IsLogout)
		s.credit.Store(maxCredit)
	}
	if s.lapsed, s.landing = false, ""; landing.Status/100 == 2 && !landing.Request.Sends() && s.covers(landing.URL) {
		s.landing = landing.URL
	}
	if linksTo(landing, urlx.IsLogout) && s.landing != "" {
		s.last.CompareAndSwap(nil, new(s.landing))
	}
}

// renew logs in again if the sign of p comes from a lapse, and reports whether it has.
func (v visit) renew(p *stage.Page, shown sign) (bool, error) {
	switch {
	case v.failure != nil || v.lapsed:
	case v.last.Load() == nil && shown == asks && p.Depth == 0:
		return false, v.fail(refused("%s still asks for it", named(p.URL)))
	case v.last.Load() == nil: // the login has never been seen to work, so its password may be wrong
		return false, nil
	default:
		if lapsed, err := v.hasLapsed(shown); !lapsed {
			return false, err
		}
	}
	return true, v.attempt()
}

// hasLapsed asks for pages that were open, to tell a lapse from a page that is shut to this user.
func (v visit) hasLapsed(shown sign) (bool, error) {
	witnesses := []string{v.proof}
	if last := *v.last.Load(); v.proof == "" {
		witnesses = slices.Compact([]string{cmp.Or(v.landing, last), last})
	}
	for _, url := range witnesses {
		p := newPage(url, urlx.Anywhere) // it has been fetched before
		if err := v.get(p); err != nil {
			if _, passes := errors.AsType[*stage.Error](err); passes {
				return false, err
			}
		} else if seen := v.signOf(p); seen == missing && shown != missing {
			v.proof = "" // it may be gone
		} else if seen != none {
			return true, nil
		}
	}
	switch shown {
	case offers:
		v.falseOffers++
	case unmarked:
		v.credit.Add(-falseAlarmCost)
	}
	if v.proof != "" || v.doubtful || shown < forbidden {
		return false, nil
	}
	if v.doubts++; v.doubts < v.nextBlind {
		return false, nil
	}
	v.nextBlind = v.doubts * blindBackoff
	return true, nil
}
