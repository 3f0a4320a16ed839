package stage

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	robotsRedirects = 5
	robotsLifetime  = 24 * time.Hour
	closedLifetime  = 10 * time.Minute // of the failure to get the rules
	robotsOrigins   = 100_000
	robotsBytes     = 48 << 20
)

// RobotsUnavailable begins the verdict on a URL whose robots.txt could not be had.
const RobotsUnavailable = "robots.txt is unavailable"

// Token returns the name by which robots.txt and robots directives address a
// crawler with this User-Agent.
func Token(userAgent string) string { return robots.Token(userAgent) }

// Robots marks the links that a site asks crawlers not to follow: by nofollow,
// or by a robots.txt that has been loaded. It never waits for one; the scheduler
// loads the rules of an origin, and asks them, before every request.
type Robots struct {
	// Exempt, if set, names the URLs whose robots.txt and nofollow do not count.
	Exempt func(url string) bool
	// Allowed is where any robots.txt may lead, by a redirect or to a sitemap.
	Allowed urlx.Zone

	fetch *Fetch
	token string

	mu    sync.Mutex
	cache *simplelru.LRU[string, *Rules]
	bytes int
}

// NewRobots returns a stage that loads rules through fetch, for the crawler
// with the given [Token].
func NewRobots(fetch *Fetch, token string) *Robots {
	s := &Robots{fetch: fetch, token: token}
	s.cache, _ = simplelru.NewLRU(robotsOrigins, func(_ string, r *Rules) { s.bytes -= r.parsed.Size() }) // fails only for size 0
	return s
}

// Rules are what came of asking an origin for its robots.txt.
type Rules struct {
	Err      *Error        // why there are none; nothing is allowed then
	Response *Page         // the last answer, if it was an error status
	Delay    time.Duration // the Crawl-delay
	Sitemaps []string      // absolute
	Reach    urlx.Zone     // where those sitemaps may be

	parsed  *robots.Rules
	expires time.Time
}

// A Verdict is what robots.txt says of one URL.
type Verdict struct {
	Allowed bool
	Rule    string // "" if no rule applies
	Line    int
}

func (v Verdict) String() string {
	if v.Line == 0 {
		return v.Rule
	}
	return fmt.Sprintf("line %d: %s", v.Line, v.Rule)
}

// Test says whether url, which is on the rules' origin, may be requested.
func (r *Rules) Test(url string) Verdict {
	if r.Err != nil {
		return Verdict{Rule: RobotsUnavailable + ": " + r.Err.Message}
	}
	return Verdict(r.parsed.Test(urlx.Target(url)))
}

// Binds reports whether the site's wishes count for url.
func (s *Robots) Binds(url string) bool { return s.Exempt == nil || !s.Exempt(url) }

// Process implements [Stage].
func (s *Robots) Process(_ context.Context, p *Page) error {
	var origin string
	var rules *Rules
	binds := s.Binds(p.URL)
	for i := range p.Links {
		l := &p.Links[i]
		if l.Skip != "" && l.Skip != SkipScope || l.seen {
			continue
		}
		if binds && (p.NoFollow && l.Tag != TagRedirect || nofollow(l.Rel)) {
			l.Skip, l.Detail = SkipNoFollow, "" // outside the scope too, for a later seed may widen that
			continue
		}
		if l.Skip != "" || !l.isResolved() || !s.Binds(l.URL) {
			continue
		}
		if o := urlx.Origin(l.URL); o != origin {
			origin, rules = o, s.Cached(o)
		}
		if rules != nil && rules.Err == nil {
			if verdict := rules.Test(l.URL); !verdict.Allowed {
				l.Skip, l.Detail = SkipRobots, verdict.String()
			}
		}
	}
	return nil
}

// Cached returns the origin's rules, or nil if they have to be loaded.
func (s *Robots) Cached(origin string) *Rules {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rules, ok := s.cache.Get(origin); ok && time.Now().Before(rules.expires) {
		return rules
	}
	return nil
}

// Forget drops the origin's rules, so that they have to be loaded again.
func (s *Robots) Forget(origin string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache.Remove(origin)
}

