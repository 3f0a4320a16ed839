package markdown

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

const (
	maxColspan = 1000 // as in HTML
	slotBytes  = 8
)

// A grid is the cells of a table, with nil where another cell spans.
type grid struct {
	caption *html.Node
	rows    [][]*html.Node
	headed  bool // the first row is the header
}

// table writes n as a table, if it is one of data.
func (c *converter) table(n *html.Node) bool {
	var g grid
	if n.DataAtom == atom.Div {
		g = divGrid(n)
	} else if n.DataAtom == atom.Table && !isLayout(n) {
		g = c.tableGrid(n)
	}
	width := g.trim()
	if len(g.rows) < 2 || width < 2 && !g.headed {
		return false
	}
	if g.caption != nil {
		c.block(g.caption)
	}
	header := make([]*html.Node, width)
	if g.headed {
		copy(header, g.rows[0])
		g.rows = g.rows[1:]
	}
	c.row(header)
	c.line(newLine, "|"+strings.Repeat(" --- |", width))
	for _, row := range g.rows {
		if c.full() {
			break
		}
		c.row(row)
	}
	return true
}

// trim removes the rows and columns that show nothing, and returns the width.
func (g *grid) trim() (width int) {
	var used []bool
	var rows [][]*html.Node
	for y, row := range g.rows {
		used = append(used, make([]bool, max(len(row)-len(used), 0))...)
		shows := false
		for x, cell := range row {
			if cell != nil && dom.Find(cell, isVisible) != nil {
				used[x], shows = true, true
			}
		}
		if shows {
			rows = append(rows, row)
		} else if y == 0 {
			g.headed = false
		}
	}
	for y, row := range rows {
		rows[y] = row[:0]
		for x, cell := range row {
			if used[x] {
				rows[y] = append(rows[y], cell)
			}
		}
		width = max(width, len(rows[y]))
	}
	g.rows = rows
	return width
}

func (c *converter) row(cells []*html.Node) {
	c.line(newLine, "|")
	c.inCell = true
	for _, cell := range cells {
		c.out = append(c.out, ' ')
		if cell != nil {
			c.flatly("<br>", func() { c.children(cell) })
		}
		c.out = append(c.out, " |"...)
	}
	c.inCell = false
}

// isLayout reports whether a table only places things on the page: it says so,
// or it holds other tables or headings, or lists or code with no header above them.
func isLayout(table *html.Node) bool {
	headed := false
	return dom.HasWord(table, "role", "presentation") || dom.Find(table, func(n *html.Node) bool {
		switch n.DataAtom {
		case atom.Th, atom.Thead:
			headed = true
		case atom.Table:
			return true
		case atom.Pre, atom.Ul, atom.Ol:
			return !headed
		}
		return !headed && dom.HeadingLevel(n) > 0
	}) != nil
}

func (c *converter) tableGrid(table *html.Node) (g grid) {
	for part := range table.ChildNodes() {
		if part.DataAtom == atom.Caption {
			g.caption = part
			continue
		}
		var freeFrom []int // for each column, the row at which a span from above ends
		for tr := range part.ChildNodes() {
			if tr.DataAtom != atom.Tr || c.full() {
				continue
			}
			var row []*html.Node
			headers, y := true, len(g.rows)
			for cell := range tr.ChildNodes() {
				if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th || c.full() {
					continue
				}
				headers = headers && (cell.DataAtom == atom.Th || cell.FirstChild == nil)
				before := len(row)
				for len(row) < len(freeFrom) && freeFrom[len(row)] > y {
					row = append(row, nil)
				}
				x, end := len(row), y+span(cell, "rowspan")
				row = append(append(row, cell), make([]*html.Node, min(span(cell, "colspan"), maxColspan)-1)...)
				freeFrom = append(freeFrom, make([]int, max(len(row)-len(freeFrom), 0))...)
				for ; x < len(row); x++ {
					freeFrom[x] = end
				}
				c.spent += slotBytes * (len(row) - before)
			}
			if y == 0 {
				g.headed = headers || part.DataAtom == atom.Thead
			}
			g.rows = append(g.rows, row)
		}
	}
	return g
}

func span(cell *html.Node, attr string) int {
	n, _ := strconv.ParseInt(dom.Attr(cell, attr), 10, 16) // 0 if it is no number
	return max(int(n), 1)
}

// divGrid reads a table that a style sheet makes of a flat run of cells, as in
// javadoc. The header cells that it starts with tell its width.
func divGrid(div *html.Node) grid {
	var cells []*html.Node
	width := 0
	for n := range div.ChildNodes() {
		if dom.IsBlank(n) {
			continue
		}
		if width == len(cells) && (dom.HasWord(n, "class", "table-header") || dom.HasWord(n, "role", "columnheader")) {
			width++
		}
		if width == 0 || n.DataAtom != atom.Div {
			return grid{}
		}
		cells = append(cells, n)
	}
	if width < 2 || len(cells)%width != 0 {
		return grid{}
	}
	return grid{rows: slices.Collect(slices.Chunk(cells, width)), headed: true}
}
