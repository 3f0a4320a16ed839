// Package table writes a crawl's records as CSV, with a row for each item or page.
//
// The columns are fixed before the first row, so the rows stream. A cell that a
// spreadsheet would take for a formula gets a ' before it.
package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
)

// Other is the column that holds, as JSON, the keys that have no column: those
// of the item, of the record's fields, and those that a program has added to it.
const Other = "other"

// A Table says what rows to make of records. A page has a row for each of its
// items, or else one of its own. A row with nothing in it is left out.
type Table struct {
	// Columns are keys of the item. In a page's row they are keys of its fields, or else
	// of its record. "url" is the page's, unless the item has one. A name with dots is
	// a path into the record, such as data.price or meta.author; so is page.title.
	Columns []string
	// ItemsOnly gives no row to a page without items.
	ItemsOnly bool
}

type object = map[string]json.RawMessage

// recordKeys are those that a record has fields for.
var recordKeys = func() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[stage.Record]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}()

// InRecords reports whether a column needs no item or field of its name.
func (t Table) InRecords(column string) bool {
	key, _, _ := strings.Cut(strings.TrimPrefix(column, "page."), ".")
	return slices.Contains(recordKeys, key) && (!t.ItemsOnly || key != column || key == "url")
}

// Header returns the first line.
func (t Table) Header() []byte { return encode([][]string{t.Columns}) }

// Rows returns the lines for a record, which is given as its JSON.
func (t Table) Rows(line []byte) []byte {
	var record, fields object
	var items []object
	// What is not of the usual shape counts as missing.
	_ = json.Unmarshal(line, &record)
	_ = json.Unmarshal(record["fields"], &fields)
	_ = json.Unmarshal(record["items"], &items)
	if record["location"] != nil {
		delete(record, "data") // it is in the row of the redirect's target
	}
	if len(items) == 0 && !t.ItemsOnly {
		items = []object{nil}
	}
	ofPage := make([]json.RawMessage, len(t.Columns))
	for i, column := range t.Columns {
		if ofPage[i] = fields[column]; ofPage[i] == nil {
			ofPage[i] = lookup(record, strings.TrimPrefix(column, "page."))
		}
	}
	var rows [][]string
	for _, item := range items {
		row := make([]string, len(t.Columns))
		for i, column := range t.Columns {
			value := item[column]
			// An item without a title must not get the page's.
			if value == nil && (item == nil || column == "url" || strings.Contains(column, ".") || !slices.Contains(recordKeys, column)) {
				value = ofPage[i]
			}
			if value == nil && column == Other {
				value = t.other(record, fields, item)
			}
			row[i] = text(value)
		}
		if slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			rows = append(rows, row)
		}
	}
	return encode(rows)
}

func lookup(o object, path string) json.RawMessage {
	key, rest, nested := strings.Cut(path, ".")
	if o[path] != nil || !nested {
		return o[path]
	}
	var inner object
	_ = json.Unmarshal(o[key], &inner) // what is no object has no keys
	return lookup(inner, rest)
}

func (t Table) other(record, fields, item object) json.RawMessage {
	rest := maps.Clone(record)
	maps.DeleteFunc(rest, func(key string, _ json.RawMessage) bool { return key != "data" && slices.Contains(recordKeys, key) })
	maps.Copy(rest, fields)
	maps.Copy(rest, item)
	maps.DeleteFunc(rest, func(key string, _ json.RawMessage) bool { return slices.Contains(t.Columns, key) })
	if len(rest) == 0 {
		return nil
	}
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(rest) // it was JSON before
	return bytes.TrimSpace(b.Bytes())
}

// text returns a string as it is, an array of them with one on each line, and anything else as JSON.
func text(value json.RawMessage) string {
	var one string
	var many []string
	switch {
	case value == nil || json.Unmarshal(value, &one) == nil:
		return one
	case json.Unmarshal(value, &many) == nil:
		return strings.Join(many, "\n")
	}
	return string(value)
}

func encode(rows [][]string) []byte {
	var b bytes.Buffer
	w := csv.NewWriter(&b)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i := range row {
			cells[i] = plain.Cell(row[i])
		}
		_ = w.Write(cells) // a buffer takes everything
	}
	w.Flush()
	return b.Bytes()
}
