package stage

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/eight"
	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A collector makes a page's links of the references in it. Those that differ
// only in their fragments become one link here, and so are resolved only once.
type collector struct {
	*scratch
	page    *Page
	details bool
	routes  bool
	route   []byte // the page's own, with its #
	at      position
	err     error
}

// A manner is how a page refers to a target.
type manner struct{ tag, rel string }

// A use is what becomes a Link.
type use struct {
	manner
	count int
}

// A place is what becomes a LinkDetail. It has no pointers, as there may be millions.
type place struct {
	link, manner, line, col int32
	fragmentEnd, textEnd    int // in words
}

func newCollector(p *Page, options Parse) *collector {
	c := &collector{scratch: getScratch(), page: p, details: options.Details, routes: options.Routes, route: []byte(urlx.Route(p.URL)), at: position{text: p.decoded(), line: 1, col: 1}}
	c.index.reset(100)
	return c
}

// add takes the next references, up to the limit.
func (c *collector) add(found []htmlscan.Link) {
	for i := 0; i < len(found) && c.err == nil; i++ {
		f := &found[i]
		ref, written := c.cut(f.Href)
		n, isNew := c.index.find(uint32(xxh3.Hash(ref)), func(j int) bool { return bytes.Equal(ref, c.text[c.ends[j]:c.ends[j+1]]) })
		switch {
		case n == bound.Links:
			c.err = errTooManyLinks()
			return
		case isNew:
			c.text = append(roomy(c.text), ref...)
			c.ends, c.uses = append(c.ends, len(c.text)), append(roomy(c.uses), use{manner{f.Tag, f.Rel}, 1})
		default:
			u := &c.uses[n]
			u.manner, u.count = u.merge(manner{f.Tag, f.Rel}), u.count+1
		}
		if c.details {
			c.addPlace(f, n, written)
		}
	}
}

func (c *collector) addPlace(f *htmlscan.Link, link int, fragment []byte) {
	c.at.moveTo(f.Offset)
	c.words = appendFragment(roomy(c.words), fragment)
	fragmentEnd := len(c.words)
	c.words = append(c.words, f.Text...)
	if n, m := len(c.manners), (manner{f.Tag, f.Rel}); n == 0 || c.manners[n-1] != m {
		c.manners = append(c.manners, m)
	}
	c.places = append(roomy(c.places), place{int32(link), int32(len(c.manners) - 1), int32(c.at.line), int32(c.at.col), fragmentEnd, len(c.words)})
}

// finish adds the links to the page. actions are the references that it marks as such.
func (c *collector) finish(actions []htmlscan.Action) error {
	p, text := c.page, string(c.text)
	p.Links = append(p.Links, make([]Link, len(c.uses))...)
	links := p.Links[len(p.Links)-len(c.uses):]
	for n := range links {
		l, u := &links[n], &c.uses[n]
		l.URL, l.Tag, l.Rel, l.Count = text[c.ends[n]:c.ends[n+1]], u.tag, u.rel, u.count
	}
	c.markActions(links, actions)
	p.LinkDetails = append(p.LinkDetails, make([]LinkDetail, len(c.places))...)
	details, words, start := p.LinkDetails[len(p.LinkDetails)-len(c.places):], string(c.words), 0
	for i := range details {
		d, at := &details[i], &c.places[i]
		d.URL, d.Tag, d.Rel, d.Line, d.Col = links[at.link].URL, c.manners[at.manner].tag, c.manners[at.manner].rel, int(at.line), int(at.col)
		d.Fragment, d.Text, start = words[start:at.fragmentEnd], words[at.fragmentEnd:at.textEnd], at.textEnd
	}
	return c.err
}

// markActions spares a link that the page has both plainly and with another method,
// as a list does that can show or delete each of its things.
func (c *collector) markActions(links []Link, actions []htmlscan.Action) {
	if len(actions) == 0 {
		return
	}
	confirmed, methods := map[string]bool{}, map[string]int{}
	for _, a := range actions {
		if ref, _ := c.cut([]byte(a.Href)); a.Method {
			methods[string(ref)]++
		} else {
			confirmed[string(ref)] = true
		}
	}
	for i := range links {
		l := &links[i]
		l.Action = confirmed[l.URL] || methods[l.URL] >= max(l.Count, 1)
	}
}

func errTooManyLinks() *Error {
	return &Error{Kind: KindTooManyLinks, Message: fmt.Sprintf("the page is over the limit of %d links, or %d MiB of them", bound.Links, maxLinkBytes>>20)}
}

// cut is like cutFragment, but a route may stay with the reference. On the page of
// a route, a lone fragment is an anchor of that page.
func (c *collector) cut(href []byte) (ref, fragment []byte) {
	if ref, fragment = cutFragment(href); !c.routes || len(fragment) == 0 {
		return ref, fragment
	}
	hash := len(href) - len(fragment) - len("#")
	if route := urlx.Route(string(href[hash:])); route != "" {
		return href[:hash+len(route)], bytes.TrimPrefix(href[hash+len(route):], []byte("#"))
	}
	if hash == 0 && len(c.route) > 0 && !urlx.IsRoute(string(fragment)) {
		return c.route, fragment
	}
	return ref, fragment
}

// cutFragment splits a reference at its #. That stays if the rest would resolve
// otherwise without it: if it is empty, or ends in space that would be trimmed.
func cutFragment(href []byte) (ref, fragment []byte) {
	switch hash := bytes.IndexByte(href, '#'); {
	case hash < 0:
		return href, nil
	case hash == 0 || href[hash-1] <= ' ':
		return href[:hash+1], href[hash+1:]
	default:
		return href[:hash], href[hash+1:]
	}
}

// appendFragment drops the white space that a URL parser would.
func appendFragment(dst, written []byte) []byte {
	if eight.Plain(written, ' ', ' ') {
		return append(dst, written...)
	}
	for _, c := range bytes.TrimRight(written, " \t\n\r\f") {
		if c != '\t' && c != '\n' && c != '\r' {
			dst = append(dst, c)
		}
	}
	return dst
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
		at.col = 1 + characters(at.text[bytes.LastIndexByte(at.text[:offset], '\n')+1:offset])
	} else {
		at.col += sign * characters(between)
	}
	at.offset = offset
}

func characters(text []byte) int {
	if eight.Plain(text, 0, 0) {
		return len(text)
	}
	return utf8.RuneCount(text)
}
