package frontier

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	// A site that asks for a longer Crawl-delay is, in effect, asking not to be crawled.
	maxCrawlDelay = 5 * time.Minute

	// A robots.txt that has not come after overdue stops counting against the
	// concurrency, so that silent hosts do not hold up the rest. At most
	// maxOverdue wait in that way.
	overdue    = 250 * time.Millisecond
	maxOverdue = 192
)

// admit decides what becomes of the entry at the head of the host's queue. It
// returns nil if the host has to wait first, for its robots.txt or a delay in that.
func (s *scheduler) admit(ctx context.Context, h *host, now time.Time) *job {
	e := &h.queue[0]
	if s.promoted[e.Key] {
		delete(s.promoted, e.Key)
		*e = Entry{Key: e.Key, URL: e.URL, Reach: urlx.Anywhere}
	}
	if s.MaxPagesPerHost > 0 && h.pages >= s.MaxPagesPerHost {
		return s.skip(s.pop(h), stage.SkipBudget, fmt.Sprintf("the host has had its %d pages", s.MaxPagesPerHost))
	}
	if e.Reach&^h.refused == 0 {
		return s.skip(s.pop(h), stage.SkipPrivate, "the page may not lead to the address of this host")
	}
	binds := s.Robots.Binds(e.URL)
	mapped := e.Depth == 0 && s.Sitemaps != nil && s.Sitemaps(e.URL)
	var rules *stage.Rules
	if binds || mapped {
		origin := urlx.Origin(e.URL)
		if rules = s.Robots.Cached(origin); rules == nil && h.loadedFor == origin {
			rules = h.loaded
		}
		if rules == nil {
			s.loadRobots(ctx, h, origin, e.Reach, now)
			return nil
		}
	}
	inherited := h.inherited
	if h.inherited = false; inherited && binds && rules.Delay <= maxCrawlDelay {
		h.notBefore(now.Add(rules.Delay))
		return nil
	}

	j := s.pop(h)
	if mapped {
		j.sitemaps = s.sitemaps(j, rules)
	}
	fails := binds && unreachable(rules.Err) && !s.mayComeBack(h)
	if binds && !fails {
		if verdict := rules.Test(j.URL); !verdict.Allowed {
			return s.skip(j, stage.SkipRobots, verdict.String())
		}
		if rules.Delay > maxCrawlDelay {
			return s.skip(j, stage.SkipRobots, fmt.Sprintf("its Crawl-delay of %v is over the limit of %v", rules.Delay, maxCrawlDelay))
		}
		h.crawlDelay = rules.Delay
	}
	s.allowance--
	h.pages++
	if fails {
		err := *rules.Err
		err.Temporary = false
		s.newPage(j).Fail(&err)
	} else {
		s.start(j, now)
	}
	return j
}

// unreachable reports whether a robots.txt failed before anything was asked of
// the server. That is no word on what may be crawled: it is the error that any
// page of the origin would get, and they get it.
func unreachable(err *stage.Error) bool {
	return err != nil && slices.Contains([]stage.Kind{stage.KindDNS, stage.KindConnect, stage.KindTLS, stage.KindProxy}, err.Kind)
}

// mayComeBack reports whether a later run may find the host up, as it has been
// before. While its robots.txt cannot be had its pages are then skipped, which
// that run undoes, and not failed, which is final.
func (s *scheduler) mayComeBack(h *host) bool {
	return s.resumable && (h.visited || h.answering != 0)
}

// skip sends the job through the pipeline with no request and no record.
func (s *scheduler) skip(j *job, reason stage.Reason, detail string) *job {
	j.Skip, j.Detail = reason, detail
	s.newPage(j).Drop()
	return j
}

// sitemaps returns those of the seed's origin, the first time only. A sitemap
// counts as a seed, so one that is skipped would otherwise queue itself for ever.
func (s *scheduler) sitemaps(seed *job, rules *stage.Rules) (entries []Entry) {
	h, origin := seed.host, urlx.Origin(seed.URL)
	if rules.Err != nil || slices.Contains(h.mapped, mapping{origin, seed.Reach}) {
		return nil
	}
	h.mapped = append(h.mapped, mapping{origin, seed.Reach})
	urls, referrer, reach := rules.Sitemaps, origin+"/robots.txt", rules.Reach
	if len(urls) == 0 {
		urls, referrer, reach = []string{origin + "/sitemap.xml"}, "", seed.Reach
	}
	for _, url := range urls {
		url = s.Normalizer.Clean(url)
		entries = append(entries, Entry{Key: s.Normalizer.Key(url), URL: url, Referrer: referrer, Reach: reach})
	}
	return entries
}

// loadRobots parks the host while one attempt is made at an origin's rules.
func (s *scheduler) loadRobots(ctx context.Context, h *host, origin string, reach urlx.Zone, started time.Time) {
	h.parked = true
	s.loading[origin] = started
	s.active++
	counted, attempt := true, h.robotsFailures+1
	uncount := func() {
		if counted {
			counted = false
			s.active--
			s.wake()
		}
	}
	s.loads.Go(func() {
		timer := time.AfterFunc(overdue, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if len(s.loading) <= maxOverdue {
				uncount()
			}
		})
		defer timer.Stop()
		rules := s.Robots.Load(ctx, origin, reach, attempt > s.Retries)
		s.Logger.Debug("robots.txt", "origin", origin, "attempt", attempt, "error", rules.Err)

		s.mu.Lock()
		defer s.mu.Unlock()
		now := time.Now()
		h.parked, h.robotsFailures = false, 0
		h.notBefore(now.Add(s.Delay))
		switch err := rules.Err; {
		case err != nil && err.Kind == stage.KindPrivate:
			h.refused |= reach
		case err != nil && err.Temporary && attempt <= s.Retries:
			h.robotsFailures = attempt
			wait := backoff(attempt)
			if rules.Response != nil {
				wait = max(wait, judge(rules.Response, nil, attempt, now).pause)
			}
			s.pause(h, now.Add(wait))
		default:
			h.loaded, h.loadedFor = rules, origin
		}
		delete(s.loading, origin)
		uncount()
		s.place(h, now)
		s.wake()
	})
}
