// Package markdown holds the stage that writes a page's main content as
// CommonMark, with GitHub's tables and strikethrough.
//
// It converts in one pass over the tree. The text of the page stays text: the
// only HTML in the result is the <br> within a table's cell.
package markdown

import (
	"context"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

// Stage fills the record's Markdown, for HTML pages with a 2xx status. It goes
// anywhere after the parse step.
type Stage struct{ Main extract.Main }

// Shape implements [stage.Shaper].
func (s Stage) Shape() []string { return append(s.Main.Shape(), "--with markdown") }

// Process implements [stage.Stage].
func (s Stage) Process(ctx context.Context, p *stage.Page) error {
	if !extract.HasHTML(p) {
		return nil
	}
	content, err := s.Main.Copy(ctx, p)
	if err == nil {
		p.Markdown, err = convert(content, p.Resolver())
	}
	if err != nil {
		p.FailField("markdown", err)
	}
	return nil
}
