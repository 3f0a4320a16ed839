package content

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
)

// The greatest sizes of a tracking pixel and of an icon.
const (
	dotPixels  = 1
	iconPixels = 32
)

func isSmall(n *html.Node, pixels int) bool {
	width, hasWidth := dom.Number(n, "width")
	height, hasHeight := dom.Number(n, "height")
	return hasWidth && width <= pixels || hasHeight && height <= pixels
}

// rewriteImage gives an image its real address as src, and reports whether it stays.
func rewriteImage(n *html.Node, t traits, at place) bool {
	alt, described := dom.Lookup(n, "alt")
	if alt = strings.TrimSpace(alt); alt != "" && (mentions(t.class, "emoji", "smiley", "smilie") || at&(inCell|inLink) == inCell && isSmall(n, iconPixels)) {
		becomeText(n, html.TextNode, alt)
		return true
	}
	lazy := cmp.Or(address(n, "data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "nitro-lazy-src"), largest(n, "data-srcset", "data-lazy-srcset"))
	if lazy == "" && isSmall(n, dotPixels) {
		return false
	}
	src := cmp.Or(lazy, address(n, "src"), largest(n, "srcset"))
	for source := n.PrevSibling; src == "" && source != nil && n.Parent.DataAtom == atom.Picture && source.DataAtom != atom.Img; source = source.PrevSibling {
		src = largest(source, "data-srcset", "srcset")
	}
	attrs := []html.Attribute{{Key: "src", Val: src}, {Key: "alt", Val: alt}}
	if alt == "" && (!described || at&inFigure != 0) { // an empty alt marks decoration, but not under a caption
		attrs = attrs[:1]
	}
	if n.Attr = attrs; src == "" {
		n.Attr = attrs[1:]
	}
	return true
}

// address returns the first of the attributes that is an address, and not inline data.
func address(n *html.Node, attrs ...string) string {
	for _, attr := range attrs {
		if ref := strings.TrimSpace(dom.Attr(n, attr)); ref != "" && !strings.HasPrefix(ref, "data:") && ref != "about:blank" && ref != "true" {
			return ref
		}
	}
	return ""
}

// largest returns the URL of the largest image in the first of the attributes that is a srcset.
func largest(n *html.Node, attrs ...string) (url string) {
	set, best := address(n, attrs...), -1.0
	if set == "" {
		return ""
	}
	for _, candidate := range htmlscan.Srcset([]byte(set)) {
		descriptor, _, _ := strings.Cut(set[candidate.Offset+len(candidate.Href):], ",")
		size, _ := strconv.ParseFloat(strings.Trim(descriptor, " \t\nwx"), 64) // 0 if there is none
		if size > best {
			url, best = string(candidate.Href), size
		}
	}
	return url
}

// showFallbackImage shows the image in a noscript that holds nothing else, in place of the one that a script would load.
func showFallbackImage(noscript *html.Node) {
	isImage := func(n *html.Node) bool { return n.DataAtom == atom.Img }
	if hasText(noscript) || !holds(noscript, isImage) {
		return
	}
	become(noscript, atom.Span)
	twin := noscript.PrevSibling
	if twin != nil && dom.IsBlank(twin) {
		twin = twin.PrevSibling
	}
	if twin != nil && twin.DataAtom == atom.Picture {
		twin = dom.Find(twin, isImage)
	}
	if twin == nil || !isImage(twin) {
		return
	}
	if alt := dom.Attr(twin, "alt"); alt == "" || alt == cmp.Or(dom.Attr(dom.Find(noscript, isImage), "alt"), alt) {
		detach(twin)
	}
}

// rewritePlayer makes an embedded page, video or sound an iframe with a src and a title, if it has an address.
func rewritePlayer(n *html.Node, t traits) bool {
	src := address(n, "data-src", "data-lazy-src", "src")
	if source := dom.Find(n, func(n *html.Node) bool { return n.DataAtom == atom.Source }); src == "" && source != nil {
		src = address(source, "data-src", "src")
	}
	if src == "" || strings.HasPrefix(src, "blob:") || isSmall(n, dotPixels) {
		return false
	}
	kind := "Embedded content"
	switch n.DataAtom {
	case atom.Video:
		kind = "Video"
	case atom.Audio:
		kind = "Audio"
	}
	n.Attr = []html.Attribute{{Key: "src", Val: src}, {Key: "title", Val: cmp.Or(strings.TrimSpace(dom.Attr(n, "title")), t.label, kind)}}
	become(n, atom.Iframe)
	empty(n)
	return true
}

// rewriteIcon puts the name of an icon in its place, if it has one and stands in a table or in prose.
func rewriteIcon(n *html.Node, t traits, at place) bool {
	if at&(inCell|inProse) == 0 && (t.role != "img" || at&(inLink|inHeading) != 0) || at&(inLink|inCell) == inLink {
		return n.DataAtom != atom.Svg && t.id != ""
	}
	name := cmp.Or(t.label, dom.Attr(n, "title"))
	if title := dom.Find(n, func(n *html.Node) bool { return n.DataAtom == atom.Title }); name == "" && title != nil {
		name = dom.Line(title)
	}
	if name == "" {
		return rewriteTick(n, t, at) || n.DataAtom != atom.Svg && t.id != ""
	}
	becomeText(n, html.TextNode, " "+name+" ")
	return true
}

// rewriteTick puts a sign in place of an icon that is all that a cell holds, if its class or its text says yes or no.
func rewriteTick(n *html.Node, t traits, at place) bool {
	if at&inCell == 0 {
		return false
	}
	for outer := n; outer.DataAtom != atom.Td && outer.DataAtom != atom.Th; outer = outer.Parent {
		if outer.Parent == nil || !dom.IsAlone(outer) {
			return false
		}
	}
	sign := ""
	if text := dom.Line(n); n.DataAtom != atom.Svg && !strings.ContainsFunc(text, isAlphanumeric) {
		sign = text
	}
	for name := range strings.FieldsFuncSeq(strings.ToLower(t.class), func(r rune) bool { return !isAlphanumeric(r) }) {
		switch name {
		case "check", "checkmark", "tick", "yes":
			sign = "✓"
		case "times", "xmark", "cross", "close", "x":
			sign = cmp.Or(sign, "✗")
		}
	}
	if sign != "" {
		becomeText(n, html.TextNode, sign)
	}
	return sign != ""
}
