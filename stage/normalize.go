package stage

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// Normalize takes fragments, credentials and unwanted parameters off the links,
// gives each its key, and joins those that have become the same.
type Normalize struct {
	urlx.Normalizer

	// Resolve is applied to links that were added or changed since the resolve step.
	Resolve Resolve
}

// Shape implements [Shaper].
func (s Normalize) Shape() (options []string) {
	for _, glob := range s.DropParams {
		options = append(options, "--drop-param "+glob)
	}
	if s.Resolve.SkipAboveRoot {
		options = append(options, "--above-root skip")
	}
	return options
}

// Process implements [Stage].
func (s Normalize) Process(ctx context.Context, p *Page) error {
	if p.Normalized() {
		return nil
	}
	p.line = p.line[:0]
	err := s.Resolve.Process(ctx, p)
	work := getScratch()
	defer scratches.Put(work)
	work.index.reset(len(p.Links))

	kept := 0
	for i := range p.Links {
		l := &p.Links[i]
		if !l.isKeyed() {
			s.normalize(p, l)
		}
		first, isNew := work.index.find(binary.LittleEndian.Uint32(l.key[:]), func(j int) bool { return p.Links[j].URL == l.URL })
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

	var written, clean string // neighbours are often the same
	for i := range p.LinkDetails {
		if d := &p.LinkDetails[i]; d.Invalid == "" {
			if d.URL != written {
				written, clean = d.URL, s.Clean(d.URL)
			}
			d.URL = clean
		}
	}
	return err
}

func (s Normalize) normalize(p *Page, l *Link) {
	if l.malformed() {
		l.key = urlx.KeyOf("invalid " + l.URL)
		return
	}
	clean := s.Clean(l.URL)
	l.key = s.Key(clean)
	isTwin := func(url string) bool { return s.Key(s.Clean(url)) == l.key }
	if l.Tag == TagRedirect && (isTwin(p.URL) || slices.ContainsFunc(p.Chain.Via, isTwin)) {
		// The server tells apart two URLs that the key does not, such as /d
		// and /d/. The target needs a key of its own, or it would pass for done.
		l.key = TwinKey(l.URL)
		return
	}
	l.URL, l.resolved = clean, clean
}

// TwinKey returns the key of a URL that a redirect leads to from another with
// the same ordinary key.
func TwinKey(url string) urlx.Key { return urlx.KeyOf("twin " + url) }

// Normalized reports whether no link has been added or changed since the
// normalize step.
func (p *Page) Normalized() bool { return p.allLinks((*Link).isKeyed) }

func (p *Page) allLinks(are func(*Link) bool) bool {
	for i := range p.Links {
		if !are(&p.Links[i]) {
			return false
		}
	}
	return true
}
