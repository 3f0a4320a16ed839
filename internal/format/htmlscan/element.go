package htmlscan

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// element records what the current start tag contributes to the Doc.
func (s *Scanner) element(ns namespace) {
	t := &s.tag
	if s.opt.Anchors && s.nesting.templates == 0 {
		s.addAnchor("id")
		if t.atom == atom.A && ns == nsHTML {
			s.addAnchor("name")
		}
	}
	switch ns {
	case nsHTML:
		s.htmlElement()
		if s.opt.Assets {
			s.htmlAsset()
		}
		if s.opt.Related {
			s.htmlMention()
		}
	case nsSVG:
		s.svgElement()
	}
	if s.opt.Assets {
		if raw, offset := t.get("style"); raw != nil {
			s.addWithin(raw, s.decode(raw), offset, appendCSS)
		}
	}
}

func (s *Scanner) htmlElement() {
	t := &s.tag
	inDocument := s.nesting.templates == 0 // and not in a shadow tree
	switch t.atom {
	case atom.A:
		s.startAnchor("href")
	case atom.Area:
		if s.addHyperlink("area", "href") {
			s.describe(len(s.doc.Links) - 1)
		}
	case atom.Frame, atom.Iframe:
		s.add(t.atom.String(), "src")
	case atom.Link:
		s.link()
	case atom.Meta:
		if inDocument {
			s.meta()
		}
	case atom.Base:
		if inDocument && !s.hasBase && t.has("href") {
			s.hasBase, s.doc.Base = true, string(s.value("href"))
		}
	case atom.Title:
		if inDocument && !s.hasTitle {
			s.hasTitle, s.textOf = true, atom.Title
		}
	case atom.Script, atom.Style:
		s.textOf = t.atom
	}
	if s.anchor != 0 {
		s.tagInAnchor()
	}
}

func (s *Scanner) htmlAsset() {
	t := &s.tag
	first := len(s.doc.Links)
	switch t.atom {
	case atom.Img, atom.Image: // HTML reads <image> as <img>
		s.add("img", "src")
		s.addSrcset("img", "srcset")
		s.describe(first)
	case atom.Input:
		if t.says("type", "image") {
			s.add("input", "src")
			s.describe(first)
		}
	case atom.Source:
		s.add("source", "src")
		s.addSrcset("source", "srcset")
	case atom.Video:
		s.add("video", "src")
		s.add("video", "poster")
	case atom.Audio, atom.Embed, atom.Script, atom.Track:
		s.add(t.atom.String(), "src")
	case atom.Object:
		s.add("object", "data")
	}
}

func (s *Scanner) svgElement() {
	t := &s.tag
	href := "href"
	if !t.has(href) {
		href = "xlink:href"
	}
	switch t.atom {
	case atom.A:
		s.startAnchor(href)
	case atom.Script, atom.Style:
		s.textOf = t.atom
	}
	if !s.opt.Assets {
		return
	}
	for _, name := range []string{"image", "script", "use", "feimage"} {
		// A lone fragment names an element of this page.
		if equalFold(t.name, name) && !hasPrefix(s.value(href), "#") {
			s.add(name, href)
		}
	}
}

func (s *Scanner) link() {
	rel := s.rel()
	var page, asset bool
	for word := range strings.SplitSeq(rel, " ") {
		switch word {
		case "alternate", "canonical", "next", "prev", "previous":
			page = true
		case "apple-touch-icon", "apple-touch-icon-precomposed", "apple-touch-startup-image", "icon",
			"manifest", "mask-icon", "modulepreload", "preload", "stylesheet":
			asset = true
		case "prefetch", "prerender": // these often go with next, which stays a page
			page = page || s.opt.Assets
		case "amphtml", "appendix", "author", "contents", "copyright", "first", "glossary", "help", "home", "index", "last",
			"license", "me", "privacy-policy", "search", "shortlink", "sitemap", "start", "terms-of-service", "top", "up":
			page = page || s.opt.Related
		}
	}
	if asset && !s.opt.Assets || !asset && !page {
		return
	}
	first := len(s.doc.Links)
	s.add("link", "href")
	if asset {
		s.addSrcset("link", "imagesrcset")
	}
	for i := first; i < len(s.doc.Links); i++ {
		s.doc.Links[i].Rel = rel
	}
}

