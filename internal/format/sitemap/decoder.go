package sitemap

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// maxDepth is how many open elements are kept track of.
const maxDepth = 100

// An element is a tag, with its names in lower case.
type element struct {
	prefix, name  string
	attrs         []html.Attribute
	closes, empty bool // it is an end tag; it is like <a/>
}

func (e element) attr(name string) string {
	if i := slices.IndexFunc(e.attrs, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return e.attrs[i].Val
	}
	return ""
}

// A decoder reads XML with the tokenizer of HTML. That of encoding/xml stops for
// good at the first fault, such as a control character in one entry's caption.
type decoder struct {
	tokens *html.Tokenizer
	src    *source
	open   []element // the root first
}

var (
	declaration = regexp.MustCompile(`<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)`)
	// reference matches only whole ones: in a URL, &copy=2 is no sign for a copyright.
	reference = regexp.MustCompile(`&#?\w+;`)
)

func newDecoder(src *source) *decoder {
	var r io.Reader = src
	if m := declaration.FindSubmatch(src.start()); m != nil {
		// A declaration that could be read is not in UTF-16, whatever it says.
		if enc, name := charset.Lookup(string(m[1])); enc != nil && !strings.HasPrefix(name, "utf-") {
			r = enc.NewDecoder().Reader(src)
		}
	}
	d := &decoder{tokens: html.NewTokenizer(r), src: src}
	d.tokens.AllowCDATA(true)
	return d
}

// next returns the next tag, and the text before it.
func (d *decoder) next() (text string, tag element, err error) {
	d.src.nextPiece()
	var b strings.Builder
	for {
		switch kind := d.tokens.Next(); kind {
		case html.ErrorToken:
			return "", element{}, d.tokens.Err()
		case html.TextToken:
			raw := d.tokens.Raw()
			if data, ok := bytes.CutPrefix(raw, []byte("<![CDATA[")); ok {
				b.Write(bytes.TrimSuffix(data, []byte("]]>")))
			} else {
				b.WriteString(reference.ReplaceAllStringFunc(string(raw), html.UnescapeString))
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			d.tokens.NextIsNotRawText() // title and script are like any other here
			t := d.tokens.Token()
			colon := strings.IndexByte(t.Data, ':')
			return b.String(), element{t.Data[:colon+1], t.Data[colon+1:], t.Attr, kind == html.EndTagToken, kind == html.SelfClosingTagToken}, nil
		}
	}
}

// enter brings the open elements up to a tag. An empty element stays among them
// until the next tag, and an end tag closes all that was left open within its element.
func (d *decoder) enter(tag element) {
	if n := len(d.open); n > 0 && d.open[n-1].empty {
		d.open = d.open[:n-1]
	}
	if !tag.closes {
		d.open = append(d.open[:min(len(d.open), maxDepth-1)], tag)
		return
	}
	for i, e := range slices.Backward(d.open) {
		if e.name == tag.name && e.prefix == tag.prefix {
			d.open = d.open[:i]
			return
		}
	}
}
