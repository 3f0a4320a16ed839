package since

import (
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// A linkAudit finds out whether links have been taken out of a file's records,
// as by jq. One record cannot tell, but each page's referrer must list it.
type linkAudit struct {
	html, linked bool // some record may be HTML; some has links
	untraceable  bool // some record does not say how its page was found
	claims       map[int32]claim
}

// A claim is a page's word that its referrer links to it.
type claim struct {
	referrer urlx.Key
	// firm is unset where a true record may not list the page: one carried over
	// from a crawl before, a sitemap, or a redirect that led back to the referrer.
	firm bool
}

// add takes note of the record at spot i.
func (a *linkAudit) add(i int32, h *head) {
	a.linked = a.linked || h.Links[0].URL != ""
	a.html = a.html || h.Status < 300 && (h.ContentType == "" || strings.Contains(h.ContentType, "html"))
	if h.Depth == nil || *h.Depth > 0 && h.Referrer == "" {
		a.untraceable = true
	} else if h.Referrer != "" {
		a.claims[i] = claim{urlx.KeyOf(h.Referrer), *h.Depth > 0 && h.Reason == "" && h.Location == ""}
	}
}

// judge marks the records that leave out a page which they led to, and the whole
// file if it has surely been edited: the same edit may have left no trace elsewhere.
func (a *linkAudit) judge(f *file) error {
	f.edited = a.untraceable || a.html && !a.linked
	children := map[int32][]int32{}
	for child, c := range a.claims {
		if parent, ok := f.index[c.referrer]; ok {
			children[parent] = append(children[parent], child)
		}
	}
	listedBy := make([]int32, len(f.spots)) // the last parent that was seen to list each, plus 1
	for parent, led := range children {
		r, err := f.read(parent)
		if err != nil {
			return err
		} else if r.Location != "" {
			continue
		}
		for _, l := range r.Links {
			if i, ok := f.locate(l.URL); ok {
				listedBy[i] = parent + 1
			}
		}
		for _, child := range led {
			if listedBy[child] != parent+1 {
				f.spots[parent].short = true
				f.edited = f.edited || a.claims[child].firm
			}
		}
	}
	return nil
}

// lacksLinks reports whether the page at url may have had links that its record does not list.
func (f *file) lacksLinks(url string) bool {
	i, ok := f.locate(url)
	return ok && (f.edited || f.spots[i].short)
}
