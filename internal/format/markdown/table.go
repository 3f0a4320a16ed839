package markdown

import (
	"math"
	"slices"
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
	if g.headed && g.isMostlyCode() {
		c.records(g.rows[0], g.rows[1:])
		return true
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

// isMostlyCode reports whether half of the rows under the header have code of several lines.
func (g *grid) isMostlyCode() bool {
	rows := 0
	for _, row := range g.rows {
		if slices.ContainsFunc(row, func(cell *html.Node) bool { return cell != nil && dom.Find(cell, isLongCode) != nil }) {
			rows++
		}
	}
	return 2*rows >= len(g.rows)-1
}

func isLongCode(n *html.Node) bool {
	return n.DataAtom == atom.Pre && strings.Contains(dom.Verbatim(n), "\n")
}

// records writes each cell as blocks under its header, since a cell cannot hold lines of code.
func (c *converter) records(header []*html.Node, rows [][]*html.Node) {
	for y, row := range rows {
		for x := 0; x < max(len(header), len(row)) && !c.full(); x++ {
			filled := x < len(row) && shows(row[x])
			if x < len(header) && header[x] != nil && (y == 0 || filled && len(header) > 1) {
				c.apart()
				c.emphasis(bold, func() { c.children(header[x]) })
			}
			if c.spent++; filled {
				c.block(row[x])
			}
		}
	}
}

// trim removes the rows and columns that show nothing, and returns the width.
func (g *grid) trim() (width int) {
	var used []bool
	rows := g.rows[:0]
	for y, row := range g.rows {
		used = append(used, make([]bool, max(len(row)-len(used), 0))...)
		filled := false
		for x, cell := range row {
			if shows(cell) {
				used[x], filled = true, true
			}
		}
		if filled {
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
			row := make([]*html.Node, 0, len(freeFrom))
			headers, y := true, len(g.rows)
			for cell := range tr.ChildNodes() {
				if cell.DataAtom != atom.Td && cell.DataAtom != atom.Th || c.full() {
					continue
				}
				headers = headers && (cell.DataAtom == atom.Th || cell.Type == html.ElementNode && cell.FirstChild == nil)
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
	n, _ := dom.Number(cell, attr)
	return min(max(n, 1), math.MaxInt16)
}

// divGrid reads a table that a style sheet makes of a flat run of cells, as in
// javadoc. The header cells that it starts with tell its width.
func divGrid(div *html.Node) grid {
	var cells []*html.Node
	width := 0
	if div.FirstChild == div.LastChild {
		return grid{}
	}
	for n := range div.ChildNodes() {
		if dom.IsBlank(n) {
			continue
		}
		if n.DataAtom != atom.Div {
			return grid{}
		}
		if width == len(cells) && (dom.HasWord(n, "class", "table-header") || dom.HasWord(n, "role", "columnheader")) {
			width++
		}
		if width == 0 {
			return grid{}
		}
		cells = append(cells, n)
	}
	if width < 2 || len(cells)%width != 0 {
		return grid{}
	}
	return grid{rows: slices.Collect(slices.Chunk(cells, width)), headed: true}
}
