package settings

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func TestRead(t *testing.T) {
	const file = `# A comment
pages = 10_000
list = [
  "thé", # why
  '\.pdf$', 0.5,
]
pairs = {z = "1_0", a.b = true}

[hosts."a.test"]
none = []
`
	want := []Entry{
		{2, []string{"pages"}, []string{"10000"}},
		{3, []string{"list"}, []string{"thé", `\.pdf$`, "0.5"}},
		{7, []string{"pairs", "z"}, []string{"1_0"}},
		{7, []string{"pairs", "a", "b"}, []string{"true"}},
		{10, []string{"hosts", "a.test", "none"}, nil},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, text := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), utf16} {
		got, err := Read(strings.NewReader(text))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestReadNamesTheFault(t *testing.T) {
	for text, want := range map[string][2]string{
		"a = 1\na = 2":                 {"line 2: ", "already"},
		"\ndelay = 2s":                 {"line 2: ", "in quotes"},
		`exclude = "\.pdf"`:            {"line 1: ", "single quotes"},
		"\n\n[[hosts]]":                {"line 3: ", "single brackets"},
		"a =\u00a01":                   {"line 1: ", "no-break space"},
		"a = [[1]]":                    {"line 1: ", "only text"},
		"a = \"th\xe9\"":               {"line 1: ", "UTF-8"},
		strings.Repeat("#", MaxSize+1): {"the file", "1 MiB"},
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want[0]) || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%.30q: %v, want %q", text, err, want)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("KEY", "${OTHER}")
	if got, err := Expand(`a ${KEY} $${KEY} $KEY \.pdf$ $$ ${1}`); got != `a ${OTHER} ${KEY} $KEY \.pdf$ $$ ${1}` || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Expand("${NOT_SET_ANYWHERE}"); err == nil || !strings.Contains(err.Error(), "NOT_SET_ANYWHERE is not set") {
		t.Errorf("got %v", err)
	}
}
