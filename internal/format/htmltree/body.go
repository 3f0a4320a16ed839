package htmltree

import (
	"strings"

	"golang.org/x/net/html/atom"
)

func isBlank(text string) bool { return skip(text, 0, space) == len(text) }

func (b *builder) text(text string) {
	top := b.top()
	switch {
	case top.kind&(foreign|holdsHTML|holdsText) == foreign:
		b.addText(text)
		return
	case top.mode == outside:
		text = b.textOutside(text)
	case top.mode >= inTable:
		b.textInTable(text)
		return
	case b.phase > inBody && !isBlank(text):
		b.phase = inBody
	}
	b.textInFlow(text)
}

func (b *builder) textInFlow(text string) {
	if top := b.top(); top.FirstChild == nil && (top.atom == atom.Pre || top.atom == atom.Listing) {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
	}
	if text != "" {
		b.reopenFormatting()
		b.addText(text)
	}
}

func (b *builder) startTag() {
	if len(b.open) >= maxDepth && b.tag.kind&tablePart == 0 {
		b.open, b.formatting, b.limited = b.open[:maxDepth/2], b.formatting[:0], true
	}
	if b.top().kind&foreign != 0 && b.startInForeign() || b.top().mode == outside && b.startOutside() {
		return
	}
	if b.phase > inBody && b.tag.atom != atom.Html {
		b.phase = inBody
	}
	if b.top().mode >= inTable || b.tag.kind&tablePart != 0 {
		b.startInTable()
	} else {
		b.startInFlow()
	}
}

func (b *builder) startInFlow() {
	switch t := &b.tag; {
	case t.kind&ownRule != 0:
		b.startByOwnRule()
	case t.kind&(block|heading) != 0:
		if b.closeP(); t.kind&b.top().kind&heading != 0 {
			b.pop()
		}
		b.insert()
	case t.kind&formatting != 0:
		b.startFormatting()
	case t.kind&(metadata|rawText) != 0:
		b.hard = b.hard || t.atom == atom.Xmp
		b.insert()
	default:
		b.reopenFormatting()
		b.insert()
	}
}

func (b *builder) startByOwnRule() {
	switch t := &b.tag; t.atom {
	case atom.A:
		b.closeLink()
		b.startFormatting()
		return
	case atom.Nobr:
		b.hard = b.hard || b.find(atom.Nobr, scope) > 0 || b.active(atom.Nobr) >= 0
		b.startFormatting()
		return
	case atom.Html, atom.Body:
		if i := b.find(t.atom, 0); i > 0 && !b.inTemplate() {
			b.addAttributes(b.open[i].Node)
		}
		return
	case atom.Head, atom.Frame, atom.Frameset:
		b.hard = b.hard || t.atom == atom.Frameset
		return
	case atom.Form:
		b.startForm()
		return
	case atom.Svg, atom.Math:
		b.reopenFormatting()
		b.insertForeign(t.text)
		return
	case atom.Li, atom.Dd, atom.Dt:
		b.closeItem()
		b.closeP()
	case atom.Pre, atom.Listing:
		b.closeP()
	case atom.Table:
		if !b.quirks {
			b.closeP()
		}
	case atom.Hr:
		if b.closeP(); b.find(atom.Select, scope) > 0 {
			b.closeImplied(0)
		}
	case atom.Rb, atom.Rtc, atom.Rp, atom.Rt:
		b.closeRubyText()
	case atom.Template:
		b.hard = b.hard || b.inForeign()
	case atom.Param, atom.Source, atom.Track:
	default:
		if !b.prepareControl() {
			return
		}
		b.reopenFormatting()
	}
	b.insert()
}

// prepareControl closes what a control cannot be in, and reports whether the tag still counts.
func (b *builder) prepareControl() bool {
	switch t := &b.tag; t.atom {
	case atom.Image:
		t.name = nameOf("img")
	case atom.Button:
		b.closeAt(b.find(atom.Button, scope))
	case atom.Input, atom.Select:
		return !b.closeAt(b.find(atom.Select, scope)) || t.atom == atom.Input
	case atom.Option, atom.Optgroup:
		switch inSelect := b.find(atom.Select, scope) > 0; {
		case inSelect && t.atom == atom.Option:
			b.closeImplied(atom.Optgroup)
		case inSelect:
			b.closeImplied(0)
		case b.top().atom == atom.Option:
			b.pop()
		}
	}
	return true
}

