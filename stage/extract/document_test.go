package extract_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

func readDocument(t *testing.T, name, contentType, body string) *stage.Page {
	t.Helper()
	p := newPage(contentType, body)
	p.URL += name
	return run(t, p, extract.Content{Text: true, Markdown: true, ChunkSize: 100})
}

func TestPlainText(t *testing.T) {
	const text = "# Not a *title*\ncafé <b>\n\nname   size\na      1"
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") + " \r\n", strings.Replace(text, "\n", " \n", 2), strings.Replace(text, "é", "\xe9", 1)} {
		p := readDocument(t, "a.txt", "text/plain", saved)
		if want := "\\# Not a \\*title\\*  \ncafé \\<b>\n\n```\nname   size\na      1\n```"; p.Text != text || p.Markdown != want || len(p.Chunks) != 1 {
			t.Errorf("%q: got %q and %q, in %d chunks", saved, p.Text, p.Markdown, len(p.Chunks))
		}
	}
	if p := readDocument(t, "a.txt", "text/plain", "a\x00"); len(p.Failed) != 3 {
		t.Errorf("binary data gave %v", p.Failed)
	}
}

func TestMarkdownFile(t *testing.T) {
	const source = "---\ntitle: x\n---\nTea *time*\n===\n\nSee [a](a.md).\n\n```\n# no heading\n```\n\n## A & B\n\nc"
	for _, contentType := range []string{"text/markdown", "text/plain", "application/octet-stream"} {
		p := readDocument(t, "a.MD?v=1", contentType, strings.ReplaceAll(source, "\n", "\r\n"))
		want := stage.Chunk{URL: p.URL + "#a--b", Headings: []string{"Tea time", "A & B"}, Markdown: "## A & B\n\nc"}
		if p.Markdown != source || p.Text != "Tea time\nSee a.\n# no heading\nA & B\nc" || len(p.Chunks) != 3 || !cmp.Equal(p.Chunks[2], want) {
			t.Errorf("%s: got %q and %q, and %+v", contentType, p.Markdown, p.Text, p.Chunks)
		}
	}
}

// pdfOf returns a file with a line of text on each page. It has no index, which readers make up for.
func pdfOf(pages ...string) string {
	file, kids := "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n", ""
	for i, text := range pages {
		stream := "BT/F 12 Tf 20 100 Td(" + text + ")Tj ET"
		kids += fmt.Sprintf("%d 0 R ", 3+2*i)
		file += fmt.Sprintf("%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents %d 0 R", 3+2*i, 4+2*i) +
			"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n" +
			fmt.Sprintf("%d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 4+2*i, len(stream), stream)
	}
	return file + fmt.Sprintf("2 0 obj<</Type/Pages/Kids[%s]/Count %d>>endobj\ntrailer<</Root 1 0 R>>\n", kids, len(pages))
}

func TestPDF(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil {
		sitetest.Missing(t, "pdftotext")
	}
	p := readDocument(t, "a.pdf", "application/pdf", pdfOf("One *", "Two"))
	want := []stage.Chunk{{URL: p.URL + "#page=1", Markdown: `One \*`}, {URL: p.URL + "#page=2", Markdown: "Two"}}
	if diff := cmp.Diff(want, p.Chunks); diff != "" || p.Markdown != "One \\*\n\nTwo" || strings.Join(strings.Fields(p.Text), " ") != "One * Two" {
		t.Errorf("%s got %q and %q, and failed is %v", diff, p.Text, p.Markdown, p.Failed)
	}
	for body, want := range map[string]string{pdfOf(""): "no text", "not a PDF": "pdftotext: "} {
		if p := readDocument(t, "a.pdf", "application/pdf", body); !strings.Contains(p.Failed["text"], want) {
			t.Errorf("failed is %v, want %q", p.Failed, want)
		}
	}
}

func TestPDFWithoutTheProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if p := readDocument(t, "a.pdf", "application/pdf", pdfOf("a")); !strings.Contains(p.Failed["markdown"], "poppler-utils") {
		t.Errorf("failed is %v", p.Failed)
	}
}
