//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
)

const projectRoot = "../.."

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// TestDocs runs each page's sh blocks in turn, in a folder with the sample site,
// and compares their stdout with the output block that follows, if one does. It
// builds each Go program, and runs it on that site.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob(projectRoot + "/docs/*.md")
	for _, page := range append(pages, projectRoot+"/README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			dir := t.TempDir()
			if err != nil || os.CopyFS(dir+"/testdata", os.DirFS(projectRoot+"/testdata")) != nil {
				t.Fatal("cannot set up", page)
			}
			blocks := append(fenced.FindAllStringSubmatch(string(text), -1), []string{"", "", ""})
			for i, block := range blocks {
				switch kind, code := block[1], block[2]; {
				case kind == "go" && strings.HasPrefix(code, "package main") && filepath.Base(page) != "scraping.md": // that has its own test
					runProgram(t, dir, code)
				case kind == "sh":
					if got, next := runScript(t, dir, code), blocks[i+1]; next[1] == "output" && got != next[2] {
						t.Errorf("%s\ngave:\n%s\nand the page says:\n%s", code, got, next[2])
					}
				}
			}
		})
	}
}

func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(os.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return string(out)
}

func runScript(t *testing.T, dir, script string) string {
	for word, program := range map[string]string{"jq ": "jq", "python3 ": "python3", "duckdb ": "duckdb", "sqlite3 ": "sqlite3", "--render": "chromium", "": "bash"} {
		if _, err := exec.LookPath(program); err != nil && strings.Contains(script, word) {
			sitetest.Missing(t, program)
		}
	}
	return output(t, dir, "bash", "-eo", "pipefail", "-c", strings.ReplaceAll(script, "go run ./cmd/pipecrawl", "pipecrawl"))
}

func buildProgram(t *testing.T, dir, code string) string {
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "program")
	if err := os.WriteFile(source, []byte(code), 0o644); err != nil {
		t.Fatal(err)
	}
	output(t, projectRoot, "go", "build", "-o", program, source)
	return program
}

func runProgram(t *testing.T, dir, code string) {
	program := buildProgram(t, dir, code)
	site := sitetest.Serve(t, sitetest.Routes{"*": http.FileServer(http.Dir(dir + "/testdata/site")).ServeHTTP})
	got := output(t, dir, program, site.URL)
	written, _ := os.ReadFile(filepath.Join(dir, "pages.ndjson")) // if the program writes one
	if got += string(written); !strings.Contains(got, "/guide/brewing.html") {
		t.Errorf("the program gave:\n%s", got)
	}
}

// The schema has every field that a record can have, and accepts real records.
func TestSchema(t *testing.T) {
	const path = projectRoot + "/docs/record.schema.json"
	schema, err := jsonschema.NewCompiler().Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	compareFields(t, schema, reflect.TypeFor[stage.Record]())

	site := sitetest.Serve(t, sitetest.Routes{
		"/": sitetest.HTML(`<html lang=en><meta name=robots content=noindex><meta property=og:title content=T><title>T</title>
			<script type=application/ld+json>{}</script><h1 id=h>H</h1><a href="moved#x">a</a><a href=moved rel=next></a>
			<a href=loop></a><a href=absent></a><a href="http://["></a><a href=//other.test></a>`, "Etag", `"1"`),
		"/moved": sitetest.Redirect(302, "/"),
		"/loop":  sitetest.Redirect(302, "/loop"),
	})
	dir := t.TempDir()
	args := []string{site.URL, "--skips", "--with", "headers,body,text,markdown,meta,link-details", "--select", "h=h1"}
	first := output(t, dir, "pipecrawl", args...)
	if err := os.WriteFile(filepath.Join(dir, "first"), []byte(first), 0o644); err != nil {
		t.Fatal(err)
	}
	records := slices.Collect(strings.Lines(first + output(t, dir, "pipecrawl", append(args, "--since", "first")...)))
	for _, line := range records {
		var record any
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(record); err != nil {
			t.Errorf("%s%v", line, err)
		}
	}
	if len(records) != 12 {
		t.Errorf("%d records, want 12:\n%s", len(records), records)
	}
}

func compareFields(t *testing.T, schema *jsonschema.Schema, of reflect.Type) {
	if of.Kind() == reflect.Slice && schema.Items2020 != nil {
		of, schema = of.Elem(), schema.Items2020
	} else if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct {
		return
	}
	var names []string
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			if names = append(names, name); schema.Properties[name] != nil {
				compareFields(t, schema.Properties[name], field.Type)
			}
		}
	}
	if want := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(slices.Sorted(slices.Values(names)), want) {
		t.Errorf("%v has the fields %v, and the schema %v", of, names, want)
	}
}
