package htmlscan

import (
	"bytes"
	"slices"
)

// noteAction adds the link of the current tag to Doc.Actions, if a click on it
// does more than go there.
func (s *Scanner) noteAction(href []byte) {
	if ref := bytes.TrimLeft(href, whitespace); len(ref) == 0 || ref[0] == '#' {
		return // a script does it all, and the link is to the page itself
	}
	t := &s.tag
	if slices.ContainsFunc(t.attrs, func(a attr) bool {
		return marksAction(bytes.ToLower(t.src[a.name:a.nameEnd]), bytes.ToLower(t.src[a.value:a.valueEnd]))
	}) {
		s.doc.Actions = append(s.doc.Actions, string(href))
	}
}

// marksAction reports whether an attribute, in lower case, asks for another
// method than GET or for a confirmation.
func marksAction(name, value []byte) bool {
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(s string) bool { return bytes.HasSuffix(name, []byte(s)) })
	}
	holds := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(s string) bool { return bytes.Contains(value, []byte(s)) })
	}
	switch {
	case bytes.Contains(name, []byte("confirm")): // data-confirm, hx-confirm, data-turbo-confirm
		return string(value) != "false"
	case ends("method"): // data-method, data-turbo-method, up-method
		return holds("post", "put", "patch", "delete")
	case ends("hx-post", "hx-put", "hx-patch", "hx-delete"):
		return true
	case bytes.Contains(name, []byte("click")), string(name) == "data-action": // onclick, @click.prevent; Stimulus
		return holds("confirm", "submit(", "delete")
	case string(name) == "class":
		return holds("confirm", "submitdelete")
	}
	return false
}
