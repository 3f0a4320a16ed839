// Package page writes a self-contained HTML page, with the look and the script
// helpers that the report and the UI share.
//
// Crawled text reaches a page only as JSON, and its document only as text nodes:
// the page's policy allows no script but its own, and no HTML made from strings.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

var (
	//go:embed page.css
	baseStyle string
	//go:embed page.js
	baseScript string
)

// A Page is the parts of a document. All but Data are trusted.
type Page struct {
	Title, Body, Style, Script string

	Allow string // directives to add to the Content-Security-Policy
	Data  any    // encoded as JSON, which the script finds in data
}

const head = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; %s">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<noscript><p class="notice">This page needs JavaScript.</p></noscript>
%s<script type="application/json" id="data">`

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	style, styleHash := inline(baseStyle + p.Style)
	script, scriptHash := inline(baseScript + p.Script)
	out := bufio.NewWriter(w) // Flush returns the error of any write
	_, _ = fmt.Fprintf(out, head, styleHash, scriptHash, p.Allow, p.Title, style, p.Body)
	if err := json.NewEncoder(out).Encode(p.Data); err != nil { // it escapes every <
		return err
	}
	_, _ = fmt.Fprintf(out, "</script>\n<script>%s</script>\n</html>\n", script)
	return out.Flush()
}

// inline returns source with the line ends that a browser hashes, and that hash.
func inline(source string) (text, hash string) {
	text = strings.ReplaceAll(source, "\r\n", "\n")
	sum := sha256.Sum256([]byte(text))
	return text, "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
