package mdscan

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/markdown"
)

// Render returns Markdown as HTML, without its front matter, and where its sections start.
// The source is UTF-8 with plain newlines.
func Render(source []byte) (markup []byte, headings []markdown.Heading) {
	reader := text.NewReader(source)
	reader.Advance(len(frontMatter.Find(source)))
	var rendered bytes.Buffer
	root, repeats := gfm.Parser().Parse(reader), map[string]int{}
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		start := rendered.Len()
		_ = gfm.Renderer().Render(&rendered, source, n) // a Buffer cannot fail
		if h, ok := n.(*ast.Heading); ok && h.Lines().Len() > 0 {
			title := textOf(rendered.Bytes()[start:])
			headings = append(headings, markdown.Heading{
				Offset: bytes.LastIndexByte(source[:h.Lines().At(0).Start], '\n') + 1, Level: h.Level, Text: title, Anchor: unique(slug(title), repeats),
			})
		}
	}
	return filterTags(rendered.Bytes()), headings
}

func textOf(markup []byte) string {
	var text strings.Builder
	for z := html.NewTokenizer(bytes.NewReader(markup)); z.Next() != html.ErrorToken; {
		if token := z.Token(); token.Type == html.TextToken {
			text.WriteString(token.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
