package extract

import (
	"context"

	"github.com/pipecrawl/pipecrawl/internal/dom"
	"github.com/pipecrawl/pipecrawl/stage"
)

// Text fills the record's Text with the page's main content as plain text: a
// line for each block, and a tab between the cells of a row.
type Text struct{ Main Main }

// Shape implements [stage.Shaper].
func (s Text) Shape() []string { return append(s.Main.Shape(), "--with text") }

// Process implements [stage.Stage].
func (s Text) Process(ctx context.Context, p *stage.Page) error {
	if !HasHTML(p) {
		return nil
	}
	if content, err := s.Main.Copy(ctx, p); err != nil {
		p.FailField("text", err)
	} else {
		p.Text = dom.Text(content)
	}
	return nil
}
