package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/format/sitemap"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxLoc    = 2047 // characters of a URL in a sitemap
	namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
)

// A SitemapFile is a file for the root of the site.
type SitemapFile struct {
	Name string
	XML  []byte
}

// Sitemap returns sitemap.xml, with the indexable pages. If those are too many for
// one file, it is an index, and comes after its parts. notes say what was left out.
func (r *Report) Sitemap() (files []SitemapFile, notes []string, err error) {
	pages := where(r.pages, func(n *node) bool { return n.own && n.indexable() })
	if len(pages) == 0 {
		return nil, nil, errors.New("no page for a sitemap: it takes HTML with status 200 that is not noindex and names no other canonical")
	}
	origin := mainOrigin(pages)
	var entries []string
	elsewhere, tooLong := 0, 0
	for _, n := range pages {
		switch loc := origin + strictTarget(n.url); {
		case urlx.Origin(n.url) != origin:
			elsewhere++
		case len(loc) > maxLoc:
			tooLong++
		default:
			entries = append(entries, entry("url", loc, n.page.LastModified))
		}
	}
	if elsewhere > 0 {
		notes = append(notes, fmt.Sprintf("A sitemap is for one origin: left out %s not on %s.", watch.Count(elsewhere, "page"), origin))
	}
	if tooLong > 0 {
		notes = append(notes, fmt.Sprintf("Left out %s of more than %s characters.", watch.Count(tooLong, "URL"), watch.Comma(maxLoc)))
	}
	parts := split("urlset", entries)
	if len(parts) > 1 {
		entries = nil
		for i, part := range parts {
			files = append(files, SitemapFile{fmt.Sprintf("sitemap-%d.xml", i+1), part})
			entries = append(entries, entry("sitemap", origin+"/"+files[i].Name, ""))
		}
		parts = split("sitemapindex", entries)
	}
	return append(files, SitemapFile{"sitemap.xml", parts[0]}), notes, nil
}

// mainOrigin returns the origin with the most pages.
func mainOrigin(pages []*node) (main string) {
	counts := map[string]int{}
	for _, n := range pages {
		origin := urlx.Origin(n.url)
		if counts[origin]++; counts[origin] > counts[main] {
			main = origin
		}
	}
	return main
}

// strictTarget returns a URL's path and query, with the bytes escaped that
// browsers leave and RFC 3986 forbids.
func strictTarget(url string) string {
	var b strings.Builder
	target := urlx.Target(url)
	for i, c := range []byte(target) {
		escape := target[i:min(i+3, len(target))]
		if c <= ' ' || c > '~' || strings.IndexByte("\"<>[\\]^`{|}", c) >= 0 || c == '%' && len(urlx.Unescape(escape)) != len(escape)-2 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

func entry(element, loc, lastModified string) string {
	var b strings.Builder
	b.WriteString("<" + element + "><loc>")
	_ = xml.EscapeText(&b, []byte(loc)) // a Builder cannot fail
	b.WriteString("</loc>")
	if t, err := http.ParseTime(lastModified); err == nil {
		b.WriteString("<lastmod>" + t.UTC().Format(time.RFC3339) + "</lastmod>")
	}
	b.WriteString("</" + element + ">\n")
	return b.String()
}

// split returns as few documents as hold the entries within the protocol's limits.
func split(root string, entries []string) (documents [][]byte) {
	head, tail := fmt.Sprintf("%s<%s xmlns=%q>\n", xml.Header, root, namespace), "</"+root+">\n"
	for len(documents) == 0 || len(entries) > 0 {
		b := bytes.NewBufferString(head)
		for n := 0; len(entries) > 0 && n < sitemap.MaxURLs && b.Len()+len(entries[0])+len(tail) <= sitemap.MaxBytes; n++ {
			b.WriteString(entries[0])
			entries = entries[1:]
		}
		documents = append(documents, append(b.Bytes(), tail...))
	}
	return documents
}
