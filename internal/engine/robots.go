package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const robotsRedirects = 5

// FetchRobots makes one attempt at an origin's robots.txt through a fetch step,
// and follows its redirects. The page has an Error if the file is unavailable, as
// RFC 9309 has it. With a status other than 2xx, there is none.
func FetchRobots(ctx context.Context, fetch stage.Step, origin string, reach, allowed urlx.Zone) (*stage.Page, error) {
	url := origin + "/robots.txt"
	for redirects := 0; ; redirects++ {
		p := &stage.Page{
			Record: stage.Record{Type: stage.TypePage, URL: url, Depth: 1}, // at depth 0 it might pass for a sitemap
			Reach:  reach, Allowed: allowed, Media: stage.Media{"*/*": nil}, MaxBody: robots.MaxSize + 1,
		}
		if err := fetch.Apply(ctx, p); err != nil {
			return nil, err
		}
		switch target, _ := urlx.CutFragment(p.Location); {
		case urlx.IsHTTP(target) && redirects < robotsRedirects:
			url, reach = target, p.LinkReach(target)
			p.Release()
			continue
		case p.Status == http.StatusTooManyRequests || p.Status >= 500:
			p.Error = &stage.Error{Kind: stage.KindUnavailable, Message: fmt.Sprintf("status %d", p.Status), Temporary: true}
		case p.Error == nil:
		case p.Error.Kind == stage.KindAction: // as for any redirect that is not followed, there is no file
			p.Status, p.Error = http.StatusFound, nil
		case p.Error.Kind == stage.KindUnarchived:
			p.Status, p.Error = http.StatusNotFound, nil
		case p.Status >= 300 || p.Status != 0 && p.Error.Kind == stage.KindTooLarge:
			p.Error = nil
		case redirects > 0: // the origin itself did answer
			p.Error = &stage.Error{Kind: stage.KindUnavailable, Message: "after a redirect: " + p.Error.Message, Temporary: p.Error.Temporary}
		}
		return p, nil
	}
}

// unreachable reports whether a request failed before anything was asked of the server.
func unreachable(err *stage.Error) bool {
	return slices.Contains([]stage.Kind{stage.KindDNS, stage.KindConnect, stage.KindTLS, stage.KindProxy}, err.Kind)
}

// fetchRobots is FetchRobots with the installed step. It keeps the exchanges for the outputs.
func (s *scheduler) fetchRobots(ctx context.Context, origin string, reach urlx.Zone) (*stage.Page, error) {
	return FetchRobots(ctx, stage.Step{Name: s.steps.fetch.Name, Stage: stage.Func(func(ctx context.Context, p *stage.Page) error {
		err := s.steps.fetch.Apply(ctx, p)
		if x := p.Exchange(); x != nil && err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.exchanges = append(s.exchanges, x)
		}
		return err
	})}, origin, reach, s.Allowed)
}

// takeExchanges returns those that have been kept since the last call.
func (s *scheduler) takeExchanges() (kept []*stage.Exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept, s.exchanges = s.exchanges, nil
	return kept
}

// robotsSymptom is the symptom of a page whose robots.txt could not be had. If nothing
// was asked of the server, that is no word on what may be crawled: it is the
// error that any page of the origin would get.
func robotsSymptom(err *stage.Error) symptom {
	if unreachable(err) {
		s := errorSymptom(closed, err)
		if s.strain = false; err.Temporary {
			s.grade = failed
		}
		return s
	}
	const unavailable = "robots.txt is unavailable"
	return symptom{grade: refused, fingerprint: xxh3.HashString(unavailable), cause: unavailable + ": " + err.Message}
}

// A permit is the word of the steps that permit, on one request.
type permit struct {
	key      urlx.Key
	skip     stage.Reason
	detail   string
	err      *stage.Error // why robots.txt, which they need, is not to be had
	delay    time.Duration
	sitemaps []frontier.Entry
}

func (p *permit) needsRobots() bool { return p.skip == stage.SkipUnavailable }

// ask asks about a request for e, and for the sitemaps of its origin if they are
// wanted. file is its robots.txt, if that has just been fetched.
func (s *steps) ask(ctx context.Context, e *frontier.Entry, file *stage.Page, sitemaps bool, allowed urlx.Zone) (*permit, error) {
	links := []stage.Link{{URL: e.URL, Tag: stage.TagRequest}}
	if sitemaps {
		links = append(links, stage.Link{URL: urlx.Origin(e.URL) + "/sitemap.xml", Tag: stage.TagSitemap, Unlisted: true})
	}
	p := s.linksOnly(e.URL, allowed, links...)
	if file != nil {
		p = file
		p.Links, p.Delay = links, 0
		p.Drop()
		defer p.Release()
	}
	failure := p.Error
	if err := apply(ctx, s.permitting, p); err != nil {
		return nil, err
	}
	answer := &permit{key: e.Key, delay: p.Delay, skip: stage.SkipRobots, detail: "a step has removed it"}
	if len(p.Links) > 0 {
		answer.skip, answer.detail, links = p.Links[0].Skip, p.Links[0].Detail, p.Links[1:]
	}
	if p.Error != nil && (p.Error != failure || answer.needsRobots()) {
		answer.skip, answer.err = "", p.Error
	}
	if !sitemaps || answer.needsRobots() || answer.err != nil {
		return answer, nil
	}
	list := s.linksOnly(urlx.Origin(e.URL)+"/robots.txt", allowed)
	list.Zone = p.Zone
	guessed := len(links) == 1 && links[0].URL == urlx.Origin(e.URL)+"/sitemap.xml"
	if guessed { // it is as near as the seed
		list.Allowed = e.Reach
	}
	for _, l := range links {
		list.Links = append(list.Links, stage.Link{URL: l.URL, Tag: stage.TagSitemap})
	}
	err := apply(ctx, s.links, list)
	for i := range list.Links {
		entry := entryOf(list, &list.Links[i])
		if guessed && links[0].Unlisted {
			entry.Referrer = "" // robots.txt does not name it
		}
		answer.sitemaps = append(answer.sitemaps, entry)
	}
	return answer, err
}
