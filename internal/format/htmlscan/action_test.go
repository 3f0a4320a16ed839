package htmlscan

import (
	"regexp"
	"slices"
	"testing"
)

func TestActions(t *testing.T) {
	for attributes, marked := range map[string]bool{
		`data-method="delete"`: true, `DATA-METHOD=POST`: true, `data-turbo-method=patch`: true, `data-confirm="Sure?"`: true,
		`onclick="return confirm('Sure?')"`: true, `onClick="event.preventDefault(); f.submit()"`: true, `@click.prevent="confirmIt"`: true,
		`hx-delete=/x`: true, `data-hx-post=/x`: true, `hx-confirm`: true, `class="submitdelete"`: true,
		``: false, `data-method=get`: false, `hx-get=/x`: false, `onclick="track()"`: false, `title="confirm or delete"`: false,
		`data-confirm=false`: false, `data-remote=true`: false,
	} {
		page := []byte(`<a href=/plain></a><a href="/a?b&amp;c" ` + attributes + `>confirm</a><a href="#" ` + attributes + `></a>`)
		var want []Action
		if marked {
			want = []Action{{"/a?b&c", regexp.MustCompile(`(?i)method|hx-(delete|post)`).MatchString(attributes)}}
		}
		if got := new(Scanner).Scan(page, Options{Actions: true}).Actions; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", attributes, got, want)
		}
		if got := new(Scanner).Scan(page, Options{}).Actions; got != nil {
			t.Errorf("%s: got %v unasked", attributes, got)
		}
	}
}
