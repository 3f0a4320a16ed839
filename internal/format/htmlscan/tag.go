package htmlscan

import "golang.org/x/net/html/atom"

// tag is a start or end tag. Its slices alias the page.
type tag struct {
	src         []byte
	name        []byte
	atom        atom.Atom // 0 for a name that HTML does not know
	attrs       []attr
	selfClosing bool
}

// attr locates an attribute's name and undecoded value in the page.
type attr struct{ name, nameEnd, value, valueEnd int }

// read reads the tag whose name starts at i and returns the offset after it.
// A tag that the end of the page cuts short is no tag.
func (t *tag) read(b []byte, i int) (end int, ok bool) {
	end = until(b, i+1, endsName)
	t.src, t.name, t.attrs = b, b[i:end], t.attrs[:0]
	t.atom = lookup(t.name)
	for {
		i = while(b, end, space|slash)
		if i >= len(b) {
			return len(b), false
		}
		if b[i] == '>' {
			t.selfClosing = i > end && b[i-1] == '/'
			return i + 1, true
		}
		var a attr
		a, end = readAttr(b, i)
		t.attrs = append(t.attrs, a)
	}
}

// readAttr reads the attribute that starts at i and returns the offset after
// it, which is past len(b) if a quote is left open.
func readAttr(b []byte, i int) (a attr, end int) {
	end = until(b, i+1, endsName|equals)
	a = attr{i, end, end, end}
	if i = while(b, end, space); i == len(b) || b[i] != '=' {
		return a, i
	}
	if i = while(b, i+1, space); i < len(b) && (b[i] == '"' || b[i] == '\'') {
		a.value, a.valueEnd = i+1, index(b, i+1, b[i])
		return a, a.valueEnd + 1
	}
	a.value, a.valueEnd = i, until(b, i, space|greater)
	return a, a.valueEnd
}

// get returns the undecoded value and the offset of the first attribute with
// the name. The value is nil only if there is none.
func (t *tag) get(name string) (value []byte, offset int) {
	for i := range t.attrs {
		if a := &t.attrs[i]; a.nameEnd-a.name == len(name) && equalFold(t.src[a.name:a.nameEnd], name) {
			return t.src[a.value:a.valueEnd:a.valueEnd], a.value
		}
	}
	return nil, 0
}

func (t *tag) has(name string) bool {
	value, _ := t.get(name)
	return value != nil
}

// says reports whether the attribute's value is one of the keywords.
func (t *tag) says(name string, keywords ...string) bool {
	value, _ := t.get(name)
	value, _ = decodeAttr(value, nil)
	for _, k := range keywords {
		if equalFold(value, k) {
			return true
		}
	}
	return false
}

func lookup(name []byte) atom.Atom {
	if len(name) == 1 && name[0] == 'a' {
		return atom.A
	}
	var folded [len("annotation-xml")]byte
	if len(name) > len(folded) {
		return 0
	}
	for i, c := range name {
		folded[i] = lower(c)
	}
	return atom.Lookup(folded[:len(name)])
}
