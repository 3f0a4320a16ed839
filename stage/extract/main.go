package extract

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/content"
)

// Main finds a page's main content. The zero Main leaves out menus, comments, teasers and
// the like: by the markup on documentation, short pages and indexes, and elsewhere by a small model.
type Main struct {
	chosen  *selector
	without []*selector
}

// NewMain returns a Main that takes the elements that a CSS selector matches; "body" takes
// everything. On a page where they hold no text, it does as the zero Main does.
func NewMain(css string) (Main, error) {
	s, err := newSelector(css)
	return Main{chosen: s}, err
}

// Without returns a Main that also leaves out the elements that a CSS selector matches.
func (m Main) Without(css string) (Main, error) {
	s, err := newSelector(css)
	if err == nil {
		m.without = append(slices.Clip(m.without), s)
	}
	return m, err
}

// NeverMatched reports whether the selector of [NewMain] has been tried, and has found content on no page.
func (m Main) NeverMatched() bool { return m.chosen != nil && m.chosen.neverMatched() }

// shape returns the options that a stage which uses m has through it.
func (m Main) shape() (options []string) {
	if m.chosen != nil {
		options = append(options, "--content "+m.chosen.source)
	}
	for _, s := range m.without {
		options = append(options, "--without "+s.source)
	}
	return options
}

// cut cuts a tree down to its main content, and returns the root of that.
func (m Main) cut(ctx context.Context, doc *html.Node) (*html.Node, error) {
	// Every selector sees the whole page.
	chosen, err := outermost(ctx, doc, m.chosen)
	if err != nil {
		return nil, err
	}
	unwanted, err := outermost(ctx, doc, m.without...)
	if err != nil {
		return nil, err
	}
	root, isChosen := content.Main(doc, content.Options{Chosen: chosen, Without: unwanted})
	if m.chosen != nil {
		m.chosen.note(isChosen)
	}
	return root, nil
}

// outermost returns the matches of each selector that are not within another of its matches.
func outermost(ctx context.Context, doc *html.Node, selectors ...*selector) (matches []*html.Node, err error) {
	for _, s := range selectors {
		if s != nil && err == nil {
			err = search(ctx, doc, s.css, false, func(n *html.Node) error {
				matches = append(matches, n)
				return nil
			})
		}
	}
	return matches, err
}

// A selector is a CSS selector that remembers whether it has been of use.
type selector struct {
	source         string
	css            cascadia.Matcher
	tried, matched atomic.Bool
}

func newSelector(css string) (*selector, error) {
	matcher, err := parseCSS(css)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", css, err)
	}
	return &selector{source: css, css: matcher}, nil
}

func (s *selector) note(matched bool) {
	if !s.matched.Load() {
		s.tried.Store(true)
		s.matched.CompareAndSwap(false, matched)
	}
}

func (s *selector) neverMatched() bool { return s.tried.Load() && !s.matched.Load() }