// Load returns the origin's cached rules, or else makes one attempt to get them.
// It does not cache a failure that may pass, unless this is the last attempt, nor
// the refusal of an address, which depends on reach.
func (s *Robots) Load(ctx context.Context, origin string, reach urlx.Zone, last bool) *Rules {
	if rules := s.Cached(origin); rules != nil {
		return rules
	}
	rules := s.request(ctx, origin+"/robots.txt", reach)
	if err := rules.Err; err != nil && (err.Temporary && !last || err.Kind == KindPrivate || ctx.Err() != nil) {
		return rules
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	rules.expires = time.Now().Add(robotsLifetime)
	if rules.Err != nil {
		if old, ok := s.cache.Peek(origin); ok && old.Err == nil {
			kept := *old // RFC 9309 lets the rules we have stand while there are no new ones
			rules = &kept
		}
		rules.expires = time.Now().Add(closedLifetime)
	}
	s.cache.Remove(origin)
	s.cache.Add(strings.Clone(origin), rules)
	for s.bytes += rules.parsed.Size(); s.bytes > robotsBytes && s.cache.Len() > 1; {
		s.cache.RemoveOldest()
	}
	return rules
}

// request follows redirects to a robots.txt, and reads it as RFC 9309 says.
func (s *Robots) request(ctx context.Context, url string, reach urlx.Zone) *Rules {
	s.fetch.init()
	clock := startClock(ctx, s.fetch.Timeout)
	defer clock.stop()
	rules := &Rules{parsed: new(robots.Rules)}
	for redirects := 0; redirects <= robotsRedirects; redirects++ {
		p := &Page{Record: Record{URL: url}, Reach: reach, Allowed: s.Allowed}
		body, err := s.get(clock.ctx, p)
		if err != nil {
			rules.Err = clock.explain(err, "no response")
			if redirects > 0 && rules.Err.Kind != KindTimeout { // the origin itself did answer
				rules.Err.Kind, rules.Err.Message = KindUnavailable, "after a redirect: "+rules.Err.Message
			}
			return rules
		}
		rules.Reach = p.LinkReach(url)
		switch {
		case isRedirect(p.Response):
			if url, err = location(url, p.Response); err != nil || !urlx.IsHTTP(url) {
				return rules
			}
			url, _ = urlx.CutFragment(url)
			reach = p.LinkReach(url)
			continue
		case p.Status == http.StatusTooManyRequests || p.Status >= 500:
			rules.Err = &Error{Kind: KindUnavailable, Message: fmt.Sprintf("status %d", p.Status), Temporary: true}
			rules.Response = p
		case p.succeeded():
			rules.read(body, url, s.token)
		}
		break
	}
	return rules
}

func (s *Robots) get(ctx context.Context, p *Page) ([]byte, error) {
	resp, zone, err := s.fetch.Client.Do(ctx, transport.Request{Method: http.MethodGet, URL: p.URL, Reach: p.Reach})
	if err != nil {
		return nil, err
	}
	p.Response, p.Zone, p.Status = resp, zone, resp.StatusCode
	defer resp.Body.Close() //nolint:errcheck // only read from
	if !p.succeeded() {
		if resp.ContentLength >= 0 && resp.ContentLength <= spareBody {
			_, _ = io.Copy(io.Discard, resp.Body) // only to keep the connection
		}
		return nil, nil
	}
	decoded, err := transport.Decode(resp.Body, contentEncoding(resp))
	if err != nil {
		return nil, err
	}
	defer decoded.Close() //nolint:errcheck // only read from
	return io.ReadAll(io.LimitReader(decoded, robots.MaxSize+1))
}

func (r *Rules) read(body []byte, url, token string) {
	r.parsed = robots.Parse(body, token)
	r.Delay = r.parsed.Delay
	base := urlx.NewBase(url)
	for _, ref := range r.parsed.Sitemaps {
		if len(ref) > MaxURLLength {
			continue
		}
		if u, err := base.Resolve(ref); err == nil && urlx.IsHTTP(u) {
			r.Sitemaps = append(r.Sitemaps, u)
		}
	}
}