func (b *builder) closeRubyText() {
	switch a := b.tag.atom; {
	case b.find(atom.Ruby, scope) == 0:
	case a == atom.Rp || a == atom.Rt:
		b.closeImplied(atom.Rtc)
	default:
		b.closeImplied(0)
	}
}

// closeItem closes the item of a list that the next one follows.
func (b *builder) closeItem() {
	for i := len(b.open) - 1; ; i-- {
		switch e := &b.open[i]; {
		case e.atom == b.tag.atom, b.tag.atom != atom.Li && (e.atom == atom.Dd || e.atom == atom.Dt):
			b.closeAt(i)
			return
		case e.kind&special != 0 && e.atom != atom.Address && e.atom != atom.Div && e.atom != atom.P:
			return
		}
	}
}

func (b *builder) inTemplate() bool { return b.find(atom.Template, 0) > 0 }

func (b *builder) startForm() {
	if inTemplate := b.inTemplate(); inTemplate || b.form == nil {
		b.closeP()
		if form := b.insert(); !inTemplate {
			b.form = form
		}
	}
}

func (b *builder) endForm() {
	i, form := b.find(atom.Form, scope), b.form
	if b.inTemplate() {
		b.closeAt(i)
	} else if b.form = nil; i > 0 && b.open[i].Node == form {
		b.closeImplied(0)
		b.remove(i)
	}
}

func (b *builder) endTag() {
	t, top := &b.tag, b.top()
	if top.atom == t.atom && t.atom != 0 && top.kind&(scope|formatting|ownRule) == 0 && b.phase == inBody {
		b.pop() // as nearly always
		return
	}
	if top.kind&foreign != 0 && b.endInForeign() || top.mode == outside && b.endOutside() {
		return
	}
	if b.phase > inBody {
		b.phase = inBody
	}
	if top = b.top(); top.atom == atom.Template && t.atom != atom.Template {
		b.hard = b.hard || t.atom == atom.P || t.atom == atom.Br
	} else if top.mode >= inTable || t.kind&(tablePart|fosters) != 0 {
		b.endInTable()
	} else {
		b.endInFlow()
	}
}

func (b *builder) endInFlow() {
	switch t := &b.tag; t.atom {
	case atom.Body, atom.Html:
		if b.find(atom.Body, scope) > 0 {
			if b.phase = afterBody; t.atom == atom.Html {
				b.phase = afterHTML
			}
		}
	case atom.P:
		if !b.top().inP {
			b.imply(atom.P)
		}
		b.closeP()
	case atom.Li:
		i := b.find(atom.Li, scope)
		for j := i + 1; i > 0 && j < len(b.open); j++ {
			if a := b.open[j].atom; a == atom.Ul || a == atom.Ol {
				return
			}
		}
		b.closeAt(i)
	case atom.Form:
		b.endForm()
	case atom.Br:
		t.attrs = t.attrs[:0]
		b.startInFlow()
	case atom.Template:
		b.closeAt(b.find(atom.Template, 0))
	case atom.Applet, atom.Button, atom.Dd, atom.Dt, atom.Listing, atom.Marquee, atom.Object, atom.Pre, atom.Select:
		b.closeAt(b.find(t.atom, scope))
	default:
		b.endByKind()
	}
}

func (b *builder) endByKind() {
	switch t := &b.tag; {
	case t.kind&formatting != 0:
		b.endFormatting(t.atom)
	case t.kind&block != 0:
		b.closeAt(b.find(t.atom, scope))
	case t.kind&heading != 0:
		i := len(b.open) - 1
		for b.open[i].kind&(heading|scope) == 0 {
			i--
		}
		if b.open[i].kind&heading != 0 {
			b.closeAt(i)
		}
	default:
		b.endOther(t.text)
	}
}

// endOther closes an inline element, unless a block in it is still open.
func (b *builder) endOther(name string) {
	for i := len(b.open) - 1; ; i-- {
		if e := &b.open[i]; e.Data == name && e.kind&foreign == 0 {
			b.closeAt(i)
			return
		} else if e.kind&special != 0 {
			return
		}
	}
}
