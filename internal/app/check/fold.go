package check

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A target is a URL that is linked to, and what came of it.
type target struct {
	url      string
	internal bool
	links    []link // to it, but for those known to be good

	status int
	err    *stage.Error
	cause  string       // see note
	skip   stage.Reason // why it was not requested
	detail string

	next     *target // where it redirects to
	fragment string  // of that redirect
	cookie   bool    // the redirect set one

	notFound   bool // see note, for these too
	checked    int64
	doubt      string
	markdown   bool
	hasAnchors bool
	anchors    anchorSet
	refresh    *target // where its meta refresh leads
}

// A source is a page or style sheet whose links are checked.
type source struct{ url, file string }

// A link is one occurrence of a reference to a target.
type link struct {
	from           *source // nil for a seed
	fragment, text string
	line, col      int32
}

func (t *target) answered() bool { return t.status != 0 || t.err != nil }

// settles reports whether a link to t with this fragment can be forgotten: it is
// good whatever else comes to light, and not one for the cache.
func (t *target) settles(fragment string) bool {
	return t.internal && t.status/100 == 2 && t.err == nil && !t.notFound && t.has(fragment)
}

// Write folds in a record of the crawl, as its output.
func (c *Checker) Write(p *stage.Page) error {
	c.add(p, noteOf(p))
	return nil
}

// Flush does nothing.
func (c *Checker) Flush() error { return nil }

// Read folds in the NDJSON of the crawl, in place of Write.
func (c *Checker) Read(r io.Reader) error {
	type fields stage.Record // without the methods
	for line, err := range records.Read(r) {
		var record struct {
			fields
			Fields map[string]*note `json:"fields"`
		}
		if err == nil {
			err = line.Decode(&record)
		}
		if err != nil {
			return err
		}
		c.add(&stage.Page{Record: stage.Record(record.fields)}, cmp.Or(record.Fields[noteField], new(note)))
	}
	return nil
}

// add takes the records of pages in any order, and then the skips.
func (c *Checker) add(p *stage.Page, n *note) {
	if p.Type == stage.TypeSkip {
		if t := c.targets[c.normalizer.Key(p.URL)]; t != nil && !t.answered() {
			t.skip, t.detail = p.Reason, p.Detail
		}
		return
	}
	t := c.targetOf(p.URL)
	c.addAnswer(t, p, n)
	if !n.Source && !n.TooDeep {
		return
	}
	from := c.site.locate(t.url)
	if from.file != "" {
		if c.read[from.file] {
			return
		}
		c.read[from.file] = true
	}
	switch {
	case !c.site.isPage(p):
	case n.TooDeep:
		c.tally.TooDeep++
	default:
		c.tally.Pages++
	}
	c.addLinks(from, n)
}

// addAnswer may be called twice for a target whose redirects lead back to it.
func (c *Checker) addAnswer(t *target, p *stage.Page, n *note) {
	t.status, t.err, t.cause, t.next = p.Status, p.Error, n.Cause, nil
	if p.Location != "" {
		_, t.fragment = urlx.CutFragment(p.Location)
		t.next, t.cookie = c.targetOf(p.Location), n.Cookie
		return
	}
	if p.Status/100 != 2 {
		return
	}
	if !t.internal || !c.site.isPage(p) && p.ContentType != "text/css" {
		t.err = nil // it is there, and only its anchors could be wanted
	}
	t.notFound, t.checked, t.doubt, t.markdown = n.NotFound, n.Checked, n.Doubt, p.ContentType == markdownType
	if t.hasAnchors, t.anchors = n.HasAnchors, n.Anchors; n.Refresh != "" {
		t.refresh = c.targetOf(n.Refresh)
	}
	t.links = append([]link(nil), slices.DeleteFunc(t.links, func(l link) bool { return t.settles(l.fragment) })...)
}

func (c *Checker) addLinks(from *source, n *note) {
	for why, count := range n.Unchecked {
		c.tally.Unchecked[why] += count
	}
	targets := make([]*target, len(n.Targets))
	for i, to := range n.Targets {
		switch {
		case to.Fault != "":
			t := c.target(urlx.KeyOf("invalid "+to.URL), to.URL)
			t.skip, t.detail, t.internal, targets[i] = to.Fault, to.Detail, true, t
		case to.key == urlx.Key{}:
			targets[i] = c.target(c.normalizer.Key(to.URL), to.URL)
		default:
			targets[i] = c.target(to.key, to.URL)
		}
	}
	c.tally.Links += len(n.Uses) + n.Good
	for i := range n.Uses {
		u := &n.Uses[i]
		if t := targets[u.Target]; !t.settles(u.Fragment) {
			kept := u.Fragment + "#" + u.Text // a copy, or it would keep the words of all the page's links in memory
			t.links = append(t.links, link{from, kept[:len(u.Fragment)], kept[len(u.Fragment)+1:], u.Line, u.Col})
		}
	}
}

// targetOf returns the target of an absolute URL.
func (c *Checker) targetOf(url string) *target {
	url, key := c.normalizer.Name(url)
	return c.target(key, url)
}

func (c *Checker) target(key urlx.Key, url string) *target {
	t := c.targets[key]
	if t == nil {
		t = &target{url: strings.Clone(url), internal: c.site.contains(url)}
		c.targets[key] = t
	} else if url < t.url { // of several spellings, the same one in every run
		t.url = strings.Clone(url)
	}
	return t
}
