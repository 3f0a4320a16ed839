package since

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func missing(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

// overLimit reports whether the record has only the first part of a page.
func overLimit(r *stage.Record) bool {
	return r.Error != nil && (r.Error.Kind == stage.KindTooLarge || r.Error.Kind == stage.KindTooManyLinks)
}

// unanswered reports whether the request did not tell what is at the URL.
func unanswered(r *stage.Record) bool {
	if missing(r.Status) {
		return false
	}
	return r.Status >= 400 || r.Status/100 == 3 && r.Location == "" || r.Error != nil && !overLimit(r)
}

// asksToLogIn reports whether a page that had content now redirects to a login.
func asksToLogIn(now *stage.Record, old *record) bool {
	return urlx.IsLogin(now.Location) && !urlx.IsLogin(now.URL) && old != nil && old.Location == "" && known(&old.Record)
}

// known reports whether the record says what is at the URL, from its own answer
// or, having had none, from an earlier one.
func known(r *stage.Record) bool {
	if unanswered(r) {
		return r.Change == Unchanged && (r.Hash+r.ETag+r.LastModified != "" || r.Location != "" && r.Status/100 != 3)
	}
	return !missing(r.Status)
}

// neverSeen reports whether the record is only of a failure to reach the server,
// with no sign that there has ever been a page.
func neverSeen(r *stage.Record) bool { return r.Status == 0 && r.Error != nil && !known(r) }

// compare returns the change of a page that has answered.
func compare(now *stage.Record, old *record) string {
	switch {
	case old == nil, missing(old.Status) && !missing(now.Status):
		return New
	case missing(old.Status), missing(now.Status) && neverSeen(&old.Record):
		return Unchanged
	case missing(now.Status):
		return Gone
	case known(&old.Record) && same(now, &old.Record):
		return Unchanged
	}
	return Changed
}

func same(now, old *stage.Record) bool {
	switch {
	case now.Status/100 == 3 || old.Location != "":
		return now.Location == old.Location && (now.Status == old.Status || unanswered(old))
	case now.Hash != "" && old.Hash != "":
		return now.Hash == old.Hash
	case now.ETag != "" && old.ETag != "":
		return now.ETag == old.ETag
	}
	return now.LastModified != "" && now.LastModified == old.LastModified
}

// confirm makes a page that has answered 304 what it was, unless a step has given
// it a field that it lacked.
func confirm(p *stage.Page, old *record) error {
	for name := range p.Fields {
		if _, had := old.Fields[name]; !had {
			return stage.Retry(fmt.Errorf("the field %q needs the body", name), time.Nanosecond)
		}
	}
	for _, option := range old.MadeWith {
		if strip := stripper(option); strip != nil && !slices.Contains(p.MadeWith, option) {
			strip(&old.Record)
		}
	}
	if !hasMainText(p.MadeWith) && !slices.Contains(p.MadeWith, "--with meta") {
		old.ContentHash = ""
	}
	old.ETag, old.LastModified = cmp.Or(p.ETag, old.ETag), cmp.Or(p.LastModified, old.LastModified)
	old.MadeWith = p.MadeWith
	if p.Status = http.StatusOK; old.Status/100 == 2 {
		p.Status = old.Status
	}
	restore(p, old)
	return nil
}

// standIn gives a page that has not answered what was known of it, so that its
// links are still followed and the next crawl has something to compare with.
// Its status and error stay.
func standIn(p *stage.Page, old *record) {
	forget(&p.Record)
	if p.Change = New; old != nil {
		p.Change = Unchanged
	}
	if old == nil || !known(&old.Record) {
		return
	}
	restore(p, old)
	if p.ReturnsTo() != "" {
		p.Location = ""
	} else if target, _ := urlx.CutFragment(p.Location); target != "" {
		p.Links = append(p.Links, stage.Link{URL: target, Tag: stage.TagRedirect, Request: p.Request})
	}
}

// forget clears the validators of a record that has less than the whole page.
func forget(r *stage.Record) { r.ETag, r.LastModified, r.Hash = "", "", "" }

// restore gives the page all of the earlier record but what is about this request.
func restore(p *stage.Page, old *record) {
	now := p.Record
	p.Record = old.Record
	p.Type, p.URL, p.Depth, p.Referrer = now.Type, now.URL, now.Depth, now.Referrer
	p.Status, p.Error, p.ElapsedMS, p.Data = now.Status, now.Error, now.ElapsedMS, now.Data
	p.Change, p.Reason, p.Detail, p.Asset = Unchanged, "", "", now.Asset
	p.SetBody(nil)
	p.Restored = true
}

// standsFor reports whether the record can be made into the one that p would get.
func (old *record) standsFor(p *stage.Page) bool {
	// A file can be a sitemap only at depth 0.
	readAlike := (old.Depth == 0) == (p.Depth == 0) || old.ContentType == "text/html"
	if hasMainText(p.MadeWith) && old.mayGainText() {
		return false
	}
	lacks := func(option string) bool { return !slices.Contains(old.MadeWith, option) }
	spoils := func(option string) bool { return !slices.Contains(p.MadeWith, option) && stripper(option) == nil }
	return old.URL == p.URL && known(&old.Record) && !overLimit(&old.Record) && readAlike &&
		!slices.ContainsFunc(p.MadeWith, lacks) && !slices.ContainsFunc(old.MadeWith, spoils)
}

// stripper returns what takes an option's work out of a record, or nil if that
// cannot be done.
func stripper(option string) func(*stage.Record) {
	flag, value, _ := strings.Cut(option, " ")
	switch flag {
	case "--warc", "--chunk-size": // another size is an option that the record lacks
		return func(*stage.Record) {}
	case "--select":
		name, _, _ := strings.Cut(value, "=")
		name = strings.TrimSuffix(strings.TrimSpace(name), "[]")
		return func(r *stage.Record) {
			delete(r.Fields, name)
			delete(r.Failed, "fields."+name)
		}
	case "--with":
		return func(r *stage.Record) { clearField(r, value) }
	}
	return nil
}

func clearField(r *stage.Record, name string) {
	delete(r.Failed, name)
	switch name {
	case "headers":
		r.Headers = nil
	case "body":
		r.BodyText = ""
	case "text":
		r.Text = ""
	case "markdown":
		r.Markdown = ""
	case "chunks":
		r.Chunks = nil
	case "meta":
		r.Meta = nil
		delete(r.Failed, "meta.json_ld")
	case "link-details":
		r.LinkDetails = nil
	}
}
