package check

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/internal/format/mdscan"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// The media types whose links a check finds, besides those that any crawl does.
const (
	markdownType = "text/markdown"
	svgType      = "image/svg+xml"
)

// isMarkdown reports whether the page is Markdown that a code host would render.
func (s *site) isMarkdown(p *stage.Page) bool {
	if p.ContentType != markdownType {
		return false
	}
	f, _ := s.folderOf(p.URL)
	return f != nil && f.markdown
}

// isPage reports whether p is a page for people, with links and anchors.
func (s *site) isPage(p *stage.Page) bool { return p.IsHTML() || s.isMarkdown(p) }

// parseSVG finds the links and ids of an image of the site, as those of an svg element in XHTML.
func (s *site) parseSVG(options stage.Parse, p *stage.Page) error {
	if !s.contains(p.URL) {
		return nil
	}
	p.ContentType = "application/xhtml+xml"
	defer func() { p.ContentType = svgType }()
	return options.Process(context.Background(), p)
}

// parseMarkdown finds the links and anchors of a file in a folder of sources.
func (s *site) parseMarkdown(_ stage.Parse, p *stage.Page) error {
	if !s.isMarkdown(p) {
		return nil
	}
	f, urlPath := s.folderOf(p.URL)
	doc, n, dir := mdscan.Scan(p.Body()), noteOf(p), path.Dir(transport.FileName(urlPath))
	p.Anchors = append(doc.Anchors, "readme") // the host's own
	for _, name := range doc.Anchors {
		p.Anchors = append(p.Anchors, hostPrefix+name)
	}
	line, col, offset := 1, 1, 0
	for _, l := range doc.Links {
		between := doc.Text[offset:l.Offset]
		if last := bytes.LastIndexByte(between, '\n'); last >= 0 {
			line, col, between = line+bytes.Count(between, []byte("\n")), 1, between[last+1:]
		}
		col, offset = col+utf8.RuneCount(between), l.Offset

		written, fragment := urlx.CutFragment(strings.TrimSpace(string(l.Href)))
		ref, inside := f.fromMarkdown(dir, written)
		if !inside {
			n.Targets = append(n.Targets, noteTarget{URL: ref, Fault: faultOutside, Detail: "it leads out of the folder"})
			n.Uses = append(n.Uses, noteUse{int32(len(n.Targets) - 1), int32(line), int32(col), "", string(l.Text)})
			continue
		}
		if ref == "" {
			n.Good++
			continue
		}
		if strings.HasSuffix(ref, "?plain=1") { // the source, whose fragments are lines
			fragment = ""
		}
		p.Links = append(p.Links, stage.Link{URL: ref, Tag: l.Tag, Count: 1})
		p.LinkDetails = append(p.LinkDetails, stage.LinkDetail{URL: ref, Fragment: fragment, Tag: l.Tag, Text: string(l.Text), Line: line, Col: col})
	}
	return nil
}

// fromMarkdown returns what to request for a reference, without its fragment, in
// a Markdown file in dir. On a code host "/" is the root of the repository, and a
// directory shows its README; for one that has none, the result is empty.
func (f *folder) fromMarkdown(dir, written string) (ref string, inside bool) {
	refPath, _, _ := strings.Cut(written, "?")
	first, _, _ := strings.Cut(refPath, "/")
	if ref = written; refPath == "" || strings.Contains(first, ":") || strings.HasPrefix(refPath, "//") {
		return cmp.Or(written, "#"), true
	}
	if refPath[0] == '/' {
		dir, ref = ".", f.base+written[1:]
	}
	name := path.Join(dir, urlx.Unescape(refPath))
	if !fs.ValidPath(name) {
		return ref, urlx.Path(f.base) != "/" // the base URL tells where it leads
	}
	if info, err := fs.Stat(f.names.Files, name); err != nil || !info.IsDir() || f.names.Spell(name) != name {
		return ref, true
	}
	readme := f.names.Spell(path.Join(name, "README.md"))
	if _, ok := transport.File(f.names.Files, escape(readme)); !ok {
		return "", true
	}
	return f.base + escape(readme), true
}
