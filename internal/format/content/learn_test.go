package content

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
)

// lessonPage has two blocks that only their classes tell apart.
func lessonPage(n int) (page, text string) {
	text = strings.Repeat(fmt.Sprintf("w%d ", n), 80)
	blocks := []string{"<div class=wheat>" + text + "</div>", "<div class=chaff>" + strings.Repeat(fmt.Sprintf("w%d ", n+100), 80) + "</div>"}
	return blocks[n%2] + blocks[1-n%2], strings.TrimSpace(text)
}

func TestLearn(t *testing.T) {
	var sites [][]*Lesson
	for n := range 24 {
		page, text := lessonPage(n)
		sites = append(sites, []*Lesson{NewLesson(htmltree.Parse([]byte(page)), text, "article")})
	}
	saved, err := Learn(sites).MarshalBinary()
	model := new(Model)
	if err != nil || model.UnmarshalBinary(saved) != nil {
		t.Fatal("the model cannot be saved and read", err)
	}
	for n := 30; n < 32; n++ {
		page, want := lessonPage(n)
		if root, _ := Main(htmltree.Parse([]byte(page)), Options{Model: model}); dom.Text(root) != want {
			t.Errorf("got %q", dom.Text(root))
		}
	}
	if model.UnmarshalBinary(saved[:len(saved)-1]) == nil {
		t.Error("weights that were cut short were read")
	}
}

func TestBuiltInWeights(t *testing.T) {
	if again, err := builtIn().MarshalBinary(); err != nil || !bytes.Equal(again, weights) || len(weights) > 300_000 {
		t.Errorf("%d bytes became %d: %v", len(weights), len(again), err)
	}
}
