package engine

import (
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxWitnesses is how many of a host's top directories have a witness.
const maxWitnesses = 16

// A witness is a page to ask for again, to tell a host's trouble from its pages'.
type witness struct {
	url         string
	dir         string // its top directory, if it is among the witnesses
	fingerprint uint64 // that it had, if known
	etag        string
	answered    bool // it has answered well in this crawl
	referrer    bool // it linked to the suspect then
}

// witnesses are pages of one host that have answered well in this run: the
// first, and then the latest of each top directory.
type witnesses []witness

func (w *witnesses) add(j *job) {
	page := witness{url: j.URL, dir: topDirectory(j.URL), fingerprint: j.symptom.fingerprint, etag: j.page.ETag, answered: true}
	if i := w.near(page.dir); i > 0 {
		(*w)[i] = page
	} else if len(*w) < maxWitnesses {
		*w = append(*w, page)
	}
}

// near returns the index of the witness in a top directory, or 0.
func (w witnesses) near(dir string) int {
	for i := 1; i < len(w); i++ {
		if w[i].dir == dir {
			return i
		}
	}
	return 0
}

func topDirectory(url string) string {
	path := urlx.Path(url)
	return path[:1+strings.IndexByte(path[min(1, len(path)):], '/')]
}

// choose returns the witnesses to ask about a suspect, the best first. The nearest
// is the likeliest to be behind the same wall. But it may have been removed along
// with a suspect that is missing, and a login may guard only some of them.
func (w witnesses) choose(suspect *job) []witness {
	var near, referrer, first, earlier witness
	if len(w) > 0 {
		first, near = w[0], w[w.near(topDirectory(suspect.URL))]
	}
	if near == first {
		near = witness{}
	}
	if suspect.Depth > 0 && len(suspect.Chain.Via) == 0 && urlx.Site(suspect.Referrer) == urlx.Site(suspect.URL) {
		referrer = witness{url: suspect.Referrer, answered: true, referrer: true}
	}
	if referrer.url == first.url { // more is known of it
		referrer = first
	}
	earlier.url = suspect.page.Witness

	order := []witness{near, referrer, first, earlier}
	if suspect.symptom.missing {
		order = []witness{first, earlier, referrer}
	}
	var chosen []witness
	for _, next := range order {
		again := slices.ContainsFunc(chosen, func(c witness) bool { return c.url == next.url })
		if next.url != "" && next.fingerprint != suspect.symptom.fingerprint && !again {
			chosen = append(chosen, next)
		}
	}
	if !suspect.symptom.login {
		return chosen[:min(len(chosen), 1)]
	}
	return chosen
}
