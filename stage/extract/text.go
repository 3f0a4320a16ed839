package extract

import (
	"context"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/markdown"
	"github.com/pipecrawl/pipecrawl/stage"
)

// Text fills the record's Text with the page's main content as plain text: a
// line for each block, and a tab between the cells of a row.
type Text struct{ Main Main }

// Step returns the step "text", to insert after parse.
func (s Text) Step() stage.Step { return step("text", s, append(s.Main.shape(), "--with text")...) }

// Process implements [stage.Stage].
func (s Text) Process(ctx context.Context, p *stage.Page) error {
	if !hasHTML(p) {
		return nil
	}
	if content, err := s.Main.copy(ctx, p); err != nil {
		p.FailField("text", err)
	} else {
		p.Text = dom.Text(content)
	}
	return nil
}

// Markdown fills the record's Markdown with the page's main content as CommonMark,
// with GitHub's tables and strikethrough. Text that looks like markup is escaped.
type Markdown struct{ Main Main }

// Step returns the step "markdown", to insert after parse.
func (s Markdown) Step() stage.Step {
	return step("markdown", s, append(s.Main.shape(), "--with markdown")...)
}

// Process implements [stage.Stage].
func (s Markdown) Process(ctx context.Context, p *stage.Page) error {
	if !hasHTML(p) {
		return nil
	}
	content, err := s.Main.copy(ctx, p)
	if err == nil {
		p.Markdown, err = markdown.Convert(content, p.Resolver())
	}
	if err != nil {
		p.FailField("markdown", err)
	}
	return nil
}
