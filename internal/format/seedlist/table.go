package seedlist

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// separators are what spreadsheets put between cells, the surest first.
const separators = "\t,;"

// A table is the layout that a header row gives to the rows below it.
type table struct {
	separator rune
	width     int
	column    int // of the URLs, from 0; -1 if the header does not say
}

// header reports whether row is a header: it has no URL, and either names a
// column of them or is the first row and has cells in a way that prose has not.
// The table is nil for a single column.
func header(row string, first bool) (*table, bool) {
	var t *table
	best := 0
	for _, separator := range separators {
		cells := split(row, separator)
		// Beside a column "url", a name such as "error.message" is no host.
		named := first && slices.ContainsFunc(cells, func(cell string) bool { return strings.EqualFold(cell, "url") })
		if strings.Contains(row, "://") || !named && slices.ContainsFunc(cells, isURL) {
			return nil, false
		}
		if first && t == nil && len(cells) > 1 && cells[1] != "" && !strings.Contains(row, string(separator)+" ") {
			t = &table{separator, len(cells), -1}
		}
		for i, cell := range cells {
			if rank := nameRank(cell); rank > best || rank > 0 && rank == best && len(cells) > t.width {
				t, best = &table{separator, len(cells), i}, rank
			}
		}
	}
	if t != nil && t.width == 1 {
		return nil, true
	}
	return t, t != nil
}

// nameRank says how surely a column of this name holds the URLs; 0 is not at all.
func nameRank(name string) int {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) })
	if len(words) == 0 || len(words) > 3 {
		return 0
	}
	rank := 0
	switch words[len(words)-1] {
	case "url", "urls", "uri", "uris":
		rank = 6
	case "link", "links", "href", "hrefs", "loc", "locs", "website", "websites", "homepage", "homepages", "seed", "seeds":
		rank = 4
	case "address", "addresses", "domain", "domains", "host", "hosts", "hostname", "hostnames", "site", "sites", "page", "pages":
		rank = 2
	default:
		return 0
	}
	if len(words) > 1 { // "Image URL" yields to "URL" and to "Link"
		return rank - 1
	}
	return rank + 2
}

// cell returns the URL in a row of the table.
func (t *table) cell(row string) (string, error) {
	cells := split(row, t.separator)
	if len(cells) == 1 {
		return find(row)
	}
	if len(cells) > t.width && slices.ContainsFunc(cells[t.width:], func(cell string) bool { return cell != "" }) {
		return "", fmt.Errorf("has more cells than the header; put quotes around a cell that holds %q", t.separator)
	}
	if t.column < 0 {
		return onlyURL(row, cells)
	}
	if t.column < len(cells) {
		if cell := uncomment(cells[t.column]); isURL(cell) {
			return cell, nil
		}
	}
	return "", fmt.Errorf("has no URL in column %d", t.column+1)
}

// split returns the trimmed and unquoted cells of a row.
func split(row string, separator rune) []string {
	cells := strings.Split(row, string(separator))
	if slices.ContainsFunc(cells, needsParser) {
		r := csv.NewReader(strings.NewReader(row))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
		if quoted, err := r.Read(); err == nil {
			cells = quoted
		}
	}
	for i, cell := range cells {
		cells[i], _ = unquote(strings.TrimFunc(cell, isBlank))
	}
	return cells
}

// needsParser reports whether a piece of a row has quotes other than one pair
// around it. Most rows have none, and a csv.Reader is costly to make.
func needsParser(piece string) bool {
	n := strings.Count(piece, `"`)
	return n > 0 && (n != 2 || piece[0] != '"' || piece[len(piece)-1] != '"')
}
