package since

import (
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// A linkAudit finds out whether a file's records have lost their links, as to
// jq's del(.links). One record cannot tell: a page may have none.
type linkAudit struct {
	html, linked    bool // some record may be HTML; some has links
	bare, referrers map[urlx.Key]bool
}

func newLinkAudit() *linkAudit {
	return &linkAudit{bare: map[urlx.Key]bool{}, referrers: map[urlx.Key]bool{}}
}

func (a *linkAudit) add(h *head) {
	if h.Links[0].URL != "" {
		a.linked = true
	} else if h.Location == "" {
		a.bare[urlx.KeyOf(h.URL)] = true
		a.html = a.html || h.Status < 300 && (h.ContentType == "" || strings.Contains(h.ContentType, "html"))
	}
	a.referrers[urlx.KeyOf(h.Referrer)] = true
}

// stripped reports whether a page that led to another lists no link, or no page does.
func (a *linkAudit) stripped() bool {
	for key := range a.bare {
		if a.referrers[key] {
			return true
		}
	}
	return a.html && !a.linked
}
