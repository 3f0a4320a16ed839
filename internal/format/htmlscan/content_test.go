package htmlscan

import "testing"

func TestContent(t *testing.T) {
	const page = `<!doctype html><title>no</title><p title="a>b">one<!-- no --><script>no("<p>")</script> 1 < 2<img alt=no src=a.png></p>two<b`
	got := ""
	for text, isImage := range Content([]byte(page)) {
		if got += string(text) + "|"; isImage {
			got += "image|"
		}
	}
	if want := "one| 1 | 2|a.png|image|two|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
