// Package htmlscan finds the links of an HTML page or a style sheet in one
// pass over its bytes, without building a tree.
//
// It splits markup as the HTML standard's tokenizer does with scripting off,
// and leaves charsets and character references to golang.org/x/net/html. Of
// tree construction it follows only what decides whether markup is live: svg,
// math and template. So every link is reported once, where it is written, even
// if a browser would move, repeat or drop its misplaced element.
package htmlscan

import "golang.org/x/net/html/atom"

// Options says what Scan gathers beyond the links that lead to other pages.
type Options struct {
	Assets  bool // also images, scripts, styles and their url() and @import, and media
	Related bool // with Assets, also link elements such as rel=license, lazy and preview images, and cite
	Text    bool // fill Link.Text
	Anchors bool // fill Doc.Anchors
	Actions bool // fill Doc.Actions
	XML     bool // XHTML: any element may close itself, none is raw text, and CDATA is text

	Agent string // the crawler's name in robots directives

	// Drain, if set, is handed the links a few at a time, instead of Doc.Links.
	// They are valid until it returns.
	Drain func([]Link)

	rewriter *rewriter
}

// drainAt is how many links gather for Options.Drain.
const drainAt = 128

// Link is one occurrence of a reference.
type Link struct {
	// Href has its character references or CSS escapes decoded, and is not
	// trimmed. It aliases the scanned text when nothing needed decoding.
	Href []byte
	// Tag is the element's name in lower case, or "style" for a URL in CSS.
	Tag string
	// Rel is the rel attribute in lower case, with whitespace collapsed.
	Rel string
	// Offset is where the attribute's value starts in the scanned text. For a
	// URL in CSS or a srcset it is where the URL starts, unless the enclosing
	// value had to be decoded first.
	Offset int
	// Text is the text of an a, with the alt of its images, or the alt of an
	// image or area. Whitespace is collapsed, and at most 200 bytes are kept.
	Text []byte
}

// Doc is what Scan found. All of it is valid UTF-8.
type Doc struct {
	Base       string   // the first <base href>
	Title      string   // as document.title, without control characters
	Directives []string // the content of each meta element named robots, or as the Agent
	Links      []Link   // every occurrence, in document order
	Anchors    []string // every id, and the name of every a
	Actions    []Action // each link that is marked as an action, as by data-method or a confirm handler
}

// Scanner scans one page after another, reusing its memory. The zero value is
// ready. It is not safe for concurrent use.
type Scanner struct {
	src []byte
	opt Options
	doc Doc

	tag     tag     // the tag just read
	nesting nesting // the open svg, math and template elements

	hasBase, hasTitle bool
	textOf            atom.Atom // Title, Style or Script while the text is theirs
	title             words
	anchor            int // 1 + the index of the link whose text is being read, or 0
	anchorText        words

	decoded []byte            // backs the values that differ from their source
	rels    map[string]string // Link.Rel by attribute value
}

// Scan reads a page that Decode has prepared, and never modifies it. The Doc,
// its slices and each Href and Text are valid until the next Scan; its strings are safe
// to keep.
func (s *Scanner) Scan(text []byte, opt Options) *Doc {
	*s = Scanner{
		src:        text,
		opt:        opt,
		doc:        Doc{Directives: s.doc.Directives[:0], Links: s.doc.Links[:0], Anchors: s.doc.Anchors[:0]},
		tag:        tag{attrs: s.tag.attrs},
		title:      s.title[:0],
		anchorText: s.anchorText[:0],
		decoded:    s.decoded[:0],
		rels:       s.rels,
	}
	for i := 0; i < len(text); i = s.markup(i) {
		if len(s.doc.Links) >= drainAt && s.anchor == 0 {
			s.drain()
		}
		switch {
		case s.textOf != 0 || s.anchor != 0:
			start := i
			i = index(text, i, '<')
			s.characters(start, i, true)
		case len(s.nesting.open) > 0:
			i = index(text, i, '<')
		case opt.Assets || opt.Anchors: // any element may have a style or an id
			i = walk(text, i, len(text), true)
		default:
			i = skim(text, i)
		}
	}
	s.endAnchor()
	s.drain()
	s.doc.Title = s.title.String()
	return &s.doc
}

func (s *Scanner) drain() {
	if s.opt.Drain != nil {
		s.opt.Drain(s.doc.Links)
		clear(s.doc.Links) // or they would keep the page in memory
		s.doc.Links, s.decoded = s.doc.Links[:0], s.decoded[:0]
	}
}

// markup handles what the '<' at i opens, and returns the offset after it.
func (s *Scanner) markup(i int) int {
	b := s.src
	switch rest := b[i:]; {
	case len(rest) > 1 && is(rest[1], letter):
		if end, ok := s.tag.read(b, i+1); ok {
			return s.startTag(end)
		}
		return len(b)
	case len(rest) > 2 && rest[1] == '/' && is(rest[2], letter):
		// Outside svg, math and template, most end tags matter only as an end of text.
		if end := while(b, i+2, letter); end > i+3 && hasPrefix(b[end:], ">") && len(s.nesting.open) == 0 {
			s.textOf = 0
			return end + 1
		}
		end, ok := s.tag.read(b, i+2)
		if ok {
			s.endTag()
		}
		return end
	case hasPrefix(rest, "<!--"):
		return commentEnd(b, i)
	case hasPrefix(rest, "<![CDATA[") && (s.opt.XML || s.nesting.top().ns != nsHTML):
		start := i + len("<![CDATA[")
		end := indexString(b, start, "]]>")
		s.characters(start, end, false)
		return end + len("]]>")
	case hasPrefix(rest, "<!"), hasPrefix(rest, "<?"), len(rest) > 2 && rest[1] == '/':
		return index(b, i, '>') + 1
	case len(rest) > 0:
		s.characters(i, i+1, false)
	}
	return i + 1
}

// startTag handles the start tag that ends at i, and returns the offset of the
// next thing that can be markup.
func (s *Scanner) startTag(i int) int {
	t := &s.tag
	s.textOf = 0
	ns := s.nesting.place(t)
	if s.nesting.inert == 0 {
		first := len(s.doc.Links)
		if s.element(ns); s.opt.rewriter != nil {
			s.rewriteTag(first)
		}
	}
	if t.selfClosing && (s.opt.XML || ns != nsHTML) {
		s.endText()
		return i
	}
	s.nesting.push(t, ns)
	if s.opt.XML || ns != nsHTML {
		return i
	}
	end := rawTextEnd(s.src, i, t.atom)
	if end > i {
		s.characters(i, end, t.atom == atom.Title || t.atom == atom.Textarea)
	}
	return end
}

func (s *Scanner) endTag() {
	s.endText()
	s.nesting.pop(&s.tag)
}

// endText stops reading the text of the element that the current tag closes.
func (s *Scanner) endText() {
	s.textOf = 0
	if s.tag.atom == atom.A && s.nesting.inert == 0 {
		s.endAnchor()
	}
}
