// Package byline finds who wrote a page, and when it was published.
package byline

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A source is where a page says a thing. The earlier are trusted more.
type source int

const (
	linkedData source = iota // of an article or a post
	metaElement
	microdata
	markedUp    // by a class, a rel or a time element
	phrase      // "By ..." or a date, near the title
	otherData   // linked data of another type
	address     // the URL
	lastUpdated // a date that is not said to be the first
	sources
)

// claims are the first value from each source.
type claims [sources]string

func (c *claims) add(from source, value string) { c[from] = cmp.Or(c[from], value) }

// Read returns the authors' names, with commas between them, and the date or time in
// ISO 8601. Either is empty if the page does not tell. jsonLD is the page's linked data.
func Read(doc *html.Node, jsonLD []json.RawMessage, url string) (author, published string) {
	r := reader{sinceTitle: -1}
	r.linkedData(jsonLD)
	r.dates.add(address, dateInURL(url))
	r.children(doc)
	return strings.Clone(cmp.Or(r.authors[:]...)), strings.Clone(cmp.Or(r.dates[:]...))
}

type reader struct {
	authors, dates claims
	sinceTitle     int // bytes of text since the first h1, or -1
}

// nearTitle is how far after the title a byline may be, in bytes of text.
const nearTitle = 600

func (r *reader) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			r.text(n)
		case n.DataAtom == atom.Meta:
			r.meta(n)
		case n.Type != html.ElementNode, dom.IsSource(n), n.Namespace != "", n.DataAtom == atom.Nav, n.DataAtom == atom.Pre, n.DataAtom == atom.Label, isElsewhere(n):
		default:
			r.element(n)
			if r.children(n); n.DataAtom == atom.H1 && (r.sinceTitle < 0 || r.dates[phrase]+r.authors[phrase] == "") {
				r.sinceTitle = 0
			}
		}
	}
}

// isElsewhere reports whether an element is about other pages, or holds what readers wrote.
func isElsewhere(n *html.Node) bool {
	if n.DataAtom == atom.Body || n.DataAtom == atom.Html || n.DataAtom == atom.Article && dom.Attr(n, "id") != "comments" {
		return false
	}
	for _, names := range []string{dom.Attr(n, "id"), dom.Attr(n, "class")} {
		for _, prefix := range []string{"comments", "comment-list", "comment-form", "testimonial", "commentlist", "related"} {
			if strings.HasPrefix(names, prefix) {
				return true
			}
		}
	}
	return false
}

func (r *reader) meta(n *html.Node) {
	content := dom.Attr(n, "content")
	switch name := strings.ToLower(cmp.Or(dom.Attr(n, "name"), dom.Attr(n, "property"), dom.Attr(n, "itemprop"))); name {
	case "citation_author": // one for each author, and as "Last, First"
		if last, first, ok := strings.Cut(content, ","); ok {
			content = first + " " + last
		}
		if r.authors[metaElement] == "" || len(r.authors[metaElement]) < longestNames && !strings.Contains(r.authors[metaElement], names(content)) {
			r.authors[metaElement] = strings.Trim(r.authors[metaElement]+", "+names(content), ", ")
		}
	case "author", "article:author", "og:article:author", "parsely-author", "sailthru.author", "dc.creator", "dcterms.creator", "byl":
		r.authors.add(metaElement, names(content))
	case "article:published_time", "og:article:published_time", "og:published_time", "datepublished", "pubdate", "publishdate", "publish-date", "publish_date",
		"publication_date", "published_time", "published", "parsely-pub-date", "sailthru.date", "citation_publication_date", "citation_date",
		"date", "dc.date", "dc.date.issued", "dcterms.issued", "dcterms.created", "dcterms.date":
		r.dates.add(metaElement, date(content))
	}
}

func (r *reader) element(n *html.Node) {
	itemprop, class := dom.Attr(n, "itemprop"), strings.ToLower(dom.Attr(n, "class")+" "+dom.Attr(n, "data-testid"))
	switch {
	case r.authors[microdata] == "" && dom.HasWord(n, "itemprop", "author"):
		name := cmp.Or(dom.Find(n, func(n *html.Node) bool { return dom.Attr(n, "itemprop") == "name" }), n)
		r.authors.add(microdata, names(cmp.Or(dom.Attr(name, "content"), shortText(name))))
	case r.authors[markedUp] != "":
	case n.DataAtom == atom.A && (dom.HasWord(n, "rel", "author") || r.isNear() && hasAny(dom.Attr(n, "href"), "/author/", "/authors/")),
		hasAny(class, "author", "byline") && !hasAny(class, "authori", "title", "role", "job", "label", "bio", "desc", "date", "avatar", "image") || hasAny(class, "author-name"):
		if !hasPart(n, "name") {
			r.authors.add(markedUp, properNames(shortText(n), n.DataAtom == atom.A))
		}
	}
	if isDated := n.DataAtom == atom.Time || hasAny(class, "date", "publish", "posted"); itemprop == "datePublished" || isDated && r.dates[markedUp] == "" {
		text, from := shortText(n), markedUp
		if itemprop == "datePublished" {
			from = microdata
		} else if isUpdate(text) || hasAny(class, "updated", "modif") && !hasAny(class, "publish") {
			from = lastUpdated
		} else if r.sinceTitle > nearTitle || r.sinceTitle < 0 {
			from = otherData
		}
		r.dates.add(from, cmp.Or(date(dom.Attr(n, "datetime")), date(dom.Attr(n, "content")), date(text)))
	}
}

func (r *reader) isNear() bool { return 0 <= r.sinceTitle && r.sinceTitle <= nearTitle }

func (r *reader) text(n *html.Node) {
	const longest = 120
	if !r.isNear() || dom.IsBlank(n) {
		return
	}
	text := strings.Join(strings.Fields(n.Data), " ")
	if r.sinceTitle += len(text); len(text) > longest {
		return
	}
	if isUpdate(text) {
		r.dates.add(lastUpdated, date(text))
	} else {
		r.dates.add(phrase, date(text))
	}
	if at := credit.FindStringIndex(text); at != nil {
		rest := text[at[1]:]
		for next := n; rest == "" && next != nil && r.authors[phrase] == ""; { // the name is in the next element
			if next.NextSibling == nil {
				next = next.Parent
			} else if next = next.NextSibling; !dom.IsBlank(next) && next.Type != html.CommentNode {
				rest = cmp.Or(shortText(next), " ")
			}
		}
		r.authors.add(phrase, properNames(rest, false))
	}
}

func isUpdate(text string) bool {
	text = strings.ToLower(text)
	return hasAny(text, "updated", "modified", "reviewed") && !hasAny(text, "published", "posted")
}

func hasAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// hasPart reports whether a small element has one within it whose class has a word.
func hasPart(n *html.Node, word string) bool {
	return isSmall(n) && dom.Find(n, func(n *html.Node) bool { return strings.Contains(strings.ToLower(dom.Attr(n, "class")), word) }) != nil
}

func isSmall(n *html.Node) bool {
	const mostNodes, mostBytes = 60, 600
	nodes, size := 0, 0
	return dom.Find(n, func(n *html.Node) bool {
		if nodes++; n.Type == html.TextNode {
			size += len(strings.TrimSpace(n.Data))
		}
		return nodes > mostNodes || size > mostBytes
	}) == nil
}

// shortText returns the lines of text in a node, unless there is too much for a byline.
func shortText(n *html.Node) string {
	if n.Type == html.TextNode {
		return n.Data
	} else if !isSmall(n) {
		return ""
	}
	return dom.Text(n)
}
