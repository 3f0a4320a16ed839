package stage

import (
	"slices"
	"strings"
)

// MaxNesting is how far a page's own files are followed, from a frame to its
// style sheet to that one's font and so on. Beyond it they are ordinary links.
const MaxNesting = 7

// isAsset reports whether a browser loads what a page refers to in this manner, in order to show it.
func (m manner) isAsset() bool {
	switch m.tag {
	case "audio", "embed", "feimage", "frame", "iframe", "image", "img", "input", "object", "script", "source", "style", "track", "use", "video":
		return true
	case "link":
		return slices.ContainsFunc(strings.Fields(m.rel), func(word string) bool {
			return word == "stylesheet" || word == "manifest" || strings.HasSuffix(word, "preload") || strings.HasSuffix(word, "icon") || strings.HasPrefix(word, "apple-touch-")
		})
	}
	return false
}

// merge returns the manner of a link that stands for two to one target. That is the
// first one's, unless only the second makes it an asset.
func (m manner) merge(second manner) manner {
	if m != second && second.isAsset() && !m.isAsset() {
		return second
	}
	return manner{m.tag, mergeRel(m.rel, second.rel)}
}

// LinkNesting returns the Nesting that a link of this page gives its target.
func (p *Page) LinkNesting(l *Link) int {
	switch {
	case !l.Asset:
		return 0
	case l.Tag == TagRedirect:
		return p.Nesting
	}
	return min(p.Nesting+1, MaxNesting)
}

// needs reports whether a link leads to one of the page's own files. A foreign
// page's frames do not count: advertisements nest without end.
func (p *Page) needs(l *Link, foreign bool) bool {
	if l.Tag == TagRedirect {
		return p.Nesting > 0
	}
	return p.Nesting < MaxNesting && manner{l.Tag, l.Rel}.isAsset() && (!foreign || !strings.HasSuffix(l.Tag, "frame"))
}
