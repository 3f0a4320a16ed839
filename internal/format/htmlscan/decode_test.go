package htmlscan

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	const (
		html, xhtml = "text/html", "application/xhtml+xml"
		meta        = "<meta charset=windows-1251>"
		pragma      = `<META HTTP-EQUIV=Content-Type CONTENT="text/html; charset=windows-1251">`
		// How each encoding writes "éя" in a query.
		inUTF8, in1251, in1252 = "", "&#233;\xff", "\xe9&#1103;"
	)
	padding := strings.Repeat(" ", 2000)
	for _, c := range []struct{ name, contentType, body, suffix, query string }{
		{"header beats meta", html + "; charset=UTF-8", meta + "é", "é", inUTF8},
		{"BOM beats header", html + "; charset=latin1", bom + "é", "é", inUTF8},
		{"UTF-16", html, "\xff\xfe\xe9\x00", "é", inUTF8},
		{"unknown label", html + "; charset=x", "<meta charset=y>" + meta + "\xff", "я", in1251},
		{"pragma", html, pragma + "\xff", "я", in1251},
		{"late meta", html, padding + meta + "\xff", "я", in1251},
		{"meta that is only text", html, "<!--" + meta + "--><script>" + meta + "</script>\xe9", "é", in1252},
		{"meta that claims UTF-16", html, "<meta charset=utf-16>é", "é", inUTF8},
		{"declared 1252 that is valid UTF-8", html, "<meta charset=latin1>é", "Ã©", in1252},
		{"ASCII in a legacy encoding", html, meta + "a", "a", in1251},
		{"ISO-2022-JP", html + "; charset=iso-2022-jp", "\x1b$B$\"\x1b(B", "あ", "&#233;\x1b$B'q\x1b(B"},
		{"undeclared UTF-8", html, padding + "é", "é", inUTF8},
		{"undeclared legacy", "", "\xe9", "é", in1252},
		{"invalid UTF-8 stays", html, "<meta charset=utf-8>\xff", "\xff", inUTF8},
		{"XHTML ignores meta", xhtml, meta + "é", "é", inUTF8},
		{"XML prolog", xhtml, "<?xml version='1.0' encoding='windows-1251'?>\xff", "я", in1251},
		{"empty", html, "", "", inUTF8},
	} {
		t.Run(c.name, func(t *testing.T) {
			body := []byte(c.body)
			text, enc := Decode(body, c.contentType)
			if !strings.HasSuffix(string(text), c.suffix) || hasPrefix(text, bom) {
				t.Errorf("text is %q, want no BOM and %q at the end", text, c.suffix)
			}
			if len(text) > 0 && strings.HasSuffix(c.body, string(text)) && &text[len(text)-1] != &body[len(body)-1] {
				t.Error("an unchanged body was copied")
			}
			var query string
			if enc != nil {
				var err error
				if query, err = enc.NewEncoder().String("éя"); err != nil {
					t.Fatal(err)
				}
			}
			if query != c.query {
				t.Errorf("query is %q, want %q", query, c.query)
			}
		})
	}
}
