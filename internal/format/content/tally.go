package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/boost"
	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A tally counts what a part holds.
type tally struct {
	words, linked, links, leaves, images, headings, controls, prices, listings, prose int32

	// Only of a passage.
	bold, capitals, numbers, commas, stops, items, inPage, ofTitle, ofDescription int32
	lastByte                                                                      byte
	digest                                                                        boost.Token
}

func (t *tally) add(inner *tally) {
	t.words += inner.words
	t.linked += inner.linked
	t.links += inner.links
	t.leaves += inner.leaves
	t.images += inner.images
	t.headings += inner.headings
	t.controls += inner.controls
	t.prices += inner.prices
	t.listings += inner.listings
	t.prose += inner.prose
}

// A wordSet is a Bloom filter with one hash.
type wordSet [64]uint64

func (s *wordSet) has(t boost.Token) int32 { return int32(s[t>>26] >> (t >> 20 % 64) & 1) }

func (o *outline) fill(s *wordSet, text string) {
	p := part{text: span{start: len(o.tokens)}}
	o.count(&p, text)
	for _, t := range o.tokens[p.text.start:] {
		s[t>>26] |= 1 << (t >> 20 % 64)
	}
}

// measure fills in a leaf.
func (o *outline) measure(p *part) {
	const proseWords = 25
	p.text.start = len(o.tokens)
	for n := p.first; n != p.last.NextSibling; n = n.NextSibling {
		o.measureNode(p, n)
	}
	p.text.end = len(o.tokens)
	if p.within&withinLink != 0 {
		p.linked = p.words
	}
	if p.leaves = min(p.words, 1); p.words-p.linked >= proseWords {
		p.prose = p.words
	}
}

func (o *outline) measureNode(p *part, n *html.Node) {
	if n.Type != html.ElementNode {
		o.count(p, n.Data)
		return
	}
	words, linked, bold := p.words, p.linked, p.bold
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		o.measureNode(p, c)
	}
	switch words = p.words - words; n.DataAtom {
	case atom.A:
		if p.links, p.linked = p.links+1, linked+words; isInPage(n) {
			p.inPage += words
		}
	case atom.B, atom.Strong, atom.Em, atom.I:
		p.bold = bold + words
	case atom.Img, atom.Iframe:
		p.images++
	case atom.Input, atom.Button, atom.Select, atom.Textarea:
		p.controls++
	case atom.Li, atom.Br, atom.Tr, atom.Dt:
		p.items++
	case atom.Pre:
		p.listings++
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.headings++
	}
}

// Tokens are hashes like FNV-1a, with a factor that mixes the last byte into the high bits.
const (
	hashBasis boost.Token = 2166136261
	hashPrime boost.Token = 0x9e3779b1
)

// folded is the byte that stands in a token for each byte of a word, and 0 for any other.
var folded = func() (t [256]byte) {
	for c := range t {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z':
			t[c] = byte(c | 0x20)
		case '0' <= c && c <= '9':
			t[c] = '0'
		case c >= 0x80 && c != 0xc2 && c != 0xe2: // which lead punctuation and signs
			t[c] = byte(c)
		}
	}
	return t
}()

// maxWords is how many of a passage's words the model reads.
const maxWords = 40

func (o *outline) count(p *part, text string) {
	for i := 0; i < len(text); {
		c := text[i]
		if folded[c] == 0 {
			i += o.countSign(p, text[i:])
			continue
		}
		token, limit := hashBasis, len(text)
		if 0xe3 <= c && c <= 0xe9 { // Chinese and Japanese have no spaces, and about two characters to a word
			limit = min(limit, i+6)
		}
		for ; i < limit && folded[text[i]] != 0; i++ {
			token = (token ^ boost.Token(folded[text[i]])) * hashPrime
			p.digest = p.digest*31 + boost.Token(text[i])
		}
		if p.words, p.lastByte = p.words+1, 'a'; 'A' <= c && c <= 'Z' {
			p.capitals++
		} else if c <= '9' {
			p.numbers++
		}
		p.ofTitle += o.titleWords.has(token)
		p.ofDescription += o.descriptionWords.has(token)
		if len(o.tokens)-p.text.start < maxWords {
			o.tokens = append(o.tokens, token)
		}
	}
}

// countSign counts the character that a text starts with, and returns its size.
func (o *outline) countSign(p *part, text string) int {
	c, size := text[0], 1
	switch c {
	case ' ', '\n', '\t':
		return 1
	case 0xc2:
		size = 2
	case 0xe2:
		size = 3
	}
	switch sign := text[:min(size, len(text))]; sign {
	case "\u00a0", `"`, "”", ")":
		return size
	case ",", ";":
		p.commas++
	case ".", "!", "?":
		p.stops++
	case "$", "£", "€", "¥", "₹":
		p.prices++
	case "©", "|", "»", "›", "→", "…", "@", "%", "·", "•":
		if len(o.tokens)-p.text.start < maxWords {
			o.tokens = append(o.tokens, hash(hashBasis, sign))
		}
	}
	p.lastByte = c
	return size
}

func hash(h boost.Token, s string) boost.Token {
	for i := range len(s) {
		h = (h ^ boost.Token(s[i])) * hashPrime
	}
	return h
}

func shapeOf(n *html.Node) boost.Token {
	class, _, _ := strings.Cut(dom.Attr(n, "class"), " ")
	return hash(hash(hashBasis, n.Data), strings.TrimRight(class, digits))
}

// name finds the tokens of a part's tag and attributes, and of the first inline element in a leaf.
func (o *outline) name(p *part) {
	p.names.start = len(o.tokens)
	if !p.isRun {
		o.nameElement(p.first, p.names.start)
	}
	if p.text.end > p.text.start {
		inner := p.first
		if !p.isRun {
			inner = firstElement(inner)
		}
		for n := 0; inner != nil && inner.Type == html.ElementNode && n < 2; inner, n = firstElement(inner), n+1 {
			o.nameElement(inner, p.names.start)
		}
	}
	p.names.end = len(o.tokens)
}

func (o *outline) nameElement(n *html.Node, start int) {
	const most = 24
	o.tokens = append(o.tokens, hash(hashBasis+1, n.Data))
	for _, a := range n.Attr {
		switch a.Key {
		case "class", "id", "role", "itemprop", "itemtype", "aria-label", "data-testid", "rel", "data-widget_type":
		case "href", "style":
			continue
		default:
			if len(o.tokens)-start < most {
				o.tokens = append(o.tokens, hash(hashBasis+2, a.Key))
			}
			continue
		}
		// Each word of a name is a token, and so is each pair, as in entry-content and postBody.
		previous := boost.Token(0)
		for i, s := 0, a.Val; i < len(s) && len(o.tokens)-start < most; {
			if folded[s[i]] < 'a' {
				if i++; s[i-1] == ' ' {
					previous = 0
				}
				continue
			}
			token := (hashBasis ^ boost.Token(folded[s[i]])) * hashPrime
			for i++; i < len(s) && folded[s[i]] >= 'a' && (s[i] >= 'a' || s[i-1] < 'a'); i++ {
				token = (token ^ boost.Token(folded[s[i]])) * hashPrime
			}
			if o.tokens = append(o.tokens, token); previous != 0 {
				o.tokens = append(o.tokens, previous*31+token)
			}
			previous = token
		}
	}
}
