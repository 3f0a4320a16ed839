package since

import (
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// witnesses are two pages of a site that the earlier crawl got: the shallowest, and
// the last. By them a crawl that has had no page of it can tell whether it works.
type witnesses [2]head

func (f *file) noteWitness(h *head) {
	if h.Hash == "" || !strings.Contains(h.ContentType, "html") || !urlx.IsHTTP(h.URL) {
		return
	}
	switch site, w := urlx.Site(h.URL), f.witnesses[urlx.Site(h.URL)]; {
	case w == nil:
		f.witnesses[site] = &witnesses{*h, *h}
	case h.Depth < w[0].Depth:
		w[0], w[1] = *h, w[0]
	default:
		w[1] = *h
	}
}

// witness returns the page by which to check an answer that has lost what the
// earlier record had, or "". The way in may be public where the rest needs a login.
func (f *file) witness(p *stage.Page) string {
	if w := f.witnesses[urlx.Site(p.URL)]; w != nil {
		order := *w
		if urlx.IsLogin(p.Location) {
			order[0], order[1] = w[1], w[0]
		}
		for _, h := range order {
			if h.URL != p.URL && (p.Status/100 != 2 || h.Title != p.Title) {
				return h.URL
			}
		}
	}
	if missing(p.Status) {
		return urlx.Origin(p.URL) + "/"
	}
	return ""
}

// upsets reports whether an answer is so unlike the earlier one that it may be the
// site's trouble, and not a change to the page.
func upsets(now *stage.Record, old *record) bool {
	switch {
	case old == nil || !known(&old.Record):
		return false
	case unanswered(now) || missing(now.Status):
		return true
	}
	return !same(now, &old.Record) && (now.Status/100 != 2 || now.Title != old.Title || len(now.Links) == 0 && len(old.Links) > 0)
}
