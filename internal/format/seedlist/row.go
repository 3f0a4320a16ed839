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
	errUnclear = errors.New(`does not show where its URL ends; put quotes around the URL, or give the list a header such as "url,title"`)
)

// bullet is the mark of an item in a list that was written as prose.
var bullet = regexp.MustCompile(`^(?:[-*•]|\d+[.)]) +`)

// separatorInPassword matches http://me:p,w@a.test, which may as well be two cells.
var separatorInPassword = regexp.MustCompile(`^(?:\w+://)?[^/\s,;"]*:[^/\s@]*[,;][^/\s]*@`)

// find returns the URL in a row that no header describes.
func find(row string) (string, error) {
	row = strings.TrimFunc(row, isBlank)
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
	first, _, _ := strings.Cut(strings.ReplaceAll(row, ";", ","), ",")
	switch {
	case strings.Contains(row, "\t"):
	case separatorInPassword.MatchString(row):
		return "", errUnclear
	case isURL(first) && (first == row || strings.ContainsAny(afterScheme(first), "/?#")): // no host holds a separator
		return wholeRow(row)
	}
	return onlyURL(row, split(row, separatorOf(row)))
}

// wholeRow returns a row that begins with a URL as that URL, in which commas and
// semicolons are legal, unless a space or a quoted cell shows that there is more.
func wholeRow(row string) (string, error) {
	words := strings.FieldsFunc(row, isBlank)
	beforeQuote, _, quoted := strings.Cut(row, `"`)
	switch {
	case len(words) == 1 && (!quoted || strings.TrimRight(beforeQuote, ",;") == beforeQuote):
		return row, nil
	case slices.ContainsFunc(words[1:], hasScheme):
		return "", errSeveral
	case strings.ContainsAny(row, ",;"):
		return "", errUnclear
	}
	return "", errSpace
}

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
