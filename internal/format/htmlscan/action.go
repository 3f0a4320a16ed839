package htmlscan

import (
	"bytes"
	"slices"
)

// An Action is a link on which a click does more than go there.
type Action struct {
	Href   string
	Method bool // it asks for another method than GET
}

// noteAction adds the link of the current tag to Doc.Actions, if it is marked as one.
func (s *Scanner) noteAction(href []byte) {
	if ref := bytes.TrimLeft(href, whitespace); len(ref) == 0 || ref[0] == '#' {
		return // a script does it all, and the link is to the page itself
	}
	t, marked, method := &s.tag, false, false
	for _, a := range t.attrs {
		is, isMethod := marksAction(bytes.ToLower(t.src[a.name:a.nameEnd]), bytes.ToLower(t.src[a.value:a.valueEnd]))
		marked, method = marked || is, method || is && isMethod
	}
	if marked {
		s.doc.Actions = append(s.doc.Actions, Action{string(href), method})
	}
}

// marksAction reports whether an attribute, in lower case, asks for a confirmation
// or for another method than GET, and whether it is the latter.
func marksAction(name, value []byte) (marks, method bool) {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(s string) bool { return bytes.HasSuffix(name, []byte(s)) })
	}
	holds := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(s string) bool { return bytes.Contains(value, []byte(s)) })
	}
	switch {
	case bytes.Contains(name, []byte("confirm")): // data-confirm, hx-confirm, data-turbo-confirm
		return string(value) != "false", false
	case ends("method"): // data-method, data-turbo-method, up-method
		return holds("post", "put", "patch", "delete"), true
	case ends("hx-post", "hx-put", "hx-patch", "hx-delete"):
		return true, true
	case bytes.Contains(name, []byte("click")), string(name) == "data-action": // onclick, @click.prevent; Stimulus
		return holds("confirm", "submit(", "delete"), false
	case string(name) == "class":
		return holds("confirm", "submitdelete"), false
	}
	return false, false
}
