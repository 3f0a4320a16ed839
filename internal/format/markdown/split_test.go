package markdown_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/internal/format/markdown"
)

func split(text string, size int) (texts []string) {
	for _, piece := range (markdown.Document{Text: text}).Split(size) {
		texts = append(texts, piece.Text)
	}
	return texts
}

func TestSplit(t *testing.T) {
	const header = "| a |\n| - |\n"
	for name, c := range map[string]struct {
		text string
		size int
		want []string
	}{
		"blocks":     {"aaaa\n\nbbbb\n\ncccc", 10, []string{"aaaa\n\nbbbb", "cccc"}},
		"whole code": {"aaaaaaaa\n\n```\nb\n\nc\n```", 14, []string{"aaaaaaaa", "```\nb\n\nc\n```"}},
		"long code":  {"```c\naaaaaa\nbbbbbb\n```", 18, []string{"```c\naaaaaa\n```", "```c\nbbbbbb\n```"}},
		"long table": {header + "| 1 |\n| 2 |\n| 3 |", 24, []string{header + "| 1 |\n| 2 |", header + "| 3 |"}},
		"sentences":  {"One two three. Four five six", 22, []string{"One two three.", "Four five six"}},
		"one word":   {"ééééé", 3, []string{"ééé", "éé"}},
	} {
		if got := split(c.text, c.size); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSplitKeepsEveryWordWithinTheSize(t *testing.T) {
	parts := []string{"x", "xé ", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", ". ", "\n", "\n\n", "\n```\n", "\n\n| a |\n| - |\n", "\n- "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text, size := "", 1+random.IntN(80)
		for range random.IntN(40) {
			text += parts[random.IntN(len(parts))]
		}
		pieces := split(text, size)
		if strings.Count(strings.Join(pieces, ""), "x") != strings.Count(text, "x") ||
			slices.ContainsFunc(pieces, func(p string) bool { return utf8.RuneCountInString(p) > size || strings.TrimSpace(p) == "" }) {
			t.Fatalf("%q in pieces of %d is %q", text, size, pieces)
		}
	}
}
