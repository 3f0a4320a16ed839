package htmlscan

import "golang.org/x/net/html/atom"

type namespace uint8

const (
	nsHTML namespace = iota
	nsSVG
	nsMath
)

// maxDepth bounds the search for the element that an end tag closes.
const maxDepth = 128

// nesting tracks the open templates and everything open inside svg and math,
// where no element is raw text and any may close itself. It knows nothing of
// the HTML around them, so on most pages it stays empty.
type nesting struct {
	open      []openElement
	templates int // open templates
	inert     int // those of them that are not a declarative shadow root
}

type openElement struct {
	name      []byte
	atom      atom.Atom
	ns        namespace
	holdsHTML bool // an integration point: its children are HTML again
	inert     bool
}

func (e openElement) foreign() bool  { return e.ns != nsHTML && !e.holdsHTML }
func (e openElement) template() bool { return e.ns == nsHTML && e.atom == atom.Template }

func (n *nesting) top() openElement {
	if len(n.open) == 0 {
		return openElement{}
	}
	return n.open[len(n.open)-1]
}

// place returns the namespace of a start tag, after closing the svg or math
// that it breaks out of.
func (n *nesting) place(t *tag) namespace {
	if len(n.open) > 0 {
		switch top := n.top(); {
		case top.ns == nsMath && top.atom == atom.AnnotationXml:
			if top.foreign() && t.atom != atom.Svg && !breaksOut(t) {
				return nsMath
			}
		case top.ns == nsMath && (t.atom == atom.Mglyph || t.atom == atom.Malignmark),
			top.foreign() && !breaksOut(t):
			return top.ns
		}
		if breaksOut(t) {
			n.leaveForeign()
		}
	}
	switch t.atom {
	case atom.Svg:
		return nsSVG
	case atom.Math:
		return nsMath
	}
	return nsHTML
}

// push opens the element of a start tag, if it is one to track.
func (n *nesting) push(t *tag, ns namespace) {
	if ns == nsHTML && t.atom != atom.Template && (len(n.open) == 0 || n.top().template() || void(t.atom)) {
		return
	}
	e := openElement{name: t.name, atom: t.atom, ns: ns, holdsHTML: holdsHTML(t, ns)}
	if e.template() {
		n.templates++
		if e.inert = !t.says("shadowrootmode", "open", "closed"); e.inert {
			n.inert++
		}
	} else if len(n.open) >= maxDepth {
		return
	}
	n.open = append(n.open, e)
}

// pop closes the innermost element that an end tag names, and all inside it.
func (n *nesting) pop(t *tag) {
	for i := len(n.open) - 1; i >= 0; i-- {
		e := n.open[i]
		if equalFold(e.name, t.name) {
			n.open = n.open[:i]
			if e.template() {
				n.templates--
			}
			if e.inert {
				n.inert--
			}
			return
		}
		if e.template() {
			break
		}
	}
	// A name that HTML knows is taken for an element around an unclosed svg.
	if t.atom != 0 {
		n.leaveForeign()
	}
}

func (n *nesting) leaveForeign() {
	for n.top().foreign() {
		n.open = n.open[:len(n.open)-1]
	}
}

func holdsHTML(t *tag, ns namespace) bool {
	switch t.atom {
	case atom.Desc, atom.Foreignobject, atom.Title:
		return ns == nsSVG
	case atom.Mi, atom.Mn, atom.Mo, atom.Ms, atom.Mtext:
		return ns == nsMath
	case atom.AnnotationXml:
		return ns == nsMath && t.says("encoding", "text/html", "application/xhtml+xml")
	}
	return false
}

// breaksOut reports whether a start tag is HTML even inside svg or math.
func breaksOut(t *tag) bool {
	switch t.atom {
	case atom.B, atom.Big, atom.Blockquote, atom.Body, atom.Br, atom.Center, atom.Code, atom.Dd, atom.Div,
		atom.Dl, atom.Dt, atom.Em, atom.Embed, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
		atom.Head, atom.Hr, atom.I, atom.Img, atom.Li, atom.Listing, atom.Menu, atom.Meta, atom.Nobr,
		atom.Ol, atom.P, atom.Pre, atom.Ruby, atom.S, atom.Small, atom.Span, atom.Strike, atom.Strong,
		atom.Sub, atom.Sup, atom.Table, atom.Tt, atom.U, atom.Ul, atom.Var:
		return true
	case atom.Font:
		return t.has("color") || t.has("face") || t.has("size")
	}
	return false
}

func void(element atom.Atom) bool {
	switch element {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Image, atom.Img,
		atom.Input, atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}
