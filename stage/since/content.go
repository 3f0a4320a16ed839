package since

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
)

// hasMainText reports whether records that are made with the options hold their pages' main content.
func hasMainText(options []string) bool {
	return slices.ContainsFunc(options, func(o string) bool { return o == "--with text" || o == "--with markdown" || o == "--with chunks" })
}

// mayGainText reports whether a record is of a document that was not read: by a release that
// could not, or for want of a program.
func (old *record) mayGainText() bool {
	t := old.ContentType
	return old.ContentHash == "" && (t == "text/plain" || strings.HasSuffix(t, "markdown") || strings.HasSuffix(t, "pdf"))
}

// sameContent reports whether a page differs from its earlier record only outside what the crawl is after.
func (s *comparison) sameContent(ctx context.Context, p *stage.Page, old *record) bool {
	if old == nil || p.ContentHash == "" || p.ContentHash != old.ContentHash || p.Hash == old.Hash || p.Error != nil || !hasMainText(p.MadeWith) ||
		!known(&old.Record) || p.Title != old.Title || p.NoIndex != old.NoIndex || p.Markdown != old.Markdown && p.Markdown != "" && old.Markdown != "" {
		return false
	}
	for name, value := range p.Fields {
		if before, had := old.Fields[name]; had && !sameJSON(value, before) {
			return false
		}
	}
	// The earlier links went through the steps that name them, which this page has yet to reach.
	named := *p
	named.Links, named.LinkDetails = slices.Clone(p.Links), nil
	for _, step := range s.steps() {
		if step.Role == stage.NamesLinks && step.Stage.Process(ctx, &named) != nil {
			return false
		}
	}
	return maps.Equal(targets(named.Links), targets(old.Links))
}

func sameJSON(a, b any) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && string(x) == string(y)
}

func targets(links []stage.Link) map[string]bool {
	urls := make(map[string]bool, len(links))
	for i := range links {
		if links[i].Listed() {
			urls[links[i].URL] = true
		}
	}
	return urls
}
