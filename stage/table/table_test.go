package table_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/table"
)

func TestRows(t *testing.T) {
	for _, c := range []struct {
		columns      string
		itemsOnly    bool
		record, want string
	}{
		{"url a b", true, `{"url":"u","items":[{"a":"1","b":null},{"a":["x","y"],"b":1.10}]}`, "u,1,\nu,\"x\ny\",1.10\n"},
		{"url a", true, `{"url":"u"}`, ""},
		{"url title page.title page.url", false, `{"url":"u","title":"T","items":[{"url":null},{"title":"t"}]}`, ",,T,u\nu,t,T,u\n"},
		{"url status title none", false, `{"url":"u","status":200,"title":"T","fields":{"title":["own"],"none":[]}}`, "u,200,own,\n"},
		{"data.a meta.open_graph.a.b meta", false, `{"data":{"a":true},"meta":{"open_graph":{"a.b":"c"}}}`, `true,c,"{""open_graph"":{""a.b"":""c""}}"` + "\n"},
		{"data.a", false, `{"data":{"a":1},"location":"elsewhere"}`, ""},
		{"data.a", false, `{"data":7}`, ""},
		{"a other", false, `{"url":"u","mine":1,"fields":{"f":2},"items":[{"a":1,"b":"<"}]}`, `1,"{""b"":""<"",""f"":2,""mine"":1}"` + "\n"},
		{"a", true, `{"items":[{"a":"=1+1"},{"a":"-1.5"},{"a":"a,\"b\""}]}`, "'=1+1\n-1.5\n\"a,\"\"b\"\"\"\n"},
	} {
		if got := (table.Table{Columns: strings.Fields(c.columns), ItemsOnly: c.itemsOnly}).Rows([]byte(c.record)); string(got) != c.want {
			t.Errorf("%s of %s: got %q, want %q", c.columns, c.record, got, c.want)
		}
	}
}

// The workers of a shared crawl append to their files.
func TestAFileThatIsAddedToHasOneHeader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	for range 2 {
		f := table.File(path, "url")
		if _, err := f.Open(&frontier.Saved{Shared: true}); err != nil || f.Write(&stage.Page{Record: stage.Record{URL: "u"}}) != nil || f.Flush() != nil || f.Close(true) != nil {
			t.Fatal("cannot write", err)
		}
	}
	if _, err := table.File(path, "url", "title").Open(&frontier.Saved{Shared: true}); err == nil {
		t.Error("other columns were accepted")
	}
	if got, _ := os.ReadFile(path); string(got) != "url\nu\nu\n" {
		t.Errorf("got %q", got)
	}
}
