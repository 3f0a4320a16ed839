package stage

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxFamilies = 1 << 14

	// A family is dry after so many pages in a row that yield nothing.
	dryPages = 20

	// After so many pages in a row that yield, only one in sampleRate is read.
	richPages, sampleRate = 64, 16

	// Pages that yield nothing may lead to so many more of a family's URLs.
	maxValues = 1280 // with a new value, such as the next page; a page that yields renews this
	valueCost = 4    // what one counts for if it is a date, or not its page's only new link
	maxMixes  = 50   // that only combine known values, as filters do
	mixRefund = 2    // more of the latter for each page that yields
)

// Traps ends the crawl of a site that makes URLs up: filters, sort orders,
// calendars, return addresses, and relative links on a page that is served for
// every path.
//
// A family is the URLs that differ only in their query or in a date; see
// [urlx.Family]. A page of one yields if it has content or a link that is new to
// the family. When a family has long stopped yielding, links to it are skipped,
// but never on a page that is in no family.
//
// It keeps its evidence in bounded memory, so each run gathers its own.
type Traps struct {
	// Disowned makes a family, which never yields, of the pages that a site marks
	// noindex and nofollow, and of the URLs with a query or a date that they link to.
	// It is for a crawl that follows such links, as a check of a wiki does.
	Disowned bool

	mu       sync.Mutex
	seen     novelty
	families *simplelru.LRU[uint64, *family]
}

type family struct {
	rich, barren  int // its last pages in a row that yielded, or did not
	values, mixes int // what it has used of its limits
}

// Step returns the step "traps".
func (s *Traps) Step() Step { return linkStep("traps", s, 0) }

// Process implements [Stage].
func (s *Traps) Process(_ context.Context, p *Page) error {
	if p.Status == 0 || p.Error != nil && p.Error.Kind == KindUnavailable {
		return nil
	}
	own, sure := familyOf(p.URL)
	look := lookOf(p)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.families == nil {
		s.families, _ = simplelru.NewLRU[uint64, *family](maxFamilies, nil) // fails only for size 0
	}
	switch copies, site := s.copyOfAncestor(p, look), s.disowning(p); {
	case site != 0:
		s.judge(p, site, false, func(url string) uint64 {
			if _, sure := urlx.Family(url); sure {
				return site
			}
			return 0
		})
	case copies && !sure:
		s.judge(p, look, true, func(string) uint64 { return look })
	case sure || s.families.Contains(own):
		s.judge(p, own, true, func(url string) uint64 { id, _ := familyOf(url); return id })
	}
	return nil
}

// disowning returns a family for the pages that say noindex and nofollow, on a site
// whose other pages do not, or 0.
func (s *Traps) disowning(p *Page) uint64 {
	if !s.Disowned || !p.succeeded() || !p.IsHTML() {
		return 0
	}
	site := xxh3.HashString(urlx.Origin(p.URL))
	if !p.NoIndex {
		s.seen.add(site)
	} else if p.NoFollow && s.seen.has(site) {
		return site
	}
	return 0
}

func familyOf(url string) (id uint64, sure bool) {
	if name, sure := urlx.Family(url); name != "" {
		return xxh3.HashString(name), sure
	}
	return 0, false
}

// lookOf returns a hash of a page's origin, its title and the names of the files that it links to.
func lookOf(p *Page) uint64 {
	const sample = 16
	look := xxh3.HashStringSeed(urlx.Origin(p.URL), xxh3.HashStringSeed(p.Title, uint64(len(p.Links))))
	for i := range p.Links[:min(len(p.Links), sample)] {
		url := strings.TrimSuffix(p.Links[i].URL, "/")
		look = xxh3.HashStringSeed(url[strings.LastIndexByte(url, '/')+1:], look)
	}
	return look
}

// copyOfAncestor reports whether a page has the look of one in a directory above it.
// Such pages are a family.
func (s *Traps) copyOfAncestor(p *Page, look uint64) bool {
	if len(p.Links) == 0 {
		return false
	}
	path := urlx.Path(p.URL)
	dir := path[:max(strings.LastIndexByte(path, '/'), 0)]
	if s.seen.add(xxh3.HashStringSeed(dir, look)); s.seen.add(look) {
		return false // it is the first of its kind, as most pages are
	}
	for dir != "" {
		if dir = dir[:strings.LastIndexByte(dir, '/')]; s.seen.has(xxh3.HashStringSeed(dir, look)) {
			return true
		}
	}
	return false
}

