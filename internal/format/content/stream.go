package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// PlaceStreamed moves the content that React's server sends late, in hidden blocks, to where the
// page's script would put it: the block with the id S:1 replaces the template B:1 or P:1.
func PlaceStreamed(doc *html.Node) {
	slots := appendTemplates(nil, doc)
	if len(slots) == 0 {
		return
	}
	late := map[string]*html.Node{}
	for n := range doc.Descendants() {
		if id := dom.Attr(n, "id"); strings.Contains(id, "S:") {
			late[id] = n
		}
	}
	for _, slot := range slots {
		id := dom.Attr(slot, "id")
		key := strings.Replace(strings.Replace(id, "B:", "S:", 1), "P:", "S:", 1)
		if block := late[key]; block != nil && slot.Parent != nil && !isWithin(slot, block) {
			if delete(late, key); strings.Contains(id, "B:") {
				removeFallback(slot)
			}
			for block.FirstChild != nil {
				slot.Parent.InsertBefore(detach(block.FirstChild), slot)
			}
		}
	}
}

func appendTemplates(found []*html.Node, parent *html.Node) []*html.Node {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.DataAtom == atom.Template && strings.Contains(dom.Attr(n, "id"), ":") {
			found = append(found, n)
		} else if n.FirstChild != nil {
			found = appendTemplates(found, n)
		}
	}
	return found
}

// removeFallback removes what stands in for late content, up to the comment that ends it.
// Where a minifier has taken the comments out, that is a note that it is loading.
func removeFallback(slot *html.Node) {
	end := slot.NextSibling
	for end != nil && end.Type != html.CommentNode && end.DataAtom != atom.Template {
		end = end.NextSibling
	}
	if end != nil && end.Data == "/$" {
		for slot.NextSibling != end {
			detach(slot.NextSibling)
		}
	} else if next := slot.NextSibling; next != end && strings.HasPrefix(dom.Line(next), "Loading") {
		detach(next)
	}
}
