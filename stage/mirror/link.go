package mirror

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// An atlas finds the files of URLs.
type atlas struct {
	byURL map[string]stored
	byKey map[urlx.Key]string // a URL, for those that the crawl takes for the same
	key   func(url string) urlx.Key
}

func newAtlas(entries map[string]stored, key func(url string) urlx.Key) *atlas {
	a := &atlas{entries, make(map[urlx.Key]string, len(entries)), key}
	for url := range entries {
		if k := key(url); a.byKey[k] == "" || url < a.byKey[k] { // the same one in every run
			a.byKey[k] = url
		}
	}
	return a
}

// find returns the name of the file that url leads to, or "", and the fragment that a redirect gives it.
func (a *atlas) find(url string) (name, fragment string) {
	for range bound.Redirects + 1 {
		s, ok := a.byURL[url]
		if !ok {
			s = a.byURL[a.byKey[a.key(url)]]
		}
		if s.Location == "" {
			return a.fileOf(&s.entry), fragment
		}
		next, given := urlx.CutFragment(s.Location)
		if url = next + cmp.Or(urlx.Route(s.Location), urlx.Route(s.URL)); given != "" {
			fragment = "#" + given
		}
	}
	return "", ""
}

// fileOf returns an entry's file. A folder and its index.html share one while they are the same.
func (a *atlas) fileOf(e *entry) string {
	var twin string
	switch {
	case strings.HasSuffix(e.URL, "/index.html"):
		twin = strings.TrimSuffix(e.URL, "index.html")
	case strings.HasSuffix(e.URL, "/"):
		twin = e.URL + "index.html"
	default:
		return e.Name
	}
	if other := a.byURL[twin]; e.hasLinks() && other.Hash == e.Hash && len(other.Name) < len(e.Name) {
		return other.Name
	}
	return e.Name
}

// A linker says what the references of one file after another become.
type linker struct {
	*atlas
	from  *entry
	base  *urlx.Base
	place place
	known map[string]target // by reference, while the place stays the same
	moved []byte
}

// A place is all that decides what a reference with a path becomes.
type place struct {
	baseFolder, folder, session string
	query                       encoding.Encoding
}

// A target is what a reference without its anchor becomes.
type target struct {
	ref      string // "" if it stays as it is
	fragment string // that a redirect puts in the anchor's place
	local    bool
}

const maxKnown = 1 << 16

func (l *linker) begin(e *entry, query encoding.Encoding) {
	page := stage.Page{Record: stage.Record{URL: e.URL}, Base: e.Base}
	l.from, l.base = e, page.Resolver()
	l.base.Query = query
	baseFolder, _ := l.base.Resolve(".") // if that fails, so does every relative reference
	if next := (place{baseFolder, path.Dir(e.Name), e.Session, query}); next != l.place || len(l.known) > maxKnown {
		l.place = next
		clear(l.known)
	}
}

// move is an [htmlscan.Mover].
func (l *linker) move(href []byte) (moved []byte, local bool) {
	ref, anchor := href, []byte(nil)
	if i := bytes.IndexByte(href, '#'); i >= 0 {
		ref, anchor = href[:i], href[i:]
		if len(anchor) > 1 && (anchor[1] == '/' || anchor[1] == '!') && urlx.IsRoute(string(anchor[1:])) {
			return l.moveRoute(href, string(ref), string(anchor))
		} else if i == 0 && l.from.Base == "" {
			return href, false
		}
	}
	t, ok := l.known[string(ref)]
	if !ok {
		// One that starts otherwise may depend on the base's file name or query.
		if t = l.target(string(ref)); len(ref) > 0 && ref[0] > ' ' && ref[0] != '?' && !bytes.HasPrefix(ref, []byte("data:")) {
			l.known[string(ref)] = t
		}
	}
	if t.ref == "" {
		return href, t.local
	}
	if l.moved = append(l.moved[:0], t.ref...); t.fragment != "" {
		return append(l.moved, t.fragment...), t.local
	}
	l.moved = append(l.moved, anchor...)
	return l.moved, t.local
}

// moveRoute is move for a reference with a route. That stays, for the scripts of a page that was not rendered.
func (l *linker) moveRoute(href []byte, ref, route string) (moved []byte, local bool) {
	t := l.target(ref + route)
	if t.ref == "" {
		return href, t.local
	}
	return []byte(t.ref + route), t.local
}

func (l *linker) target(ref string) target {
	url, err := l.base.Resolve(ref)
	if err != nil || !urlx.IsHTTP(url) {
		return target{}
	}
	plain, _ := urlx.CutFragment(url)
	crawled := plain
	if l.place.session != "" {
		crawled = urlx.Normalizer{DropParams: []string{l.place.session}}.Clean(plain)
	}
	if name, fragment := l.find(crawled + urlx.Route(url)); name != "" {
		return target{relative(l.place.folder, name), fragment, true}
	}
	if urlx.IsHTTP(ref) {
		return target{}
	}
	plain, _, _ = urlx.CutUserinfo(plain)
	return target{ref: plain}
}

// relative returns the reference to a file from a folder.
func relative(folder, name string) string {
	var ref strings.Builder
	ref.Grow(len(name))
	for ; folder != "." && !isWithin(name, folder); folder = path.Dir(folder) {
		ref.WriteString("../")
	}
	if folder != "." {
		name = name[len(folder)+len("/"):]
	}
	for _, c := range []byte(name) {
		if !isPlain(c) {
			fmt.Fprintf(&ref, "%%%02X", c)
		} else {
			ref.WriteByte(c)
		}
	}
	return ref.String()
}

func isWithin(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && strings.HasPrefix(rest, "/")
}

// isPlain reports whether c means itself in a relative URL, in any attribute and in CSS.
func isPlain(c byte) bool {
	return '-' <= c && c <= '9' || '@' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || c == '_' || c == '=' || c == '+' || c == '~'
}
