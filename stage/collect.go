package stage

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/htmlscan"
)

// A collector makes a page's links of the references in it. Those that differ
// only in their fragments become one link here, and so are resolved only once.
type collector struct {
	*scratch
	page    *Page
	details bool
	at      position
	err     error
}

// A use is how a page refers to one target.
type use struct {
	tag, rel string
	count    int
}

func newCollector(p *Page, details bool) *collector {
	c := &collector{scratch: getScratch(), page: p, details: details, at: position{text: p.decoded(), line: 1, col: 1}}
	c.index.reset(100)
	return c
}

// add takes the next references, up to the limit.
func (c *collector) add(found []htmlscan.Link) {
	for i := 0; i < len(found) && c.err == nil; i++ {
		f := &found[i]
		ref, written := cutFragment(f.Href)
		n, isNew := c.index.find(uint32(xxh3.Hash(ref)), func(j int) bool { return bytes.Equal(ref, c.text[c.ends[j]:c.ends[j+1]]) })
		switch {
		case n == MaxLinks:
			c.err = errTooManyLinks()
			return
		case isNew:
			c.text = append(c.text, ref...)
			c.ends, c.uses = append(c.ends, len(c.text)), append(c.uses, use{f.Tag, f.Rel, 1})
		default:
			u := &c.uses[n]
			u.rel, u.count = kinder(u.rel, f.Rel), u.count+1
		}
		if c.details {
			c.at.moveTo(f.Offset)
			c.linkOf = append(c.linkOf, int32(n))
			c.page.LinkDetails = append(c.page.LinkDetails, LinkDetail{
				Fragment: fragment(written), Tag: f.Tag, Rel: f.Rel, Text: f.Text, Line: c.at.line, Col: c.at.col,
			})
		}
	}
}

// finish adds the links to the page.
func (c *collector) finish() error {
	p, text := c.page, string(c.text)
	p.Links = append(p.Links, make([]Link, len(c.uses))...)
	links := p.Links[len(p.Links)-len(c.uses):]
	for n := range links {
		l, u := &links[n], &c.uses[n]
		l.URL, l.Tag, l.Rel, l.Count = text[c.ends[n]:c.ends[n+1]], u.tag, u.rel, u.count
	}
	details := p.LinkDetails[len(p.LinkDetails)-len(c.linkOf):]
	for i, n := range c.linkOf {
		details[i].URL = links[n].URL
	}
	return c.err
}

func errTooManyLinks() *Error {
	return &Error{Kind: KindTooManyLinks, Message: fmt.Sprintf("the page is over the limit of %d links, or %d MiB of them", MaxLinks, maxLinkBytes>>20)}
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
