package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Meta fills the record's Meta. Where a page says a thing twice, the first counts.
type Meta struct{}

// Step returns the step "meta", to insert after parse.
func (s Meta) Step() stage.Step { return step("meta", s, "--with meta") }

// Process implements [stage.Stage].
func (Meta) Process(_ context.Context, p *stage.Page) error {
	if !hasHTML(p) {
		return nil
	}
	doc, err := p.DOM()
	if err != nil {
		p.FailField("meta", err)
		return nil
	}
	r := metaReader{page: p, base: p.Resolver()}
	if r.read(doc, false); r.urlBytes > dom.MaxOutput {
		p.FailField("meta", dom.ErrTooLarge)
		return nil
	}
	r.Language = cmp.Or(r.Language, p.Header().Get("Content-Language"))
	p.Meta = new(r.Meta)
	return nil
}

type metaReader struct {
	stage.Meta
	page     *stage.Page
	base     *urlx.Base
	urlBytes int
}

func (r *metaReader) read(parent *html.Node, inHeading bool) {
	for n := parent.FirstChild; n != nil && r.urlBytes <= dom.MaxOutput; n = n.NextSibling {
		if n.Namespace != "" || n.DataAtom == atom.Template {
			continue
		}
		switch n.DataAtom {
		case atom.Html:
			r.Language = strings.TrimSpace(cmp.Or(dom.Attr(n, "lang"), dom.Attr(n, "xml:lang")))
		case atom.Meta:
			r.meta(n)
		case atom.Link:
			r.link(n)
		case atom.Script:
			r.script(n)
		}
		level := dom.HeadingLevel(n)
		if level > 0 && !inHeading {
			r.heading(n, level)
		}
		r.read(n, inHeading || level > 0)
	}
}

func (r *metaReader) meta(n *html.Node) {
	content := strings.TrimSpace(dom.Attr(n, "content"))
	if dom.HasWord(n, "name", "description") {
		r.Description = cmp.Or(r.Description, content)
	}
	property := strings.ToLower(strings.TrimSpace(cmp.Or(dom.Attr(n, "property"), dom.Attr(n, "name"))))
	if name, ok := strings.CutPrefix(property, "og:"); ok && content != "" {
		switch name[strings.LastIndexByte(name, ':')+1:] {
		case "url", "secure_url", "image", "audio", "video":
			content = r.url(content)
		}
		setOnce(&r.OpenGraph, name, content)
	}
}

func (r *metaReader) link(n *html.Node) {
	href, ok := dom.Lookup(n, "href")
	if !ok {
		return
	}
	if r.Canonical == "" && dom.HasWord(n, "rel", "canonical") {
		r.Canonical = r.url(href)
	}
	if language := strings.TrimSpace(dom.Attr(n, "hreflang")); language != "" && dom.HasWord(n, "rel", "alternate") {
		setOnce(&r.Hreflang, usualCase(language), r.url(href))
	}
}

func (r *metaReader) script(n *html.Node) {
	mediaType, _, _ := strings.Cut(dom.Attr(n, "type"), ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), "application/ld+json") || n.FirstChild == nil || dom.IsBlank(n.FirstChild) {
		return
	}
	var value json.RawMessage
	if err := json.Unmarshal([]byte(strings.ToValidUTF8(n.FirstChild.Data, "\uFFFD")), &value); err != nil {
		r.page.FailField("meta.json_ld", fmt.Errorf("a script is not JSON: %w", err))
		return
	}
	r.JSONLD = append(r.JSONLD, value)
}

func (r *metaReader) heading(n *html.Node, level int) {
	clean := new(html.Node)
	pruner{keepChrome: true}.copyChildren(clean, n, place{inHeading: true})
	if text := dom.Line(clean); text != "" {
		r.Headings = append(r.Headings, stage.Heading{Level: level, Text: text, ID: anchorOf(n)})
	}
}

// anchorOf returns the fragment that leads to a heading: its id, that of the
// section that it opens, or that of an anchor in it.
func anchorOf(heading *html.Node) string {
	if id := dom.Attr(heading, "id"); id != "" {
		return id
	}
	before := heading.PrevSibling
	for before != nil && before.FirstChild == nil && dom.HeadingLevel(before) == 0 {
		before = before.PrevSibling
	}
	if section := heading.Parent; before == nil && (section.DataAtom == atom.Section || dom.HasWord(section, "class", "section")) {
		if id := dom.Attr(section, "id"); id != "" {
			return id
		}
	}
	anchor := func(n *html.Node) string { return cmp.Or(dom.Attr(n, "id"), dom.Attr(n, "name")) }
	if n := dom.Find(heading, func(n *html.Node) bool { return anchor(n) != "" }); n != nil {
		return anchor(n)
	}
	return ""
}

func (r *metaReader) url(ref string) string {
	url := absolute(r.base, ref)
	r.urlBytes += len(url)
	return url
}

func setOnce(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = cmp.Or((*m)[key], value)
}
