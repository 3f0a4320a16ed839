package htmlscan

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// htmlMention adds the URLs that a browser does not load by itself: those for a
// script that loads images lazily, for the previews of other sites, and of quotations.
func (s *Scanner) htmlMention() {
	t := &s.tag
	first := len(s.doc.Links)
	switch t.atom {
	case atom.Img, atom.Source, atom.Iframe, atom.Video:
		for _, attr := range []string{"data-src", "data-lazy-src", "data-original"} {
			if isPlainURL(s.value(attr)) {
				s.add(t.atom.String(), attr)
			}
		}
		for _, attr := range []string{"data-srcset", "data-lazy-srcset"} {
			if isPlainURL(s.value(attr)) {
				s.addSrcset(t.atom.String(), attr)
			}
		}
		s.describe(first)
	case atom.Blockquote, atom.Q, atom.Ins, atom.Del:
		if cite := bytes.TrimSpace(s.value("cite")); isPlainURL(cite) && !bytes.ContainsRune(cite, ' ') { // some put a name there
			s.add(t.atom.String(), "cite")
		}
	case atom.Meta:
		for _, kind := range previews {
			if (t.says("property", kind) || t.says("name", kind)) && isPlainURL(s.value("content")) {
				s.add("meta", "content")
				s.doc.Links[first].Rel = kind // a refresh has none
				return
			}
		}
	}
}

var previews = []string{"og:image", "og:image:url", "og:image:secure_url", "og:video", "og:audio", "twitter:image", "twitter:image:src"}

// isPlainURL reports whether a value may be a URL or a path, and is no template
// such as "a-{width}.jpg", nor a word that only a script understands.
func isPlainURL(value []byte) bool {
	return bytes.ContainsAny(value, "./") && !bytes.ContainsAny(value, "{}")
}
