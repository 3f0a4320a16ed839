package markdown

import (
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// FromText returns plain text as Markdown that shows the same lines, or [dom.ErrTooLarge]. A
// paragraph that is laid out with spaces becomes a block of code. Each page, which a form feed
// ends, is a section without a title.
func FromText(text string) (Document, error) {
	var c converter
	for page := range strings.SplitSeq(strings.TrimRight(text, "\f\n"), "\f") {
		c.closeAll()
		c.spent += headingBytes
		c.headings = append(c.headings, Heading{Offset: len(c.out)})
		start, end := 0, 0
		for line := range strings.Lines(page) {
			if end += len(line); strings.TrimSpace(line) == "" || end == len(page) {
				c.paragraph(strings.TrimRight(page[start:end], " \t\n"))
				start = end
			}
		}
		if c.full() {
			return Document{}, dom.ErrTooLarge
		}
	}
	return c.document(), nil
}

const headingBytes = 64

func (c *converter) paragraph(text string) {
	if text == "" || c.full() {
		return
	}
	if c.apart(); isLaidOut(text) {
		c.fenced(text, "")
		return
	}
	for line := range strings.Lines(text) {
		c.text(line)
		c.part(lineBreak)
	}
}

// isLaidOut reports whether a paragraph has columns, or lines that are indented further than its first.
func isLaidOut(text string) bool {
	margin := len(text) - len(strings.TrimLeft(text, " \t"))
	for line := range strings.Lines(text) {
		words := strings.TrimLeft(line, " \t")
		if len(line)-len(words) > margin && !isItem(text[margin:]) || strings.Contains(strings.TrimSpace(words), "   ") || strings.Contains(words, "\t") {
			return true
		}
	}
	return false
}

// isItem reports whether a text starts with a bullet or a number, after which prose is indented.
func isItem(text string) bool {
	first, _, _ := strings.Cut(text, " ")
	return strings.Trim(first, "-*•o0123456789.)") == ""
}
