// Package mdscan finds the links and anchors of a Markdown file, as GitHub renders it.
package mdscan

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
)

var (
	gfm = goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe()), goldmark.WithExtensions(
		extension.Table, extension.Strikethrough, extension.TaskList, extension.Footnote,
		extension.NewLinkify(extension.WithLinkifyURLRegexp(bareURL)),
	))
	// goldmark's own pattern knows no IP address, and ends a URL at a letter outside ASCII.
	bareURL = regexp.MustCompile(`^https?://[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?#](?:[^\s<"]*[^\s<"'\]])?)?`)

	frontMatter = regexp.MustCompile(`\A---[ \t]*\n[\w"'#][^\n]*\n(?s:.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	// GitHub shows these tags as text, so they hide nothing that follows.
	filteredTag = regexp.MustCompile(`(?i)</?(?:iframe|noembed|noframes|plaintext|script|style|textarea|title|xmp)[\s/>]`)
)

// maxText is the most bytes in a link's text.
const maxText = 200

// A Doc is what Scan found.
type Doc struct {
	Text    []byte          // the file as UTF-8 with plain newlines, which the links' offsets are in
	Links   []htmlscan.Link // in the order of their offsets
	Anchors []string
}

// Scan reads a file in UTF-8, or in UTF-16 with a BOM. A reference link is found
// once, at its definition, if anything uses that.
func Scan(file []byte) *Doc {
	source, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file) // it replaces what it cannot decode
	source = bytes.ReplaceAll(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	reader := text.NewReader(source)
	reader.Advance(len(frontMatter.Find(source)))
	root := gfm.Parser().Parse(reader)

	s := scan{source: source, html: bytes.Repeat([]byte(" "), len(source))}
	_ = ast.Walk(root, s.visit) // which returns no error
	inHTML := new(htmlscan.Scanner).Scan(filterTags(s.html), htmlscan.Options{Assets: true, Text: true}).Links
	links := append(s.links, inHTML...)
	slices.SortStableFunc(links, func(a, b htmlscan.Link) int { return a.Offset - b.Offset })
	links = slices.CompactFunc(links, func(a, b htmlscan.Link) bool { return a.Offset == b.Offset && bytes.Equal(a.Href, b.Href) })

	var rendered bytes.Buffer
	_ = gfm.Renderer().Render(&rendered, source, root) // a Buffer cannot fail
	return &Doc{Text: source, Links: links, Anchors: anchors(filterTags(rendered.Bytes()))}
}

func filterTags(markup []byte) []byte {
	for _, at := range filteredTag.FindAllIndex(markup, -1) {
		markup[at[0]] = ' '
	}
	return markup
}

type scan struct {
	source []byte
	html   []byte // the source, with all but its HTML and its plain text blanked
	links  []htmlscan.Link
}

func (s *scan) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	switch n := node.(type) {
	case *ast.Link:
		s.add(n, "a", n.Destination)
	case *ast.Image:
		s.add(n, "img", n.Destination)
		return ast.WalkSkipChildren, nil // they are only its alt
	case *ast.AutoLink:
		if n.AutoLinkType == ast.AutoLinkURL {
			s.links = append(s.links, htmlscan.Link{Href: n.URL(s.source), Tag: "a", Offset: s.offset(n.Label(s.source), n)})
		}
	case *ast.RawHTML:
		s.keep(n.Segments.Sliced(0, n.Segments.Len())...)
	case *ast.HTMLBlock:
		if s.keep(n.Lines().Sliced(0, n.Lines().Len())...); n.HasClosure() {
			s.keep(n.ClosureLine)
		}
	case *ast.Text:
		if !bytes.ContainsRune(n.Value(s.source), '<') {
			s.keep(n.Segment) // it may be the text of an HTML link
		}
	}
	return ast.WalkContinue, nil
}

func (s *scan) keep(segments ...text.Segment) {
	for _, at := range segments {
		copy(s.html[at.Start:at.Stop], s.source[at.Start:])
	}
}

func (s *scan) add(n ast.Node, tag string, destination []byte) {
	if len(destination) > 0 {
		s.links = append(s.links, htmlscan.Link{Href: unescape(destination), Tag: tag, Offset: s.offset(destination, n), Text: s.textOf(n)})
	}
}

// offset returns where part is in the source. goldmark keeps no position of a
// destination, but nearly always slices it from the source.
func (s *scan) offset(part []byte, n ast.Node) int {
	if at := cap(s.source) - cap(part); at >= 0 && at < len(s.source) && &s.source[at] == &part[0] {
		return at
	}
	return max(n.Pos(), 0)
}

func (s *scan) textOf(link ast.Node) (words []byte) {
	_ = ast.Walk(link, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if n, ok := node.(*ast.Text); ok && entering {
			if words = append(words, n.Value(s.source)...); n.SoftLineBreak() {
				words = append(words, ' ')
			}
		}
		return ast.WalkContinue, nil
	})
	return bytes.ToValidUTF8(unescape(words[:min(len(words), maxText)]), nil)
}

func unescape(written []byte) []byte {
	return util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(written)))
}
