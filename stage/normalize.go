package stage

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Normalize takes fragments, credentials and unwanted parameters off the links,
// gives each its key, and joins those that have become the same. A session id
// that only the page shows to be one, as [urlx.SessionParam] says, is unwanted.
type Normalize struct{ urlx.Normalizer }

// Step returns the step "normalize".
func (s Normalize) Step() Step {
	step := linkStep("normalize", s, NamesLinks)
	for _, glob := range s.DropParams {
		step.MadeWith = append(step.MadeWith, "--drop-param "+glob)
	}
	return step
}

// Process implements [Stage].
func (s Normalize) Process(_ context.Context, p *Page) error {
	if s.Literal = s.Literal || p.LiteralKeys; !s.Literal {
		if name := p.sessionParam(); name != "" {
			p.SessionParam = name
			s.DropParams = append(slices.Clip(s.DropParams), name)
		}
	}
	for i := range p.Links {
		s.normalize(p, &p.Links[i])
	}
	p.mergeLinks()

	var written, clean string // neighbours are often the same
	for i := range p.LinkDetails {
		if d := &p.LinkDetails[i]; d.Invalid == "" {
			if d.URL != written {
				written, clean = d.URL, s.Clean(d.URL)
			}
			d.URL = clean
		}
	}
	return nil
}

func (p *Page) sessionParam() string {
	// Such an id is on most links into the site, and looking at the first few spares most pages the search.
	const sample = 64
	site := urlx.Site(p.URL)
	mayCarry := false
	for i := 0; i < min(len(p.Links), sample) && !mayCarry; i++ {
		url := p.Links[i].URL
		mayCarry = strings.IndexByte(url, '=') >= 0 && urlx.IsHTTP(url) && urlx.Site(url) == site
	}
	if !mayCarry {
		return ""
	}
	urls := make([]string, 0, len(p.Links))
	for i := range p.Links {
		if l := &p.Links[i]; l.isResolved() && urlx.IsHTTP(l.URL) && !strings.HasSuffix(l.URL, "#") {
			urls = append(urls, l.URL)
		}
	}
	return urlx.SessionParam(p.URL, urls)
}

func (s Normalize) normalize(p *Page, l *Link) {
	if l.parse(); l.malformed() {
		return
	}
	clean, key := s.Name(l.URL)
	l.key = key
	sameKey := func(url string) bool { return s.Key(url) == key }
	if l.Tag == TagRedirect && (p.inChain() && sameKey(p.URL) || slices.ContainsFunc(p.Chain.Via, sameKey)) {
		// The server tells apart two URLs that the key does not, such as /d
		// and /d/. The target needs a key of its own, or it would pass for done.
		l.URL = urlx.Normalizer{Routes: s.Routes}.Clean(l.URL)
		l.key, l.resolved = urlx.ExactKey(l.URL), l.URL
		return
	}
	l.URL, l.resolved = clean, clean
}

// mergeLinks joins the links to one URL, in the place of the first.
func (p *Page) mergeLinks() {
	if len(p.Links) < 2 {
		return
	}
	work := getScratch()
	defer scratches.Put(work)
	work.index.reset(len(p.Links))
	kept := 0
	for i := range p.Links {
		l := &p.Links[i]
		key := l.Key()
		first, isNew := work.index.find(binary.LittleEndian.Uint32(key[:]), func(j int) bool { return p.Links[j].URL == l.URL && p.Links[j].Key() == key })
		if !isNew {
			p.Links[first].absorb(l)
			continue
		}
		if kept != i {
			p.Links[kept] = *l
		}
		kept++
	}
	p.Links = p.Links[:kept]
}
