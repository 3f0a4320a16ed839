package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/urlx"
)

var errTooLong = fmt.Errorf("the URL is over the limit of %d bytes", bound.URLLength)

// Resolve makes the page's links absolute, as a browser would. It marks those
// that are no URLs, and removes javascript: and data: ones, which lead nowhere.
type Resolve struct {
	// SkipAboveRoot makes a reference invalid if its ".." climbs above the
	// root, where a browser would stop at the root.
	SkipAboveRoot bool
}

// Step returns the step "resolve".
func (s Resolve) Step() Step {
	step := linkStep("resolve", s, NamesLinks)
	if s.SkipAboveRoot {
		step.MadeWith = []string{"--above-root skip"}
	}
	return step
}

// Resolver returns what the page's references are resolved against: its first
// <base href>, else its URL, with its charset.
func (p *Page) Resolver() *urlx.Base {
	base := urlx.NewBase(p.URL)
	base.Query = p.charset
	if p.Base != "" && len(p.Base) <= bound.URLLength {
		if u, err := base.Resolve(p.Base); err == nil && !isInline(u) {
			base = urlx.NewBase(u)
			base.Query = p.charset
		}
	}
	return &base
}

// isInline reports whether a reference holds its content or code itself.
func isInline(ref string) bool {
	const longest = len("javascript:")
	if urlx.IsHTTP(ref) {
		return false
	}
	ref = strings.TrimLeft(ref, " \t\r\n")
	scheme, _, found := strings.Cut(ref[:min(len(ref), longest)], ":")
	return found && (strings.EqualFold(scheme, "javascript") || strings.EqualFold(scheme, "data"))
}

// Process implements [Stage]. It leaves alone the links that it has resolved before.
func (s Resolve) Process(_ context.Context, p *Page) (err error) {
	if p.allLinks((*Link).isResolved) {
		return nil
	}
	base := p.Resolver()
	base.SkipAboveRoot = s.SkipAboveRoot
	work := getScratch()
	defer scratches.Put(work)

	for i := range p.Links {
		if len(work.text) > maxLinkBytes {
			p.Links, err = p.Links[:i], errTooManyLinks()
			break
		}
		if l := &p.Links[i]; !l.isResolved() {
			work.text = l.appendResolved(roomy(work.text), base)
		}
		work.ends = append(work.ends, len(work.text))
	}

	var byRef map[string]*Link
	if len(p.LinkDetails) > 0 {
		byRef = make(map[string]*Link, len(p.Links))
	}
	text, inline := string(work.text), false
	for i := range p.Links {
		l := &p.Links[i]
		if byRef != nil {
			byRef[l.URL] = l
		}
		if !l.isResolved() {
			l.URL = text[work.ends[i]:work.ends[i+1]]
			l.resolved, l.key, l.stored = l.URL, urlx.Key{}, 0
			inline = inline || isInline(l.URL)
		}
	}
	var ref string // neighbours are often the same
	l := byRef[ref]
	for i := range p.LinkDetails {
		d := &p.LinkDetails[i]
		if d.URL != ref {
			ref, l = d.URL, byRef[d.URL]
		}
		if l != nil {
			d.URL = l.URL
			if l.malformed() {
				d.Invalid = l.Detail
			}
		}
	}
	if inline {
		p.Links = slices.DeleteFunc(p.Links, func(l Link) bool { return isInline(l.URL) })
		p.LinkDetails = slices.DeleteFunc(p.LinkDetails, func(d LinkDetail) bool { return isInline(d.URL) })
	}
	return err
}

// appendResolved appends the link's absolute URL to dst or, having marked the
// link, the start of what was written.
func (l *Link) appendResolved(dst []byte, base *urlx.Base) []byte {
	start, reason, err := len(dst), SkipTooLong, errTooLong
	if len(l.URL) <= bound.URLLength {
		if dst, err = base.AppendResolve(dst, l.URL); err != nil {
			reason = SkipInvalid
		} else if len(dst)-start > bound.URLLength {
			err = errTooLong
		} else {
			return dst
		}
	}
	l.Skip, l.Detail = reason, err.Error()
	written := strings.TrimSuffix(l.URL[:min(len(l.URL), bound.URLLength)], "#")
	if written == "" {
		written = "#"
	}
	return append(dst[:start], written...)
}