func (s *Scanner) meta() {
	raw, offset := s.tag.get("content")
	if raw == nil {
		return
	}
	name := bytes.Trim(s.value("name"), whitespace)
	if equalFold(name, "robots") || len(name) > 0 && equalFold(name, s.opt.Agent) {
		s.doc.Directives = append(s.doc.Directives, string(s.decode(raw)))
	}
	if s.tag.says("http-equiv", "refresh") {
		if url, ok := Refresh(string(s.decode(raw))); ok {
			s.doc.Links = append(s.doc.Links, Link{Href: []byte(url), Tag: "meta", Offset: offset})
		}
	}
}

// addHyperlink adds the link of an a or area, where an empty value leads to
// the page itself, and reports whether there was one.
func (s *Scanner) addHyperlink(tag, attr string) bool {
	raw, offset := s.tag.get(attr)
	if raw == nil {
		return false
	}
	n := len(s.doc.Links)
	s.doc.Links = slices.Grow(s.doc.Links, 1)[:n+1]
	l := &s.doc.Links[n] // filled in place, which is much quicker than a copy
	l.Href, l.Tag, l.Rel, l.Offset, l.Text = s.decode(raw), tag, s.rel(), offset, nil
	if s.opt.Actions {
		s.noteAction(l.Href)
	}
	return true
}

// add adds a URL that a browser would load, which an empty one is not.
func (s *Scanner) add(tag, attr string) {
	if raw, offset := s.tag.get(attr); len(raw) > 0 {
		s.doc.Links = append(s.doc.Links, Link{Href: s.decode(raw), Tag: tag, Offset: offset})
	}
}

func (s *Scanner) addSrcset(tag, attr string) {
	raw, offset := s.tag.get(attr)
	s.addWithin(raw, s.decode(raw), offset, func(links []Link, srcset []byte) []Link {
		return appendSrcset(links, srcset, tag)
	})
}

// addWithin adds the links that find appends for value, the decoded form of
// the raw bytes at offset.
func (s *Scanner) addWithin(raw, value []byte, offset int, find func([]Link, []byte) []Link) {
	first, verbatim := len(s.doc.Links), bytes.Equal(raw, value)
	s.doc.Links = find(s.doc.Links, value)
	for i := first; i < len(s.doc.Links); i++ {
		if l := &s.doc.Links[i]; verbatim {
			l.Offset += offset
		} else {
			l.Offset = offset
		}
	}
}

func (s *Scanner) addAnchor(attr string) {
	if name := s.value(attr); len(name) > 0 {
		s.doc.Anchors = append(s.doc.Anchors, string(name))
	}
}

// rel returns the current tag's Link.Rel, from a small cache if it can.
func (s *Scanner) rel() string {
	const maxCached, maxCachedLen = 256, 128
	raw, _ := s.tag.get("rel")
	if len(raw) == 0 {
		return ""
	}
	rel, ok := s.rels[string(raw)]
	if ok {
		return rel
	}
	rel = keywords(s.decode(raw))
	if len(raw) <= maxCachedLen {
		if s.rels == nil || len(s.rels) == maxCached {
			s.rels = map[string]string{}
		}
		s.rels[string(raw)] = rel
	}
	return rel
}

// value returns the decoded value of an attribute of the current tag.
func (s *Scanner) value(attr string) []byte {
	raw, _ := s.tag.get(attr)
	return s.decode(raw)
}

func (s *Scanner) decode(raw []byte) (value []byte) {
	value, s.decoded = decodeAttr(raw, s.decoded)
	return value
}
