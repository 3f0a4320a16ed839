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

func TestCell(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+49 30": "'+49 30", "-1+1": "'-1+1", "@A1": "'@A1", "\t=1": "'\t=1", "\n\u00a0=1": "'\n\u00a0=1", "\r=1": `'\r=1`,
		"-1,200.50": "-1,200.50", "a=1": "a=1", "": "", "a\tb\n\x1b[2J": "a\tb\n\\x1b[2J",
	} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}
