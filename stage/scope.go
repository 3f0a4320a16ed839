package stage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Scope marks the links that the crawl must not follow: other schemes, other
// sites, excluded URLs, actions, traps, and addresses that the page may not lead to.
type Scope struct {
	Sites   *urlx.Scope      // nil allows every site
	Include []*regexp.Regexp // if there are any, a URL must match one
	Exclude []*regexp.Regexp // a URL must match none

	// Assets marks the links to a page's own files, which then need not pass Sites and
	// Include. If one does not, only its own files are followed in turn.
	Assets bool

	// AvoidActions, if set, reports whether to skip the links that may change
	// something: those with Link.Action, and those that [urlx.Action] knows.
	AvoidActions func() bool

	FollowTraps bool // do not skip what [urlx.IsTrap] knows

	// InFolder reports whether a URL is served from local files.
	InFolder func(url string) bool
}

// Step returns the step "scope".
func (s *Scope) Step() Step { return linkStep("scope", s, JudgesLinks) }

// Process implements [Stage].
func (s *Scope) Process(_ context.Context, p *Page) error {
	var last, lastAsset origin
	anywhere := *s
	anywhere.Sites, anywhere.Include = nil, nil
	foreign := p.Nesting > 0 && !s.wants(p.URL)
	for i := range p.Links {
		l := &p.Links[i]
		if l.Skip != "" || !l.isResolved() {
			continue
		}
		switch l.Asset = l.Asset || s.Assets && p.needs(l, foreign); {
		case l.Asset:
			l.Skip, l.Detail = anywhere.judge(l.URL, p.URL, p.LinkReach(l.URL), &lastAsset)
		case foreign:
			l.Skip, l.Detail = SkipNoFollow, "the link is in a page's own file, outside the scope"
		case p.Depth == 0 && l.keepsDepth():
			l.Skip, l.Detail = s.judgeStandIn(p, l)
		default:
			l.Skip, l.Detail = s.judge(l.URL, p.URL, p.LinkReach(l.URL), &last)
		}
		// The mark counts outside the scope too, so that no later seed brings the link back.
		if l.Action && (l.Skip == "" || l.Skip == SkipScope) && s.avoidsActions() {
			l.Skip, l.Detail = SkipAction, "the page marks it as an action"
		}
	}
	return nil
}

// wants reports whether url is in the scope, and passes Include.
func (s *Scope) wants(url string) bool {
	matches := func(re *regexp.Regexp) bool { return re.MatchString(url) }
	return (s.Sites == nil || s.Sites.Contains(url)) && (len(s.Include) == 0 || slices.ContainsFunc(s.Include, matches))
}

func (s *Scope) avoidsActions() bool { return s.AvoidActions != nil && s.AvoidActions() }

// judgeStandIn judges where a seed redirects to, or a sitemap that it or robots.txt lists.
// These are ways in, as the seed is, so they need not be pages that are wanted.
func (s *Scope) judgeStandIn(p *Page, l *Link) (Reason, string) {
	lenient := *s
	lenient.Include = nil
	sameSite := urlx.Site(l.URL) == urlx.Site(p.URL)
	if l.Tag == TagSitemap && (sameSite || urlx.Target(p.URL) == "/robots.txt") || sameSite && s.Sites != nil && !s.Sites.Contains(p.URL) {
		lenient.Sites = nil
	}
	return lenient.judge(l.URL, p.URL, p.LinkReach(l.URL), new(origin))
}

// An origin is what holds for all the URLs under one root. A page's links come
// in long runs that share it.
type origin struct {
	root   string // ends in a slash
	inside bool   // all of it is among the Sites
	zone   urlx.Zone
}

func (s *Scope) judge(url, from string, reach urlx.Zone, o *origin) (reason Reason, detail string) {
	if o.root == "" || !strings.HasPrefix(url, o.root) {
		if !urlx.IsHTTP(url) {
			return SkipScheme, ""
		}
		o.root = url[:min(len(urlx.Origin(url))+len("/"), len(url))]
		o.inside, o.zone = s.Sites == nil || s.Sites.Contains(o.root), urlx.HostZone(url)
	}
	if !o.inside && !s.Sites.Contains(url) {
		return SkipScope, "outside the scope of the crawl"
	}
	matches := func(re *regexp.Regexp) bool { return re.MatchString(url) }
	if i := slices.IndexFunc(s.Exclude, matches); i >= 0 {
		return SkipExcluded, "matches " + s.Exclude[i].String()
	}
	if len(s.Include) > 0 && !slices.ContainsFunc(s.Include, matches) {
		return SkipExcluded, "matches no include pattern"
	}
	if s.avoidsActions() {
		if why := cmp.Or(urlx.Action(url), routeAction(url)); why != "" {
			return SkipAction, why
		}
	}
	if s.InFolder != nil && s.InFolder(url) {
		if reach&urlx.Folder == 0 {
			return SkipPrivate, "a fetched page may not lead to a local file"
		}
	} else if o.zone != 0 && reach&o.zone == 0 {
		return SkipPrivate, "the page may not lead to a " + o.zone.String() + " address"
	}
	if !s.FollowTraps && urlx.IsTrap(url, from) {
		return SkipTrap, "the URL keeps extending itself"
	}
	return "", ""
}

// routeAction judges the URL's route, if it has one, as if that were its path.
func routeAction(url string) string {
	if route := urlx.Route(url); route != "" {
		return urlx.Action(urlx.Origin(url) + strings.TrimLeft(route, "#!"))
	}
	return ""
}
