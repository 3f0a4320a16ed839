package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// skipCached marks a link that the cache vouches for.
const skipCached stage.Reason = "cached"

// A Cache is the links to other sites that were lately found good, by their URL
// with the anchor that was looked for.
type Cache map[string]cached

type cached struct {
	URL     string    `json:"url"`
	Checked time.Time `json:"checked"`
	Moved   bool      `json:"moved,omitempty"` // it is redirected for good
}

// ReadCache reads what [Cache.Write] has written, and keeps what is no older than maxAge.
func ReadCache(r io.Reader, maxAge time.Duration) (Cache, error) {
	cache := Cache{}
	for line, err := range records.Read(r) {
		var c cached
		if err == nil {
			err = line.Decode(&c)
		}
		if err == nil && (c.URL == "" || c.Checked.IsZero()) {
			err = &records.LineError{Number: line.Number, Err: errors.New(`want a "url", and when it was "checked"`)}
		}
		if err != nil {
			return nil, fmt.Errorf("it is not a cache of check: %w", err)
		}
		if time.Since(c.Checked).Abs() < maxAge {
			cache[c.URL] = c
		}
	}
	return cache, nil
}

// Write writes a line of JSON for each link.
func (c Cache) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, url := range slices.Sorted(maps.Keys(c)) {
		if err := encoder.Encode(c[url]); err != nil {
			return err
		}
	}
	return nil
}

// cacheKey names a link to another site in a Cache.
func (c *plan) cacheKey(url, fragment string) string {
	if !c.checksAnchors(false) {
		fragment = ""
	}
	return withFragment(c.normalizer.Canonical(url), anchorOf(fragment))
}

// markCached marks the links to other sites that the cache has with each of their fragments.
func (s step) markCached(p *stage.Page) {
	if len(s.opts.Cache) == 0 {
		return
	}
	fragments := map[string][]string{}
	for _, d := range p.LinkDetails {
		if !s.site.contains(d.URL) {
			fragments[d.URL] = append(fragments[d.URL], d.Fragment)
		}
	}
	for i := range p.Links {
		l := &p.Links[i]
		unknown := func(fragment string) bool {
			c, ok := s.opts.Cache[s.cacheKey(l.URL, fragment)]
			return !ok || c.Moved && s.opts.Redirects // its target is to be listed
		}
		if all := fragments[l.URL]; l.Skip == "" && len(all) > 0 && !slices.ContainsFunc(all, unknown) {
			l.Skip = skipCached
		}
	}
}

// Cache returns Options.Cache with the news of this check, once the crawl has ended.
func (c *Checker) Cache() Cache {
	cache, bad := Cache{}, map[string]bool{}
	for _, t := range c.targets {
		if t.internal || !t.answered() {
			continue
		}
		at := t.follow()
		if at.internal || at.status/100 != 2 || at.err != nil || t.landsOnNotFound(at) {
			bad[c.cacheKey(t.url, "")] = true
			continue
		}
		for _, l := range t.links {
			if key := c.cacheKey(t.url, l.fragment); at.lacking(cmp.Or(at.fragment, l.fragment)) != nil {
				bad[key] = true
			} else {
				cache[key] = cached{key, time.Unix(at.checked, 0).UTC(), t.movedTo() != ""}
			}
		}
	}
	for key, old := range c.opts.Cache {
		url, _ := urlx.CutFragment(key)
		if _, renewed := cache[key]; !renewed && !bad[url] && !bad[key] {
			cache[key] = old
		}
	}
	return cache
}
