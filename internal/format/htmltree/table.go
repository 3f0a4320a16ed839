package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (b *builder) textInTable(text string) {
	if b.top().mode == inColumns {
		blank := skip(text, 0, space)
		if b.addText(text[:blank]); blank == len(text) {
			return
		}
		text = text[blank:]
		b.pop()
	}
	if b.top().kind&fosters != 0 && isBlank(text) {
		if !b.lean {
			b.addText(text)
		}
		return
	}
	b.fostering = true
	b.textInFlow(text)
	b.fostering = false
}

// fold makes one node of a cell that has only words in it, and nothing like a formula.
func (b *builder) fold(cell *html.Node) {
	text := cell.FirstChild
	if text != nil && text == cell.LastChild && text.Type == html.TextNode && len(cell.Attr) == 0 && b.joined[text] == nil &&
		strings.TrimSpace(text.Data) != "" && !strings.Contains(text.Data, `\`) {
		cell.Type, cell.Data, cell.FirstChild, cell.LastChild = html.TextNode, text.Data, nil, nil
		b.nodes.giveBack(text)
	}
}

// startInTable takes a table part anywhere, or any start tag between a table's cells.
func (b *builder) startInTable() {
	t := &b.tag
	if t.kind&tablePart != 0 {
		b.startTablePart()
		return
	}
	if b.top().mode == inColumns && t.atom != atom.Template && t.atom != atom.Html {
		b.pop()
	}
	switch {
	case t.atom == atom.Table:
		b.closeAt(b.inTableScope(atom.Table))
		b.startTag()
	case t.atom == atom.Script, t.atom == atom.Style, t.atom == atom.Template:
		b.startInFlow()
	case t.atom == atom.Input && strings.EqualFold(t.attr("type"), "hidden"):
		b.insert()
	case t.atom == atom.Form:
		if b.form == nil && !b.inTemplate() {
			b.form = b.insert()
			b.pop()
		}
	default:
		b.fostering = true
		b.startInFlow()
		b.fostering = false
	}
}

// startTablePart closes and opens elements until the part has its proper parent.
func (b *builder) startTablePart() {
	parent := inTable
	switch b.tag.atom {
	case atom.Td, atom.Th:
		parent = inRow
	case atom.Tr:
		parent = inSection
	case atom.Col:
		parent = inColumns
	}
	for {
		mode := b.top().mode
		if mode == inFlow {
			b.hard = b.hard || b.inTemplate()
			return
		}
		b.hard = b.hard || mode == inCaption && b.tag.atom == atom.Th // which x/net/html ignores
		i := b.innermostTablePart()
		b.open = b.open[:i+1]
		switch {
		case mode == parent:
			b.insert()
			return
		case mode == inTable && parent == inColumns:
			b.imply(atom.Colgroup)
		case mode == inTable:
			b.imply(atom.Tbody)
		case mode == inSection && parent == inRow:
			b.imply(atom.Tr)
		default:
			b.closeAt(i)
		}
	}
}

func (b *builder) innermostTablePart() int {
	i := len(b.open) - 1
	for b.open[i].kind&(tablePart|fosters) == 0 {
		i--
	}
	return i
}

// endInTable is like startInTable, for an end tag.
func (b *builder) endInTable() {
	t := &b.tag
	if b.top().mode == inColumns && t.atom != atom.Col && t.atom != atom.Colgroup && t.atom != atom.Template {
		b.pop()
	}
	if t.kind&(tablePart|fosters) == 0 {
		b.fostering = true
		b.endInFlow()
		b.fostering = false
	} else if i := b.inTableScope(t.atom); i > 0 {
		if inner := b.innermostTablePart(); inner > i {
			b.closeAt(inner) // a cell takes its formatting with it
		}
		b.closeAt(i)
	}
}
