package sitemap

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// A format is a kind of document, by the element that holds its URLs.
type format int

const (
	unknown format = iota
	urlset         // loc
	rss            // an item's link, else its guid
	atom           // the href of an entry's link
)

func formatOf(root element) format {
	declares := func(part string) bool {
		return slices.ContainsFunc(root.attrs, func(a html.Attribute) bool { return strings.Contains(strings.ToLower(a.Val), part) })
	}
	switch {
	case root.name == "urlset", root.name == "sitemapindex":
		return urlset
	case root.name == "rss", root.name == "rdf" && declares("purl.org/rss/1.0"):
		return rss
	case root.name == "feed" && declares("/atom"):
		return atom
	}
	return unknown
}

// readRoot passes over what precedes the root, such as a server's warnings, and
// returns the format that the root names.
func readRoot(d *decoder) (format, error) {
	for range maxPreamble {
		text, tag, err := d.next()
		switch {
		case errors.Is(err, io.EOF) || strings.Contains(text, "\x00"):
			return unknown, errNoRoot
		case err != nil:
			return unknown, err
		case tag.name == "html" || tag.name == "head" || tag.name == "body":
			return unknown, errors.New("not a sitemap: it is an HTML page")
		case !tag.closes && formatOf(tag) != unknown:
			d.open = []element{tag}
			return formatOf(tag), nil
		}
	}
	return unknown, errNoRoot
}

// maxPreamble is how many tags may precede the root.
const maxPreamble = 500

var errNoRoot = errors.New("not a sitemap: it has no urlset, sitemapindex, rss or feed element")

// readXML emits the URLs of a document, however deep its entries lie.
func readXML(src *source, url string, emit func(Entry) error) error {
	d := newDecoder(src)
	f, err := readRoot(d)
	if err != nil {
		return err
	}
	var (
		last       element // the tag before the text
		link, guid string  // of the item that is being read
	)
	for root := d.open[0]; ; {
		text, tag, err := d.next()
		if errors.Is(err, io.EOF) {
			if len(d.open) > 0 && d.open[0].name == root.name && !root.empty {
				return errors.New("broken XML in sitemap: unexpected EOF")
			}
			return nil
		} else if err != nil {
			return err
		}

		var found Entry
		switch {
		case last.closes:
		case f == urlset && last.name == "loc":
			if owner := d.ownerOf(last, "url", "sitemap", "urlset", "sitemapindex"); owner != nil {
				found = Entry{URL: d.resolve(url, text), Index: strings.HasPrefix(owner.name, "sitemap")}
			}
		case f == atom && last.name == "link" && isAlternate(last) && d.ownerOf(last, "entry") != nil:
			found.URL = d.resolve(url, last.attr("href"))
		case f == rss && last.name == "link" && d.ownerOf(last, "item") != nil:
			link = cmp.Or(link, d.resolve(url, text))
		case f == rss && last.name == "guid" && !strings.EqualFold(last.attr("ispermalink"), "false") && d.ownerOf(last, "item") != nil:
			if text = strings.TrimFunc(text, isBlank); isURL(text) {
				guid = text
			}
		}
		if f == rss && tag.name == "item" {
			found.URL, link, guid = cmp.Or(link, guid), "", ""
		}
		if found.URL != "" {
			if err := emit(found); err != nil {
				return err
			}
		}
		d.enter(tag)
		last = tag
	}
}

// ownerOf returns the nearest open element with one of the names, if field is its
// own. That of an extension, as image:loc is, or of an entry's source, is not.
func (d *decoder) ownerOf(field element, names ...string) *element {
	for i := len(d.open) - 1; i >= 0; i-- {
		switch e := &d.open[i]; {
		case slices.Contains(names, e.name) && e.prefix == field.prefix:
			return e
		case e.prefix != field.prefix, e.name == "image", e.name == "source":
			return nil
		}
	}
	return nil
}

// resolve trims a reference, and applies each xml:base that is in force.
func (d *decoder) resolve(url, ref string) string {
	if ref = strings.TrimFunc(ref, isBlank); ref == "" || isURL(ref) {
		return ref
	}
	for _, e := range d.open {
		if base := e.attr("xml:base"); base != "" {
			url = join(url, base)
		}
	}
	return join(url, ref)
}

// join returns ref as it is if it does not resolve, for the crawl to report.
func join(url, ref string) string {
	base := urlx.NewBase(url)
	if absolute, err := base.Resolve(ref); err == nil {
		return absolute
	}
	return ref
}

// isAlternate reports whether an Atom link leads to the entry's own page.
func isAlternate(link element) bool {
	rel := strings.TrimPrefix(link.attr("rel"), "http://www.iana.org/assignments/relation/")
	return rel == "" || rel == "alternate"
}
