package stage

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	robotsLifetime = 24 * time.Hour
	staleLifetime  = 10 * time.Minute // of old rules, when new ones cannot be had
	robotsOrigins  = 100_000
	robotsBytes    = 48 << 20

	// A site that asks for a longer Crawl-delay is, in effect, asking not to be crawled.
	maxCrawlDelay = 5 * time.Minute
)

// Robots marks the links that a site asks crawlers not to follow: by nofollow,
// or by a robots.txt that it has been given. It makes no request. The crawl asks
// it again before each request, and gets it the rules then; see [TagRequest].
type Robots struct {
	// UserAgent is the crawler's, whose product name picks the rules.
	UserAgent string
	// Exempt, if set, names the URLs whose robots.txt and nofollow do not count.
	Exempt func(url string) bool

	mu    sync.Mutex
	cache *simplelru.LRU[string, *rules]
	bytes int
}

// rules are what an origin's robots.txt says.
type rules struct {
	*robots.Rules
	url     string    // where it was found, after redirects
	zone    urlx.Zone // where that is
	expires time.Time
}

// Step returns the step "robots".
func (s *Robots) Step() Step { return linkStep("robots", s, Permits) }

// Process implements [Stage].
func (s *Robots) Process(_ context.Context, p *Page) error {
	if len(p.Links) > 0 && p.Links[0].Tag == TagRequest {
		s.answer(p)
		return nil
	}
	var root string
	var known *rules
	binds := s.binds(p.URL)
	for i := range p.Links {
		l := &p.Links[i]
		if l.Skip != "" && l.Skip != SkipScope {
			continue
		}
		if binds && (p.NoFollow && l.Tag != TagRedirect && !l.Asset || nofollow(l.Rel)) {
			l.Skip, l.Detail = SkipNoFollow, "" // outside the scope too, for a later seed may widen that
			continue
		}
		if l.Skip != "" || !l.isResolved() {
			continue
		}
		if root == "" || !strings.HasPrefix(l.URL, root) {
			origin := urlx.Origin(l.URL)
			root, known = l.URL[:min(len(origin)+len("/"), len(l.URL))], s.cached(origin)
		}
		if known != nil && !known.Empty() && s.binds(l.URL) {
			known.judge(l)
		}
	}
	return nil
}

func (s *Robots) binds(url string) bool { return s.Exempt == nil || !s.Exempt(url) }

func (r *rules) judge(l *Link) {
	if verdict := r.Test(urlx.Target(l.URL)); !verdict.Allowed {
		l.Skip, l.Detail = SkipRobots, fmt.Sprintf("line %d: %s", verdict.Line, verdict.Rule)
	}
}

// answer decides on a request that the crawl is about to make.
func (s *Robots) answer(p *Page) {
	request, origin := &p.Links[0], urlx.Origin(p.Links[0].URL)
	binds, wantsSitemaps := s.binds(request.URL), len(p.Links) > 1
	if !binds && !wantsSitemaps {
		return
	}
	loaded := p.Status != 0 || p.Error != nil
	known := s.cached(origin)
	if loaded {
		known = s.learn(origin, p)
	}
	if known == nil {
		if binds || !loaded {
			request.Skip = SkipUnavailable
		}
		return
	}
	if binds {
		p.Delay = known.Delay
		if known.judge(request); request.Skip == "" && known.Delay > maxCrawlDelay {
			request.Skip, request.Detail = SkipRobots, fmt.Sprintf("its Crawl-delay of %v is over the limit of %v", known.Delay, maxCrawlDelay)
		}
	}
	if wantsSitemaps && len(known.Sitemaps) > 0 {
		p.Zone, p.Links = known.zone, p.Links[:1]
		base := urlx.NewBase(known.url)
		for _, ref := range known.Sitemaps {
			if url, err := base.Resolve(ref); err == nil && urlx.IsHTTP(url) {
				p.Links = append(p.Links, Link{URL: url, Tag: TagSitemap})
			}
		}
	}
}

// cached returns the origin's rules, or nil if they have to be fetched.
func (s *Robots) cached(origin string) *rules {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cache != nil {
		if r, ok := s.cache.Get(origin); ok && time.Now().Before(r.expires) {
			return r
		}
	}
	return nil
}

// learn keeps the rules in what came of asking for an origin's robots.txt. If
// that failed, the old ones stand, as RFC 9309 allows; it returns nil if there are none.
func (s *Robots) learn(origin string, file *Page) *rules {
	r := &rules{Rules: new(robots.Rules), url: file.URL, zone: file.Zone, expires: time.Now().Add(robotsLifetime)}
	if file.succeeded() {
		r.Rules = robots.Parse(file.body.data, robots.Token(s.UserAgent))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cache == nil {
		s.cache, _ = simplelru.NewLRU(robotsOrigins, func(_ string, r *rules) { s.bytes -= r.Size() }) // fails only for size 0
	}
	if file.Error != nil {
		old, ok := s.cache.Peek(origin)
		if !ok {
			return nil
		}
		r = &rules{old.Rules, old.url, old.zone, time.Now().Add(staleLifetime)}
	}
	s.cache.Remove(origin)
	s.cache.Add(strings.Clone(origin), r)
	for s.bytes += r.Size(); s.bytes > robotsBytes && s.cache.Len() > 1; {
		s.cache.RemoveOldest()
	}
	return r
}
