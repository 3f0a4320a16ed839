package stage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/htmlscan"
	"github.com/pipecrawl/pipecrawl/internal/robots"
	"github.com/pipecrawl/pipecrawl/internal/sitemap"
)

// Parse finds the title, base, robots directives and links of an HTML page, and
// the links of a style sheet or sitemap. It reads only responses with a 2xx status.
type Parse struct {
	Agent   string // the crawler's name in robots directives; see [Token]
	Assets  bool   // images, scripts, styles and media are links too
	Related bool   // so are link elements that name a related page, such as rel=license
	Details bool   // fill LinkDetails
	Anchors bool   // fill Anchors
}

// Shape implements [Shaper].
func (s Parse) Shape() (options []string) {
	if s.Assets {
		options = append(options, "--assets")
	}
	if s.Details {
		options = append(options, "--with link-details")
	}
	return options
}

// scratch is the memory that a link stage reuses from page to page.
type scratch struct {
	scanner htmlscan.Scanner
	index   index
	text    []byte // URLs end to end, so that one allocation serves them all
	ends    []int
	linkOf  []int32
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func getScratch() *scratch {
	s := scratches.Get().(*scratch) //nolint:errcheck // the pool holds nothing else
	s.text, s.ends, s.linkOf = s.text[:0], append(s.ends[:0], 0), s.linkOf[:0]
	return s
}

// Process implements [Stage].
func (s Parse) Process(_ context.Context, p *Page) error {
	if !p.succeeded() {
		return nil
	}
	for _, value := range p.Header()["X-Robots-Tag"] {
		s.obey(p, value)
	}
	switch {
	case p.sitemap:
		return parseSitemap(p)
	case p.IsHTML():
		return s.parseHTML(p)
	case s.Assets && p.ContentType == "text/css":
		work := getScratch()
		defer scratches.Put(work)
		return s.collect(p, htmlscan.CSS(p.decoded()), work)
	}
	return nil
}

func (s Parse) obey(p *Page, directives string) {
	noindex, nofollow := robots.Directives(directives, s.Agent)
	p.NoIndex, p.NoFollow = p.NoIndex || noindex, p.NoFollow || nofollow
}

func (s Parse) parseHTML(p *Page) error {
	work := getScratch()
	defer scratches.Put(work)
	doc := work.scanner.Scan(p.decoded(), htmlscan.Options{Assets: s.Assets, Related: s.Related, Text: s.Details, Anchors: s.Anchors, XML: p.isXHTML()})
	p.Title, p.Base, p.Anchors = doc.Title, doc.Base, slices.Clone(doc.Anchors)
	for _, meta := range doc.Metas {
		if meta.Name == "robots" || meta.Name == s.Agent {
			s.obey(p, meta.Content)
		}
	}
	if target, ok := htmlscan.Refresh(p.Header().Get("Refresh")); ok {
		p.Links = append(p.Links, Link{URL: target, Tag: "meta", Count: 1})
	}
	return s.collect(p, doc.Links, work)
}

// collect adds the links that were found to the page. References that differ
// only in their fragments become one link here, and so are resolved only once.
func (s Parse) collect(p *Page, found []htmlscan.Link, work *scratch) (err error) {
	found, err = work.group(found)
	text, had := string(work.text), len(p.Links)
	p.Links = append(p.Links, make([]Link, len(work.ends)-1)...)
	links := p.Links[had:]
	for i, n := range work.linkOf {
		if l, f := &links[n], &found[i]; l.Count == 0 {
			l.URL, l.Tag, l.Rel, l.Count = text[work.ends[n]:work.ends[n+1]], f.Tag, f.Rel, 1
		} else {
			l.repeat(f.Rel, 1)
		}
	}
	if !s.Details {
		return err
	}

	p.LinkDetails = slices.Grow(p.LinkDetails, len(found))
	at := position{text: p.text, line: 1, col: 1}
	for i, n := range work.linkOf {
		f, ref := &found[i], links[n].URL
		at.moveTo(f.Offset)
		p.LinkDetails = append(p.LinkDetails, LinkDetail{
			URL: ref, Fragment: fragment(f.Href[len(ref):]), Tag: f.Tag, Rel: f.Rel, Text: f.Text, Line: at.line, Col: at.col,
		})
	}
	return err
}

// group puts each distinct reference in text, and its number in linkOf for each
// time that it occurs. It returns the occurrences before the limit.
func (work *scratch) group(found []htmlscan.Link) ([]htmlscan.Link, error) {
	work.index.reset(min(len(found), MaxLinks))
	for i := range found {
		ref := found[i].Href
		if hash := bytes.IndexByte(ref, '#'); hash >= 0 {
			ref = ref[:hash+1] // the # stays, or space before it would be trimmed
		}
		next := len(work.ends) - 1
		n := work.index.find(xxh3.Hash(ref), next, func(j int) bool {
			return bytes.Equal(ref, work.text[work.ends[j]:work.ends[j+1]])
		})
		if n == MaxLinks {
			return found[:i], errTooManyLinks()
		}
		if n == next {
			work.text = append(work.text, ref...)
			work.ends = append(work.ends, len(work.text))
		}
		work.linkOf = append(work.linkOf, int32(n))
	}
	return found, nil
}

func errTooManyLinks() *Error {
	return &Error{Kind: KindTooManyLinks, Message: fmt.Sprintf("the page is over the limit of %d links, or %d MiB of them", MaxLinks, maxLinkBytes>>20)}
}

// fragment drops the white space that a URL parser would.
func fragment(written []byte) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || r == '\n' || r == '\r' {
			return -1
		}
		return r
	}, string(bytes.TrimRight(written, " \t\n\r\f")))
}

// A position turns offsets into lines and columns, in time that grows with the
// distance between them.
type position struct {
	text              []byte
	offset, line, col int
}

func (at *position) moveTo(offset int) {
	offset = min(offset, len(at.text))
	between, sign := at.text[min(at.offset, offset):max(at.offset, offset)], 1
	if offset < at.offset {
		sign = -1
	}
	if lines := bytes.Count(between, []byte{'\n'}); lines > 0 {
		at.line += sign * lines
		at.col = 1 + utf8.RuneCount(at.text[bytes.LastIndexByte(at.text[:offset], '\n')+1:offset])
	} else {
		at.col += sign * utf8.RuneCount(between)
	}
	at.offset = offset
}

func parseSitemap(p *Page) error {
	for entry, err := range sitemap.Read(bytes.NewReader(p.body.data)) {
		if errors.Is(err, sitemap.ErrTooLarge) {
			return &Error{Kind: KindTooLarge, Message: err.Error(), cause: err}
		} else if err != nil {
			return &Error{Kind: KindBody, Message: err.Error(), cause: err}
		}
		link := Link{URL: entry.URL, Tag: TagLoc, Count: 1}
		if entry.Index {
			link.Tag = TagSitemap
		}
		p.Links = append(p.Links, link)
	}
	return nil
}
