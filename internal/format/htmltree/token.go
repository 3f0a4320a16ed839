package htmltree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/eight"
	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
)

// The classes of bytes.
const (
	space uint8 = 1 << iota
	letter
	upper
	digit
	slash
	equals
	greater
)

const whitespace = " \t\n\f\r"

var classes = func() (t [256]uint8) {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for class, members := range map[uint8]string{
		space: whitespace, letter: strings.ToLower(capitals), letter | upper: capitals, digit: "0123456789", slash: "/", equals: "=", greater: ">",
	} {
		for _, c := range []byte(members) {
			t[c] = class
		}
	}
	return t
}()

// skip returns the offset of the first byte from i on that is outside a class, or len(s).
func skip(s string, i int, class uint8) int {
	for i < len(s) && classes[s[i]]&class != 0 {
		i++
	}
	return i
}

// seek returns the offset of the first byte from i on that is in a class, or len(s).
func seek(s string, i int, class uint8) int {
	for i < len(s) && classes[s[i]]&class == 0 {
		i++
	}
	return i
}

// A tag is the start or end tag that was read last.
type tag struct {
	name
	attrs       []html.Attribute
	selfClosing bool
	opensText   bool // it has opened an element whose content is not markup
}

func (t *tag) attr(key string) string {
	for _, a := range t.attrs {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func (b *builder) tokenize() {
	s := b.src
	text := 0 // where the text that is being read starts
	for i := 0; i < len(s); {
		if s[i] != '<' {
			i = eight.Index(s, i, '<')
		}
		if i+1 >= len(s) {
			break
		}
		c := s[i+1]
		if classes[c]&letter == 0 && c != '!' && c != '?' && (c != '/' || i+2 == len(s)) {
			i++
			continue
		}
		if text < i {
			b.text(b.decoded(text, i, false))
		}
		switch {
		case classes[c]&letter != 0:
			i = b.readStartTag(i + 1)
		case c == '/' && classes[s[i+2]]&letter != 0:
			if i = b.readTag(i + 2); i <= len(s) {
				b.endTag()
			}
		default:
			i = b.readDeclaration(i)
		}
		text = i
	}
	if text < len(s) {
		b.text(b.decoded(text, len(s), false))
	}
}

// readStartTag also reads the content of an element such as script, and its end tag.
func (b *builder) readStartTag(i int) int {
	if i = b.readTag(i); i > len(b.src) {
		return i
	}
	if b.startTag(); !b.tag.opensText {
		return i
	}
	b.tag.opensText = false
	end := htmlscan.RawTextEnd(b.page, i, b.tag.atom)
	text := b.src[i:end]
	switch b.tag.atom {
	case atom.Plaintext:
		b.hard = true
	case atom.Title:
		text = b.decoded(i, end, false)
	case atom.Textarea:
		text = strings.TrimPrefix(strings.TrimPrefix(b.decoded(i, end, false), "\r"), "\n")
	}
	b.addText(text)
	if b.pop(); end == len(b.src) {
		b.hard = b.hard || b.tag.atom == atom.Script
		return end
	}
	return b.readTag(end + len("</"))
}

// readTag reads the tag whose name starts at i, and returns the offset after it. That
// is beyond the page if the tag has no end.
func (b *builder) readTag(i int) int {
	s, t := b.src, &b.tag
	end := seek(s, i+1, space|slash|greater)
	b.lookUp(i, end)
	t.attrs = t.attrs[:0]
	for {
		if i = skip(s, end, space|slash); i >= len(s) {
			return len(s) + 1
		}
		if s[i] == '>' {
			t.selfClosing = i > end && s[i-1] == '/'
			return i + 1
		}
		seen := classes[s[i]]
		for end = i + 1; end < len(s) && classes[s[end]]&(space|slash|greater|equals) == 0; end++ {
			seen |= classes[s[end]]
		}
		key, value := s[i:end], ""
		if seen&upper != 0 {
			key = lower(key)
		}
		if i = skip(s, end, space); i < len(s) && s[i] == '=' {
			if i = skip(s, i+1, space); i < len(s) && (s[i] == '"' || s[i] == '\'') {
				end = eight.Index(s, i+1, s[i])
				value = b.decoded(i+1, end, true)
				end++
			} else {
				end = seek(s, i, space|greater)
				value = b.decoded(i, end, true)
			}
		}
		b.addAttribute(key, value)
	}
}

// addAttribute adds one to the tag, unless it has it. Each is looked for among the others, so their number is bounded.
func (b *builder) addAttribute(key, value string) {
	t := &b.tag
	if len(t.attrs) == maxAttributes {
		b.limited = true
		return
	}
	for i := range t.attrs {
		if t.attrs[i].Key == key {
			return
		}
	}
	t.attrs = append(t.attrs, html.Attribute{Key: key, Val: value})
}

const maxAttributes = 512

// readDeclaration reads the comment, doctype or CDATA section at i.
func (b *builder) readDeclaration(i int) int {
	const doctype, cdata = "<!doctype", "<![CDATA["
	s := b.src
	if strings.HasPrefix(s[i:], "<!--") {
		end := htmlscan.CommentEnd(b.page, i)
		text, closed := strings.CutSuffix(s[i+len("<!"):end], "-->")
		if !closed {
			text, closed = strings.CutSuffix(s[i+len("<!--"):end], "--!>")
			text, b.hard = "--"+text, b.hard || !closed
		}
		b.comment(unescape(text[min(len(text), len("--")):], false))
		return end
	}
	if strings.HasPrefix(s[i:], cdata) && b.top().kind&foreign != 0 {
		text, _, closed := strings.Cut(s[i+len(cdata):], "]]>")
		b.hard = b.hard || !closed
		b.text(unescape(text, false))
		return i + len(cdata) + len(text) + len("]]>")
	}
	end := eight.Index(s, i, '>')
	b.hard = b.hard || end == len(s)
	switch {
	case end-i >= len(doctype) && strings.EqualFold(s[i:i+len(doctype)], doctype):
		b.doctype(s[i:end])
	case s[i+1] == '?':
		b.comment(unescape(s[i+1:end], false))
	default:
		b.comment(unescape(s[i+2:end], false))
	}
	return end + 1
}
