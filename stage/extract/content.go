package extract

import (
	"context"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/markdown"
	"github.com/pipecrawl/pipecrawl/stage"
)

// DefaultChunkSize is about 500 tokens of English.
const DefaultChunkSize = 2000

// Content fills the record's ContentHash and the fields that are asked for, from one reading
// of the page. Files of text, Markdown and PDF get all but Meta.
type Content struct {
	Main Main

	Text      bool // see [Text]
	Markdown  bool // see [Markdown]
	Meta      bool // see [Meta]
	ChunkSize int  // if it is not 0, fill Chunks with the Markdown in pieces of at most so many characters
}

// fields returns the names of the fields that are asked for.
func (s Content) fields() (names []string) {
	for i, wanted := range []bool{s.ChunkSize > 0, s.Markdown, s.Meta, s.Text} {
		if wanted {
			names = append(names, []string{"chunks", "markdown", "meta", "text"}[i])
		}
	}
	return names
}

func (s Content) needsMarkdown() bool { return s.Markdown || s.ChunkSize > 0 }

// Step returns the step "content", to insert after parse.
func (s Content) Step() stage.Step { return s.step("content", s) }

func (s Content) step(name string, outer stage.Stage) stage.Step {
	options := s.Main.shape()
	for _, field := range s.fields() {
		options = append(options, "--with "+field)
	}
	if s.ChunkSize > 0 {
		options = append(options, fmt.Sprint("--chunk-size ", s.ChunkSize))
	}
	made := step(name, outer, options...)
	if s.Text || s.needsMarkdown() {
		made.Media = stage.Media{}
		for mediaType := range readersByType {
			made.Media[mediaType] = nil
		}
	}
	return made
}

// Process implements [stage.Stage].
func (s Content) Process(ctx context.Context, p *stage.Page) error {
	if read := readerOf(p); read != nil && (s.Text || s.needsMarkdown()) {
		s.readDocument(ctx, p, read)
	}
	if !hasHTML(p) {
		return nil
	}
	return withTree(ctx, p, s.Main.chosen != nil || s.Main.without != nil, func(doc *html.Node) {
		if s.Meta {
			readMeta(p, doc)
		}
		root, err := s.Main.cut(ctx, doc)
		if err != nil {
			s.fail(p, err, s.Text)
			return
		}
		s.setText(p, root)
		if s.needsMarkdown() {
			converted, err := markdown.Convert(root, p.Resolver(), s.ChunkSize > 0)
			if s.setMarkdown(p, converted); err != nil {
				s.fail(p, err, false)
			}
		}
	})
}

// fail names the fields that are made of the Markdown as failed, and perhaps the text.
func (s Content) fail(p *stage.Page, err error, text bool) {
	s.Meta, s.Text = false, text
	for _, field := range s.fields() {
		p.FailField(field, err)
	}
}

var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (s Content) setText(p *stage.Page, root *html.Node) {
	const keptBytes = 4 << 20
	buffer := textBuffers.Get().(*[]byte) //nolint:errcheck // the pool holds nothing else
	text := dom.AppendText((*buffer)[:0], root)
	if s.useText(p, text); cap(text) <= keptBytes {
		*buffer = text
		textBuffers.Put(buffer)
	}
}

func (s Content) useText(p *stage.Page, text []byte) {
	if len(text) > 0 { // pages with no text are not each other's duplicates
		p.ContentHash = fmt.Sprintf("%016x", xxh3.Hash(text))
	}
	if s.Text {
		p.Text = string(text)
	}
}

func (s Content) setMarkdown(p *stage.Page, doc markdown.Document) {
	if s.Markdown {
		p.Markdown = doc.Text
	}
	if s.ChunkSize <= 0 {
		return
	}
	var chunks []stage.Chunk
	base, size := p.Resolver(), 0
	for _, piece := range doc.Split(s.ChunkSize) {
		chunk := stage.Chunk{URL: p.URL, Headings: piece.Path, Markdown: piece.Text}
		if piece.Anchor != "" {
			chunk.URL = absolute(base, p.URL+"#"+piece.Anchor)
		}
		for _, heading := range chunk.Headings {
			size += len(heading)
		}
		if size += len(chunk.URL) + len(chunk.Markdown); size > dom.MaxOutput {
			p.FailField("chunks", dom.ErrTooLarge)
			return
		}
		chunks = append(chunks, chunk)
	}
	p.Chunks = chunks
}

// Text fills the record's Text with the page's main content as plain text: a line for each
// block, and a tab between the cells of a row. For several fields, one [Content] is quicker.
type Text struct{ Main Main }

func (s Text) content() Content { return Content{Main: s.Main, Text: true} }

// Step returns the step "text", to insert after parse.
func (s Text) Step() stage.Step { return s.content().step("text", s) }

// Process implements [stage.Stage].
func (s Text) Process(ctx context.Context, p *stage.Page) error { return s.content().Process(ctx, p) }

// Markdown fills the record's Markdown with the page's main content as CommonMark, with GitHub's
// tables, strikethrough and formulas. Text that looks like markup is escaped.
type Markdown struct{ Main Main }

func (s Markdown) content() Content { return Content{Main: s.Main, Markdown: true} }

// Step returns the step "markdown", to insert after parse.
func (s Markdown) Step() stage.Step { return s.content().step("markdown", s) }

// Process implements [stage.Stage].
func (s Markdown) Process(ctx context.Context, p *stage.Page) error {
	return s.content().Process(ctx, p)
}

// Meta fills the record's Meta. Where a page says a thing twice, the first counts.
type Meta struct{ Main Main }

func (s Meta) content() Content { return Content{Main: s.Main, Meta: true} }

// Step returns the step "meta", to insert after parse.
func (s Meta) Step() stage.Step { return s.content().step("meta", s) }

// Process implements [stage.Stage].
func (s Meta) Process(ctx context.Context, p *stage.Page) error { return s.content().Process(ctx, p) }
