package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/byline"
	"github.com/pipecrawl/pipecrawl/internal/format/content"
	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// readMeta fills the record's Meta.
func readMeta(p *stage.Page, doc *html.Node) {
	r := metaReader{page: p, base: p.Resolver()}
	if r.read(doc, false); r.urlBytes > dom.MaxOutput {
		p.FailField("meta", dom.ErrTooLarge)
		return
	}
	r.Language = cmp.Or(r.Language, p.Header().Get("Content-Language"))
	r.Author, r.Published = byline.Read(doc, r.JSONLD, p.URL)
	p.Meta = new(r.Meta)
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
			r.Language = cmp.Or(attrOf(n, "lang"), attrOf(n, "xml:lang"))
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
	value := attrOf(n, "content")
	if dom.HasWord(n, "name", "description") {
		r.Description = cmp.Or(r.Description, value)
	}
	property := strings.ToLower(cmp.Or(attrOf(n, "property"), attrOf(n, "name")))
	if name, ok := strings.CutPrefix(property, "og:"); ok && value != "" {
		switch name[strings.LastIndexByte(name, ':')+1:] {
		case "url", "secure_url", "image", "audio", "video":
			value = r.url(value)
		}
		setOnce(&r.OpenGraph, name, value)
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
	if language := attrOf(n, "hreflang"); language != "" && dom.HasWord(n, "rel", "alternate") {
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
	if text := content.HeadingText(n); text != "" {
		r.Headings = append(r.Headings, stage.Heading{Level: level, Text: text, ID: strings.Clone(content.Anchor(n))})
	}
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

// attrOf returns a copy of an attribute's value, so that a record does not keep its page in memory.
func attrOf(n *html.Node, name string) string {
	return strings.Clone(strings.TrimSpace(dom.Attr(n, name)))
}
