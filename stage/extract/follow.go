package extract

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Follow skips the links of an HTML page, but for those that a selector matches or that
// lie in a match. The record still lists them all. Redirects, sitemaps and assets
// are followed as without it, and so are the links that other stages add without a tag.
type Follow struct {
	source string
	css    cascadia.Matcher
}

// NewFollow returns a stage that follows what any of the selectors matches.
func NewFollow(selectors ...string) (*Follow, error) {
	source := strings.Join(selectors, ", ")
	css, err := parseCSS(source)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", source, err)
	}
	return &Follow{source, css}, nil
}

// Step returns the step "follow", to insert after parse and before normalize. In
// a crawl that has package since, it goes after resolve.
func (s *Follow) Step() stage.Step {
	step := step("follow", s)
	step.Settings = map[string]string{"--follow": s.source}
	step.SeesDropped, step.NeedsBody = true, true // a record does not say where its links were
	return step
}

// Process implements [stage.Stage].
func (s *Follow) Process(ctx context.Context, p *stage.Page) (err error) {
	detail := "no link to it is in " + s.source
	base, wanted := p.Resolver(), map[string]bool{}
	switch {
	case p.Restored: // it has failed, and has the links of an earlier crawl; those that led somewhere have a request
		for _, l := range p.Links {
			wanted[targetOf(base, l.URL)] = l.Request != nil
		}
	case !hasHTML(p):
		return nil
	default:
		find := func(doc *html.Node) {
			err = search(ctx, doc, s.css, false, func(match *html.Node) error {
				for _, n := range append(slices.Collect(match.Descendants()), match) {
					if target, isLink := linkOf(base, n); isLink {
						wanted[target] = true
					}
				}
				return nil
			})
		}
		if err := withTree(ctx, p, true, find); err != nil {
			return err
		}
	}
	for i := range p.Links {
		if l := &p.Links[i]; l.Skip == "" && isChoice(l) && !wanted[targetOf(base, l.URL)] {
			l.Skip, l.Detail = stage.SkipExcluded, detail
		}
	}
	return err
}

// isChoice reports whether a link leads to another page, if the reader wants. A redirect or an image does not.
func isChoice(l *stage.Link) bool {
	if l.Tag == "link" {
		return slices.ContainsFunc(strings.Fields(l.Rel), func(rel string) bool {
			return rel == "next" || rel == "prev" || rel == "previous" || rel == "canonical" || rel == "alternate"
		})
	}
	return l.Tag == "a" || l.Tag == "area" || l.Tag == "frame" || l.Tag == "iframe" || l.Tag == "navigation"
}

// linkOf returns the target of an element that has one.
func linkOf(base *urlx.Base, n *html.Node) (target string, isLink bool) {
	ref, isLink := dom.Lookup(n, "href")
	if !isLink {
		if ref, isLink = dom.Lookup(n, "src"); !isLink {
			return "", false
		}
	}
	return strings.Clone(targetOf(base, ref)), true
}

// targetOf returns what an element's reference and the link that was made of it have in common.
func targetOf(base *urlx.Base, ref string) string {
	target, _ := urlx.CutFragment(absolute(base, ref))
	return target
}
