// Package seedlist reads lists of seed URLs as people save them: one a line,
// a spreadsheet's CSV or TSV export, or pipecrawl's own NDJSON.
package seedlist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxRow bounds a line that is not a JSON record.
const maxRow = 1 << 20

// Read yields each seed, as urlx.Seed returns it, as soon as its line is read.
// A bad line yields a [*records.LineError], which holds no password and no control
// character. Any other error is from r, and is the last thing yielded.
//
// A first line that has no URL is passed over as a title, unless the list has
// nothing else.
func Read(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var (
			l       list
			title   error
			started bool // whether anything was yielded
		)
		lines := newLineReader(r)
		for n := 1; ; n++ {
			line, err := lines.next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				yield("", fmt.Errorf("reading line %d: %w", n, err))
				return
			}
			first := !l.begun
			seed, err := l.seed(line)
			if err != nil {
				err = &records.LineError{Number: n, Err: err}
			}
			if first && errors.Is(err, errNoURL) {
				title = err
			} else if seed != "" || err != nil {
				started = true
				if !yield(seed, err) {
					return
				}
			}
		}
		if !started && title != nil {
			yield("", title)
		}
	}
}

// A list is what the lines so far have shown about those to come.
type list struct {
	table  *table // set by a header row
	begun  bool   // whether a row has come
	seeded bool   // whether a seed was found, after which no header can come
}

// seed returns the seed on a line, or "" if the line is not meant to have one.
func (l *list) seed(line []byte) (string, error) {
	if len(line) > maxLine {
		return "", fmt.Errorf("longer than %d MiB", maxLine>>20)
	}
	if record := bytes.TrimFunc(line, isBlank); l.table == nil && bytes.HasPrefix(record, []byte("{")) {
		l.begun, l.seeded = true, true
		return recordSeed(record)
	}
	if len(line) > maxRow {
		return "", fmt.Errorf("longer than %d MiB; put one URL on each line", maxRow>>20)
	}
	row := string(line)
	cell, err := l.cell(row)
	if err != nil {
		return "", fmt.Errorf("%s %w", show(row), err)
	}
	if cell == "" {
		return "", nil
	}
	l.seeded = true
	seed, err := urlx.Seed(cell)
	if err != nil && strings.Count(cell, "@") < strings.Count(row, "@") {
		// The cell may be a piece of a password, which urlx cannot know.
		return "", fmt.Errorf("%s is not a valid http or https URL", show(row))
	}
	return seed, err
}

// cell returns the part of row that is its URL. Its errors read as predicates.
func (l *list) cell(row string) (cell string, err error) {
	content := strings.TrimFunc(row, func(c rune) bool { return isBlank(c) || c == ',' || c == ';' || c == '"' })
	if content == "" {
		return "", nil
	}
	// In "#,url" the mark is the name of a column.
	if content[0] == '#' && strings.IndexAny(content, separators+`"`) != 1 {
		return "", nil
	}
	first := !l.begun
	l.begun = true
	if !l.seeded {
		if t, ok := header(row, first); ok {
			l.table = t
			return "", nil
		}
	}
	switch {
	case content[0] == '#':
		return "", nil
	case l.table != nil:
		cell, err = l.table.cell(row)
	default:
		cell, err = find(row)
	}
	if strings.ContainsRune(row, 0) || !utf8.ValidString(cell) {
		return "", errors.New("is not UTF-8 text; save the list as UTF-8")
	}
	return cell, err
}

// recordSeed returns the seed of an NDJSON record, or "" for the skip record
// of a link that could never be fetched.
func recordSeed(line []byte) (string, error) {
	var record struct {
		URL    string `json:"url"`
		Reason string `json:"reason"`
	}
	if err := json.Unmarshal(line, &record); err != nil {
		return "", fmt.Errorf("not a whole JSON record (jq needs -c): %w", err)
	}
	if record.Reason == "invalid" || record.Reason == "scheme" {
		return "", nil
	}
	if record.URL == "" {
		return "", errors.New(`the JSON record has no "url"`)
	}
	return urlx.Seed(record.URL)
}

// show quotes the start of a row, less all that could be a password.
func show(row string) string {
	if i := strings.LastIndexByte(row, '@'); i >= 0 {
		row = "..." + row[i:]
	}
	return fmt.Sprintf("%.80q", strings.TrimFunc(row, isBlank))
}

// isBlank also knows the invisible characters that pasted text and joined files hold.
func isBlank(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' || c == '\u200b' }
