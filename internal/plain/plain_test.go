package plain

import "testing"

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"café 日本":          "café 日本",
		"a\x1b[2Jb":        `a\x1b[2Jb`,
		"two\r\nlines":     `two\r\nlines`,
		"\u009b31m":        `\u009b31m`,
		"exe.\u202egnp":    `exe.\u202egnp`,
		"raw \x9b control": "raw \ufffd control",
	} {
		if got := Line(in); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
}
