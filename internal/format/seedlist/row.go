package seedlist

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	errNoURL   = errors.New("is not a URL; write http:// before a host name that has no dot")
	errSeveral = errors.New(`has several URLs; put one on each line, or name their column "url" in a header`)
	errSpace   = errors.New(`has a space; write it as %20 in a URL, or start a comment with " #"`)
	errProse   = errors.New("has more than a URL; put the URL alone on its line, or in a cell of its own")
	errUnclear = errors.New("does not show where its URL ends; put quotes around the URL")
)

// bullet is the mark of an item in a list that was written as prose.
var bullet = regexp.MustCompile(`^(?:[-*•]|\d+[.)]) +`)

// find returns the URL in a row that no header describes.
func find(row string) (string, error) {
	row = strings.TrimFunc(row, isBlank)
	if !strings.ContainsFunc(row, func(c rune) bool { return c <= ' ' || c == ',' || c == ';' || c > '~' }) && isURL(row) {
		return row, nil
	}
	row = row[len(bullet.FindString(row)):]
	cell, err := pick(uncomment(row))
	if errors.Is(err, errNoURL) {
		return pick(row) // the "#" was in a cell before the URL
	}
	return cell, err
}

// pick returns the URL of a row that is one URL, or cells of which one is.
func pick(row string) (string, error) {
	row = strings.TrimRightFunc(row, func(c rune) bool { return isBlank(c) || c == ',' || c == ';' })
	if inner, ok := unquote(row); ok && isURL(inner) {
		return inner, nil
	}
	first := row
	if i := strings.IndexAny(row, ",;"); i >= 0 && !inPassword(row, i) {
		if first = row[:i]; !strings.ContainsAny(afterScheme(first), "/?#") {
			return pickCell(row) // no host holds a separator
		}
	}
	if isURL(first) && !strings.Contains(row, "\t") {
		return leadingURL(row)
	}
	return pickCell(row)
}

// leadingURL returns the URL that starts a row. Commas and semicolons are legal
// in a URL, so one ends it only where a space or a quote shows that.
func leadingURL(row string) (string, error) {
	end := strings.IndexFunc(row, isBlank)
	for _, opening := range []string{`,"`, `;"`} {
		// Not the JSON in a query, as in ?ids=["a","b"].
		if i := strings.Index(row, opening); i >= 0 && i == strings.IndexByte(row, '"')-1 && (end < 0 || i < end) {
			end = i + 1
		}
	}
	if end < 0 {
		return row, nil
	}
	head, rest := row[:end], strings.TrimLeftFunc(row[end:], isBlank)
	if strings.IndexAny(rest, ",;") == 0 {
		head, rest = head+rest[:1], rest[1:]
	}
	switch last := strings.LastIndexAny(head, ",;"); {
	case slices.ContainsFunc(strings.Fields(rest), hasScheme):
		return "", errSeveral
	case last < 0:
		return "", errSpace
	case last == strings.IndexAny(head, ",;"):
		return pickCell(row)
	case last == len(head)-1 && strings.HasPrefix(row[end:], " ") && !strings.ContainsAny(rest, ",;"):
		return head[:last], nil
	}
	return "", errUnclear
}

// pickCell splits a row and returns its one URL.
func pickCell(row string) (string, error) { return onlyURL(row, split(row, separatorOf(row))) }

// onlyURL returns the one URL among a row's cells. A cell with a scheme goes
// before one that only looks like a host, as "Node.js" does.
func onlyURL(row string, cells []string) (string, error) {
	urls := slices.DeleteFunc(cells, func(cell string) bool { return !isURL(cell) })
	if slices.ContainsFunc(urls, hasScheme) {
		urls = slices.DeleteFunc(urls, func(cell string) bool { return !hasScheme(cell) })
	}
	switch urls = slices.Compact(urls); {
	case len(urls) == 1:
		return urls[0], nil
	case len(urls) > 1:
		return "", errSeveral
	case strings.Contains(row, "://"):
		return "", errProse
	}
	return "", errNoURL
}

// separatorOf returns a tab if the row has one, else the separator just before
// its URL, else the first one outside quotes.
func separatorOf(row string) rune {
	if strings.Contains(row, "\t") {
		return '\t'
	}
	if before, _, ok := strings.Cut(row, "://"); ok {
		if i := strings.LastIndexAny(before, ",;"); i >= 0 {
			return rune(row[i])
		}
	}
	quoted := false
	for _, c := range row {
		if c == '"' {
			quoted = !quoted
		} else if !quoted && (c == ',' || c == ';') {
			return c
		}
	}
	return ','
}

// uncomment cuts s at the first "#" that follows white space outside quotes.
func uncomment(s string) string {
	quoted, spaced := false, false
	for i, c := range s {
		if c == '#' && spaced && !quoted {
			return strings.TrimRightFunc(s[:i], isBlank)
		}
		quoted, spaced = quoted != (c == '"'), isBlank(c)
	}
	return s
}

// unquote takes off the quotes or angle brackets that enclose all of s.
func unquote(s string) (string, bool) {
	var text string
	if strings.HasPrefix(s, `"`) && strings.Contains(s, `\`) && json.Unmarshal([]byte(s), &text) == nil {
		return text, true // as jq writes it
	}
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"<", ">"}, {"“", "”"}, {"‘", "’"}, {"`", "`"}} {
		if inner, ok := strings.CutPrefix(s, pair[0]); ok {
			if inner, rest, ok := strings.Cut(inner, pair[1]); ok && rest == "" {
				return strings.TrimFunc(inner, isBlank), true
			}
		}
	}
	return s, false
}
