package htmlscan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// A Mover says what a reference is to become, and whether that is a local file. The
// result need be valid only until the next call.
type Mover func(href []byte) (moved []byte, local bool)

// Rewrite appends a page to dst with its references moved: all that Scan can find, and
// those of any link or form. It empties the href of a base, and takes integrity and
// crossorigin off what loads a local file, as a browser would refuse that. No other byte changes.
func (s *Scanner) Rewrite(dst, text []byte, xml bool, move Mover) []byte {
	r := &rewriter{splicer: splicer{out: dst, src: text}, move: move}
	s.Scan(text, Options{Assets: true, Related: true, XML: xml, Drain: func([]Link) {}, rewriter: r})
	return r.finish()
}

// RewriteCSS is like [Scanner.Rewrite], for a style sheet.
func RewriteCSS(dst, text []byte, move Mover) []byte {
	s := splicer{out: dst, src: text}
	for _, l := range CSS(text) {
		if moved, _ := move(l.Href); !bytes.Equal(moved, l.Href) {
			end, _, _ := cssURLEnd(text, l.Offset)
			if quote := text[l.Offset-1]; quote == '"' || quote == '\'' {
				end, _ = cssStringEnd(text, l.Offset, quote)
			}
			s.cut(l.Offset, end)
			s.out = appendEscaped(s.out, moved, "\"'()\\<& \t\n\r\f", `\%x `)
		}
	}
	return s.finish()
}

// A splicer copies src to out, but for the parts that are cut.
type splicer struct {
	out, src []byte
	copied   int
}

func (s *splicer) cut(start, end int) {
	s.out, s.copied = append(s.out, s.src[s.copied:start]...), end
}

func (s *splicer) finish() []byte { return append(s.out, s.src[s.copied:]...) }

func appendEscaped(dst, text []byte, special, format string) []byte {
	for {
		i := bytes.IndexAny(text, special)
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = fmt.Appendf(append(dst, text[:i]...), format, text[i]), text[i+1:]
	}
}

type rewriter struct {
	splicer
	move  Mover
	value []byte
}

// rewriteTag moves the links of the current tag, which start at first.
func (s *Scanner) rewriteTag(first int) {
	t, r, links := &s.tag, s.opt.rewriter, s.doc.Links[first:]
	var own string // an attribute that counts even if Scan has no use for it
	switch {
	case t.atom == atom.Link || t.atom == atom.Base:
		own = "href"
	case t.atom == atom.Form:
		own = "action"
	case len(links) == 0:
		return
	case len(links) == 1 && t.atom == atom.A: // most links are such, and stay as they are
		if moved, _ := r.move(links[0].Href); bytes.Equal(moved, links[0].Href) {
			return
		}
	}
	for _, a := range t.attrs {
		name, raw := s.src[a.name:a.nameEnd], s.src[a.value:a.valueEnd]
		if equalFold(name, "integrity") || equalFold(name, "crossorigin") {
			if slices.ContainsFunc(links, func(l Link) bool { _, local := r.move(l.Href); return local }) {
				r.cut(a.name, a.valueEnd+len(quoteOf(s.src, a)))
			}
			continue
		}
		if len(raw) == 0 || !equalFold(name, own) && !slices.ContainsFunc(links, func(l Link) bool { return a.value <= l.Offset && l.Offset < a.valueEnd }) {
			continue
		}
		value := s.decode(raw)
		if r.value = r.value[:0]; t.atom != atom.Base {
			r.value = r.appendValue(r.value, name, value)
		}
		if !bytes.Equal(r.value, value) {
			r.setValue(a)
		}
	}
}

// appendValue appends the decoded value of an attribute with its references moved.
func (r *rewriter) appendValue(dst, name, value []byte) []byte {
	found, special := []Link{{Href: value}}, ""
	switch {
	case equalFold(name, "style"):
		return RewriteCSS(dst, value, r.move)
	case equalFold(name[max(len(name)-len("srcset"), 0):], "srcset"):
		found, special = Srcset(value), whitespace
	case equalFold(name, "content"):
		if url, ok := Refresh(string(value)); ok {
			found, special = []Link{{Href: []byte(url), Offset: bytes.LastIndex(value, []byte(url))}}, `"'`
		}
	}
	s := splicer{out: dst, src: value}
	for _, l := range found {
		moved, _ := r.move(l.Href)
		s.cut(l.Offset, l.Offset+len(l.Href))
		s.out = appendEscaped(s.out, moved, special, "%%%02X")
	}
	return s.finish()
}

func quoteOf(src []byte, a attr) string {
	if c := src[a.value-1]; a.value > a.nameEnd && (c == '"' || c == '\'') {
		return string(c)
	}
	return ""
}

var attrEscapes = map[string]*strings.Replacer{
	`"`: strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;"),
	`'`: strings.NewReplacer("&", "&amp;", "<", "&lt;", `'`, "&#39;"),
}

// setValue gives the attribute the rewriter's value, and quotes if it had none.
func (r *rewriter) setValue(a attr) {
	r.cut(a.value, a.valueEnd)
	switch quote := quoteOf(r.src, a); {
	case quote == "":
		r.out = fmt.Appendf(r.out, `"%s"`, attrEscapes[`"`].Replace(string(r.value)))
	case bytes.ContainsAny(r.value, `&<"'`):
		r.out = append(r.out, attrEscapes[quote].Replace(string(r.value))...)
	default:
		r.out = append(r.out, r.value...)
	}
}

// rewriteStyle moves the references in the text of a style element, whose decoded form is css.
func (r *rewriter) rewriteStyle(start, end int, css []byte, refs bool) {
	if r.value = RewriteCSS(r.value[:0], css, r.move); bytes.Equal(r.value, css) {
		return
	}
	if r.cut(start, end); refs {
		r.out = appendEscaped(r.out, r.value, "&<", "&#%d;")
	} else {
		r.out = append(r.out, r.value...)
	}
}