// A lead is a link to a URL of a family.
type lead struct {
	*Link
	family uint64
	echo   bool // it carries the address of the page
}

func (l lead) hash() uint64 { key := l.Key(); return xxh3.Hash(key[:]) }

// judge deals with a page of the family own.
func (s *Traps) judge(p *Page, own uint64, mayYield bool, familyOf func(url string) uint64) {
	f, known := s.families.Get(own)
	if !known {
		f = new(family)
		s.families.Add(own, f)
	}
	if f.rich >= richPages && f.rich%sampleRate != 0 {
		f.rich++
		return
	}
	var leads []lead
	yields, lists := !known, false
	for i := range p.Links {
		l := &p.Links[i]
		if l.Skip != "" && l.Tag != TagRedirect {
			continue
		}
		id := familyOf(l.URL)
		if id == 0 {
			yields = s.seen.add(xxh3.HashStringSeed(l.URL, own)) || yields
			continue
		}
		echo := urlx.Echoes(l.URL, p.URL)
		if other, ok := s.families.Peek(id); id != own && !echo && (!ok || other.barren < dryPages) {
			lists = s.seen.add(xxh3.HashStringSeed(l.URL, own)) || lists
		}
		if !l.Seen() && l.Request == nil && !l.keepsDepth() && l.Tag != TagLoc && urlx.Site(l.URL) == urlx.Site(p.URL) {
			leads = append(leads, lead{l, id, echo})
		}
	}
	if yields = mayYield && (yields || p.succeeded() && s.seen.addContent(p, own)); yields {
		*f = family{rich: f.rich + 1, mixes: max(f.mixes-mixRefund, 0)}
	} else {
		f.rich, f.barren = 0, f.barren+1
	}
	// To list the pages of a family that yields is of use. It renews nothing, or two
	// families that link to each other, as months and days do, would never end.
	s.follow(leads, yields || lists && mayYield)
}

// follow charges the new leads to their families, and skips those that are over a
// limit. Those of a useful page are free, unless they only lead back to it.
func (s *Traps) follow(leads []lead, useful bool) {
	leads = slices.DeleteFunc(leads, func(l lead) bool { return s.seen.has(l.hash()) })
	for _, l := range leads {
		f, known := s.families.Get(l.family)
		if !known {
			continue
		}
		values := s.newValues(l)
		used, cost, spent := &f.mixes, 1, f.mixes >= maxMixes
		if len(values) > 0 {
			used, spent = &f.values, f.values >= maxValues && f.barren >= dryPages
			if len(leads) > 1 || urlx.Date(l.URL) != "" {
				cost = valueCost
			}
		}
		switch {
		case useful && !l.echo:
		case spent:
			l.Skip, l.Detail = SkipTrap, "pages like it have stopped giving anything new"
			continue
		default:
			*used += cost
		}
		for _, hash := range append(values, l.hash()) {
			s.seen.add(hash)
		}
	}
}

// newValues returns hashes for the date and the parameters of a lead that its family
// has not been asked for. A value is new again beside fewer others, so that the pages
// of a filtered list do not stand for those of the whole.
func (s *Traps) newValues(l lead) (hashes []uint64) {
	if l.echo {
		return nil
	}
	var values []uint64
	if date := urlx.Date(l.URL); date != "" {
		values = append(values, xxh3.HashStringSeed(date, l.family))
	}
	for name, value := range urlx.Params(l.URL) {
		if value != "" {
			values = append(values, xxh3.HashStringSeed(value, xxh3.HashStringSeed(name, l.family)))
		}
	}
	const mostOthers = 16
	for _, hash := range values {
		isNew, others := true, uint64(min(len(values)-1, mostOthers))
		for n := range others + 1 {
			isNew = isNew && !s.seen.has(hash+n)
		}
		if isNew {
			hashes = append(hashes, hash+others)
		}
	}
	return hashes
}
