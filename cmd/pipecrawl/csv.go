package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/table"
)

var pageColumns = []string{"status", "content_type", "title", "depth", "referrer", "location", "error.message"}

// formatFlags choose between NDJSON and CSV.
type formatFlags struct {
	format  choice
	columns []string
}

func (f *formatFlags) define(fs *pflag.FlagSet) {
	f.format = oneOf("ndjson", "csv")
	fs.Var(&f.format, "format", "ndjson, or csv with a row for each item, else for each page")
	fs.StringSliceVar(&f.columns, "columns", nil, "give the CSV these `NAMES`, such as url,price,page.title")
}

// isCSV checks the flags, and reports whether they ask for CSV.
func (f *formatFlags) isCSV() (bool, error) {
	for i := range f.columns {
		f.columns[i] = strings.TrimSpace(f.columns[i])
	}
	if f.format.word != "csv" && len(f.columns) > 0 {
		return false, usagef("--columns needs --format csv")
	}
	return f.format.word == "csv", nil
}

// writeCSV is like [crawl.stream], for the table that the flags describe.
func (f *formatFlags) writeCSV(c *crawl, path string) error {
	t, err := f.table(c)
	if err != nil {
		return err
	}
	if since := c.cmd.Flags().Lookup("since"); since.Changed && sameFile(since.Value.String(), path) {
		return usagef("--format csv cannot update the file of --since, which must hold records; name another --output")
	}
	if isStdout(path) {
		c.outputs, c.toStdout = append(c.outputs, t.Stream(c.Stdout)), true
		return nil
	}
	c.outputs, c.outputPath = append(c.outputs, t.File(path)), path
	c.edits = append(c.edits, func(p *pipecrawl.Pipeline) error {
		if c.stateDir == "" {
			return nil
		}
		// The step only keeps a resumed crawl from going on in another format.
		idle := stage.Func(func(context.Context, *stage.Page) error { return nil })
		return p.InsertBefore("emit", stage.Step{Name: "csv", Stage: idle, Settings: map[string]string{"--format": "csv"}})
	})
	return c.willWrite("--output", path)
}

// table returns the columns that were named, or else one for all that the other flags add.
func (f *formatFlags) table(c *crawl) (table.Table, error) {
	given := c.cmd.Flags().Changed
	t := table.Table{Columns: f.columns, ItemsOnly: given("each")}
	if t.ItemsOnly && c.Skips {
		return t, usagef("--skips does not work with --each and --format csv: a skipped URL has no item to make a row of")
	}
	var selected []string
	for _, spec := range c.values("select") {
		name, _, _ := strings.Cut(spec, "=")
		selected = append(selected, strings.TrimSuffix(strings.TrimSpace(name), "[]"))
	}
	for _, column := range f.columns {
		if !t.InRecords(column) && !slices.Contains(selected, column) && !given("exec") {
			return t, usagef("--columns: no --select is named %q; a key of the record is written like page.title", column)
		}
	}
	if len(f.columns) > 0 {
		return t, nil
	}
	ofPage := func(keys ...string) {
		for _, key := range keys {
			if key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_"); slices.Contains(selected, key) || t.ItemsOnly && key != "url" {
				key = "page." + key
			}
			t.Columns = append(t.Columns, key)
		}
	}
	if ofPage("url"); !t.ItemsOnly {
		ofPage(pageColumns...)
	}
	t.Columns = append(t.Columns, selected...)
	ofPage(c.values("with")...)
	if given("since") {
		ofPage("change")
	}
	if c.Skips {
		ofPage("reason", "detail")
	}
	if given("exec") {
		t.Columns = append(t.Columns, table.Other)
	}
	return t, nil
}

// values returns those of a repeatable flag.
func (c *crawl) values(flag string) []string {
	if list, ok := c.cmd.Flags().Lookup(flag).Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return nil
}

// converter returns a writer that takes NDJSON, and writes it to w in the chosen format.
func (f *formatFlags) converter(w io.Writer) (io.Writer, error) {
	if isCSV, err := f.isCSV(); err != nil || !isCSV {
		return w, err
	} else if len(f.columns) == 0 {
		return nil, usagef("--format csv needs --columns here, such as url,name,price")
	}
	return &csvWriter{w: w, encoder: table.Encoder{Table: table.Table{Columns: f.columns}}}, nil
}

// A csvWriter makes of records the rows that their crawl would have.
type csvWriter struct {
	w       io.Writer
	encoder table.Encoder
	partial []byte
}

func (c *csvWriter) Write(records []byte) (int, error) {
	c.partial = append(c.partial, records...)
	end := bytes.LastIndexByte(c.partial, '\n') + 1
	var rows []byte
	for record := range bytes.Lines(c.partial[:end]) {
		var r struct {
			MadeWith []string `json:"made_with"`
		}
		_ = json.Unmarshal(record, &r) // a program may have left it out
		c.encoder.ItemsOnly = slices.ContainsFunc(r.MadeWith, func(option string) bool { return strings.HasPrefix(option, "--each ") })
		rows = append(rows, c.encoder.Encode(record)...)
	}
	c.partial = append(c.partial[:0], c.partial[end:]...)
	_, err := c.w.Write(rows)
	return len(records), err
}
