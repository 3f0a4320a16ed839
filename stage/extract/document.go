package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
	"github.com/pipecrawl/pipecrawl/internal/format/markdown"
	"github.com/pipecrawl/pipecrawl/internal/format/mdscan"
	"github.com/pipecrawl/pipecrawl/internal/format/pdf"
	"github.com/pipecrawl/pipecrawl/stage"
)

// A document is a file of text, Markdown or PDF. A reader fills the record's fields from one.
type reader func(Content, context.Context, *stage.Page) error

var (
	readersByType = map[string]reader{
		"text/plain": Content.readPlain, "text/markdown": Content.readMarkdown, "text/x-markdown": Content.readMarkdown,
		"application/pdf": Content.readPDF, "application/x-pdf": Content.readPDF,
	}
	typesByExtension = map[string]string{".txt": "text/plain", ".md": "text/markdown", ".markdown": "text/markdown", ".pdf": "application/pdf"}
)

// readerOf goes by a file's extension where the server has given it a type that says little.
func readerOf(p *stage.Page) reader {
	if p.Status/100 != 2 {
		return nil
	}
	if p.ContentType == "text/plain" || strings.HasSuffix(p.ContentType, "/octet-stream") {
		name, _, _ := strings.Cut(p.URL, "?")
		if name = path.Base(name); name == "llms.txt" || name == "llms-full.txt" { // which are Markdown by convention
			name = ".md"
		}
		if mediaType, ok := typesByExtension[strings.ToLower(path.Ext(name))]; ok {
			return readersByType[mediaType]
		}
	}
	return readersByType[p.ContentType]
}

// IsDocument reports whether a page is a file of text, Markdown or PDF. [Content] has a crawl download
// those that are served as such. With this as its Config.Download, it also gets those that only their names tell.
func IsDocument(p *stage.Page) bool { return readerOf(p) != nil }

// Limits on documents.
const (
	pdfTime       = 30 * time.Second
	markdownBytes = 8 << 20
)

func (s Content) readDocument(ctx context.Context, p *stage.Page, read reader) {
	if p.Error != nil {
		s.fail(p, errors.New("the file was not downloaded whole"), s.Text)
	} else if len(p.Body()) > 0 {
		if err := read(s, ctx, p); err != nil {
			s.fail(p, err, s.Text && p.Text == "")
		}
	}
}

// linesOf returns a body as UTF-8 with plain newlines.
func linesOf(p *stage.Page) ([]byte, error) {
	text, err := textOf(p)
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), err
}

func (s Content) readPlain(_ context.Context, p *stage.Page) error {
	text, err := linesOf(p)
	if err != nil {
		return err
	}
	return s.usePlain(p, text, false)
}

func (s Content) readPDF(ctx context.Context, p *stage.Page) error {
	text, err := pdf.Text(ctx, p.Body(), pdfTime, dom.MaxOutput)
	if err != nil {
		return err
	}
	return s.usePlain(p, bytes.ToValidUTF8(text, []byte("\uFFFD")), true)
}

func (s Content) usePlain(p *stage.Page, text []byte, pagesHaveAnchors bool) error {
	trimmed := make([]byte, 0, len(text)+1)
	for line := range bytes.Lines(bytes.ReplaceAll(text, []byte("\f"), []byte("\n"))) {
		trimmed = append(append(trimmed, bytes.TrimRight(line, " \t\n")...), '\n')
	}
	s.useText(p, bytes.Trim(trimmed, "\n"))
	if !s.needsMarkdown() {
		return nil
	}
	doc, err := markdown.FromText(string(text))
	for i := 0; pagesHaveAnchors && i < len(doc.Headings); i++ {
		doc.Headings[i].Anchor = fmt.Sprint("page=", i+1)
	}
	s.setMarkdown(p, doc)
	return err
}

func (s Content) readMarkdown(ctx context.Context, p *stage.Page) error {
	source, err := linesOf(p)
	if err != nil {
		return err
	} else if len(source) > markdownBytes {
		return errors.New("the file is over the limit of 8 MiB for Markdown")
	}
	rendered, headings := mdscan.Render(source)
	s.setMarkdown(p, markdown.Document{Text: string(bytes.TrimRight(source, " \t\n")), Headings: headings})
	return htmltree.Borrow(ctx, rendered, false, func(doc *html.Node) { s.setText(p, doc) })
}
