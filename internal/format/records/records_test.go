package records

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

func TestReadFindsEachLineAndItsPlace(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	input := "\uFEFF{a}\r\n\r\n \t\n  {b} \n" + long + "\n\uFEFF{c}"
	var got []string
	for line, err := range Read(iotest.HalfReader(strings.NewReader(input))) {
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasPrefix(input[line.Offset:], string(line.Bytes)) {
			t.Errorf("line %d is not at offset %d", line.Number, line.Offset)
		}
		got = append(got, fmt.Sprintf("%d %s", line.Number, line.Bytes))
	}
	if diff := cmp.Diff([]string{"1 {a}", "4 {b}", "5 " + long, "6 {c}"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestReadGoesOnAfterALongLine(t *testing.T) {
	const limit = 1 << 20
	line := func(n int) string { return strings.Repeat("x", n) + "\n" }
	var got []string
	for line, err := range read(strings.NewReader(line(limit)+line(limit+1)+line(3*limit)+line(2)), limit) {
		_, typed := errors.AsType[*LineError](err)
		got = append(got, fmt.Sprintf("%d %v %v", len(line.Bytes), typed, err))
	}
	want := []string{"1048576 false <nil>", "0 true line 2: longer than 1 MiB", "0 true line 3: longer than 1 MiB", "2 false <nil>"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReadEndsWithTheReadersError(t *testing.T) {
	failed := errors.New("failed")
	var got []error
	for _, err := range Read(io.MultiReader(strings.NewReader("{}\n{"), iotest.ErrReader(failed))) {
		got = append(got, err)
	}
	if len(got) != 2 || got[0] != nil || !errors.Is(got[1], failed) {
		t.Errorf("got %v", got)
	}
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		`{"status":200}`:   "",
		`{"status":20`:     "line 7: the record is cut short, or goes on in the next line",
		`{"status":"200"}`: `line 7: the field "status" cannot be a JSON string`,
		`{"links":[{},7]}`: `line 7: the field "links" cannot be a JSON number`,
		`{}{}`:             "line 7: invalid character '{' after top-level value",
		`null`:             `line 7: want one JSON object a line, not "null"`,
		"My\x1bcrawl":      `line 7: want one JSON object a line, not "My\x1bcrawl"`,
	} {
		type head struct {
			Status int        `json:"status"`
			Links  []struct{} `json:"links"`
		}
		var v struct{ head }
		err := Line{Number: 7, Bytes: []byte(text)}.Decode(&v)
		if want == "" {
			if err != nil || v.Status != 200 {
				t.Errorf("%s: got %v, %v", text, v, err)
			}
		} else if e, ok := errors.AsType[*LineError](err); !ok || e.Error() != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
