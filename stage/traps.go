package stage

import (
	"context"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// All but the first count from the last page of a family that yielded.
const (
	maxFamilies = 1 << 14

	dryPages  = 20  // pages, after which a family is dry
	maxValues = 300 // links that bring a new value, such as the next month or page
	maxMixes  = 100 // links that only combine known values, as filters do
)

// Traps ends the crawl of a site that makes URLs up: filters, sort orders,
// calendars, and relative links on a page that is served for every path.
//
// A family is the URLs that differ only in their query or in a date; see
// [urlx.Family]. A page of one yields if it has content or a link that is new to
// the family. When a family has long stopped yielding, links to it are skipped,
// but only on the pages of families that yield nothing themselves.
//
// It keeps its evidence in a few MiB of memory, so each run gathers its own.
type Traps struct {
	seen novelty

	mu       sync.Mutex
	families *simplelru.LRU[uint64, *family]
}

// A family holds what has been spent on it since it last yielded.
type family struct{ pages, values, mixes int }

func (f *family) dry() bool { return f != nil && f.pages >= dryPages }

// Step returns the step "traps".
func (s *Traps) Step() Step { return linkStep("traps", s, 0) }

// Process implements [Stage].
func (s *Traps) Process(_ context.Context, p *Page) error {
	if p.Status == 0 || p.Error != nil && p.Error.Kind == KindUnavailable {
		return nil
	}
	id, sure := familyOf(p.URL)
	if copyID := s.copyOfAncestor(p); copyID != 0 && !sure {
		s.judge(p, copyID, false, func(string) uint64 { return copyID })
	} else if sure || id != 0 && s.find(id) != nil {
		s.judge(p, id, true, func(url string) uint64 { id, _ := familyOf(url); return id })
	}
	return nil
}

func familyOf(url string) (id uint64, sure bool) {
	if name, sure := urlx.Family(url); name != "" {
		return xxh3.HashString(name), sure
	}
	return 0, false
}

// copyOfAncestor returns a family for the pages that have the title and the links
// of a directory above them, or 0.
func (s *Traps) copyOfAncestor(p *Page) uint64 {
	const sample = 16
	if len(p.Links) == 0 {
		return 0
	}
	origin, path := urlx.Origin(p.URL), urlx.Path(p.URL)
	id := xxh3.HashStringSeed(origin, xxh3.HashStringSeed(p.Title, uint64(len(p.Links))))
	for i := range p.Links[:min(len(p.Links), sample)] {
		url := strings.TrimSuffix(p.Links[i].URL, "/")
		id = xxh3.HashStringSeed(url[strings.LastIndexByte(url, '/')+1:], id)
	}
	dir := path[:max(strings.LastIndexByte(path, '/'), 0)]
	s.seen.add(xxh3.HashStringSeed(dir, id))
	for dir != "" {
		if dir = dir[:strings.LastIndexByte(dir, '/')]; s.seen.has(xxh3.HashStringSeed(dir, id)) {
			return id
		}
	}
	return 0
}

// find returns a family of which a page has been read, or nil.
func (s *Traps) find(id uint64) *family {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.get(id)
}

func (s *Traps) get(id uint64) *family {
	if s.families == nil {
		s.families, _ = simplelru.NewLRU[uint64, *family](maxFamilies, nil) // fails only for size 0
	}
	f, _ := s.families.Get(id)
	return f
}

// judge deals with a page of the family own. linksYield says that a new link out of it is a gain.
func (s *Traps) judge(p *Page, own uint64, linksYield bool, familyOf func(url string) uint64) {
	targets := make([]uint64, len(p.Links))
	yields := s.find(own) == nil
	for i := range p.Links {
		l := &p.Links[i]
		if l.Skip != "" && l.Tag != TagRedirect {
			continue
		}
		if targets[i] = familyOf(l.URL); targets[i] == 0 && linksYield {
			yields = s.seen.add(xxh3.HashStringSeed(l.URL, own)) || yields
		}
	}
	yields = yields || p.succeeded() && s.seen.addContent(p, own)

	s.mu.Lock()
	defer s.mu.Unlock()
	if yields {
		s.families.Add(own, new(family))
	} else if f := s.get(own); f != nil {
		f.pages++
	}
	// A list of pages that yield is of use, though it keeps no family from going dry:
	// two that link to each other, as months and days do, would never end.
	for i, id := range targets {
		if id != 0 && id != own && !s.get(id).dry() {
			yields = s.seen.add(xxh3.HashStringSeed(p.Links[i].URL, own)) || yields
		}
	}
	s.follow(p, targets, yields)
}

// follow has the families pay for the page's new links, unless they are free. It
// skips those that a family could not pay for when the page came.
func (s *Traps) follow(p *Page, targets []uint64, free bool) {
	before := map[uint64]family{}
	for i, id := range targets {
		l, f := &p.Links[i], s.get(id)
		if f == nil || l.Seen() || l.Request != nil || l.keepsDepth() || l.Tag == TagLoc || urlx.Site(l.URL) != urlx.Site(p.URL) {
			continue
		}
		key := l.Key()
		link := xxh3.Hash(key[:])
		if s.seen.has(link) {
			continue
		}
		if _, ok := before[id]; !ok {
			before[id] = *f
		}
		was, values := before[id], s.newValues(l.URL, id)
		spent, used := was.mixes >= maxMixes, &f.mixes
		if len(values) > 0 {
			spent, used = was.values >= maxValues, &f.values
		}
		if !free && spent && was.dry() {
			l.Skip, l.Detail = SkipTrap, "pages like it have stopped giving anything new"
			continue
		}
		if !free {
			*used++
		}
		for _, hash := range append(values, link) {
			s.seen.add(hash)
		}
	}
}

// newValues returns the hashes of the date and the parameters in url that its family
// has not been asked for. A value is new again beside fewer or more others, so that
// the pages of a filtered list do not stand for those of the whole.
func (s *Traps) newValues(url string, family uint64) (hashes []uint64) {
	for _, value := range urlx.Params(url) {
		if value != "" {
			family++
		}
	}
	note := func(hash uint64) {
		if !s.seen.has(hash) {
			hashes = append(hashes, hash)
		}
	}
	if name, _ := urlx.Family(url); strings.Contains(name, urlx.AnyDate) {
		note(xxh3.HashStringSeed(urlx.Path(url), family))
	}
	for name, value := range urlx.Params(url) {
		note(xxh3.HashStringSeed(value, xxh3.HashStringSeed(name, family)))
	}
	return hashes
}
