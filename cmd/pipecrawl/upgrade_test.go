//go:build unix

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
)

// Version 0.1.0 left these, from a site whose links have unsorted parameters and
// session ids. Its keys of such URLs differ from today's. With oldArgs, it wrote
//
//	whole.ndjson           with -o
//	state, crawl.ndjson    with -n 5 --state state -o crawl.ndjson
//	database.sql           with -n 5 --state postgres://..., and then pg_dump --inserts
const oldCrawls = "../../testdata/queries-v1/"

var oldArgs = []string{oldCrawls + "site", "--exclude", "secret", "--with", "text"}

func oldFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(oldCrawls + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// isWhole checks that records are one for each page that version 0.1.0 finds, with its text.
func isWhole(t *testing.T, records string) {
	t.Helper()
	pages := func(records string) []string {
		p := &process{t: t}
		p.stdout.text.WriteString(records)
		return p.urls()
	}
	want := pages(oldFile(t, "whole.ndjson"))
	if diff := cmp.Diff(want, pages(records)); diff != "" || len(want) != 8 || strings.Count(records, `"text":"`) != len(want) {
		t.Errorf("pages (-want +got): %s\n%s", diff, records)
	}
}

func TestOldStateFolderResumes(t *testing.T) {
	t.Parallel()
	c := newKeptCrawl(t, oldArgs...)
	if err := os.CopyFS(filepath.Dir(c.state), os.DirFS(oldCrawls)); err != nil {
		t.Fatal(err)
	}
	before := c.written()
	c.start("-n", "6").exits(0) // the run after this one must keep to the old keys too
	if c.start().exits(0); !bytes.HasPrefix(c.written(), before) {
		t.Error("the first five records have changed")
	}
	isWhole(t, string(c.written()))
}

func TestOldDatabaseResumes(t *testing.T) {
	t.Parallel()
	db := pgtest.ForTest(t)
	conn, err := pgx.Connect(t.Context(), db.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	if _, err := conn.Exec(t.Context(), oldFile(t, "database.sql")); err != nil {
		t.Fatal(err)
	}
	export := func() *process { return launch(t, "export", "--state", db.URL).exits(0) }
	if got := export().urls(); len(got) != 5 {
		t.Errorf("before a worker has run, the export has %v", got)
	}
	for _, limit := range []string{"6", "100"} {
		launch(t, slices.Concat(oldArgs, []string{"--state", db.URL, "-n", limit})...).exits(0)
	}
	isWhole(t, export().stdout.String())
}

func TestOldRecordsOpen(t *testing.T) {
	t.Parallel()
	records := launch(t, append(slices.Clip(oldArgs), "--since", oldCrawls+"whole.ndjson")...).exits(0).stdout.String()
	if isWhole(t, records); strings.Count(records, `"change":"unchanged"`) != 8 || strings.Contains(records, `"reason"`) {
		t.Errorf("not every page was reached and unchanged:\n%s", records)
	}
	report := launch(t, "report", oldCrawls+"whole.ndjson").exits(0).stdout.String()
	if want := "Found 2 internal links to http://site.localhost/list.html?z=9&m=5&a=0\n"; !strings.Contains(report, want) {
		t.Errorf("no %q in:\n%s", want, report)
	}
}
