package sitemap

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxDepth bounds the nesting of elements.
const maxDepth = 100

// A format says where one kind of document keeps its URLs.
type format struct {
	path  []string // the elements from below the root to the one with the URL
	index bool     // whether the URLs name sitemaps
	atom  bool     // whether the URL is an attribute
}

// A decoder reads XML leniently, in pieces of bounded size.
type decoder struct {
	xml  *xml.Decoder
	src  *source
	open []xml.Name // the root first
}

func newDecoder(src *source) *decoder {
	d := xml.NewDecoder(src)
	d.Strict = false // bare ampersands are common
	d.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if _, name := charset.Lookup(label); strings.HasPrefix(name, "utf-") {
			return r, nil // a declaration that could be read is in UTF-8 by now
		}
		return charset.NewReaderLabel(label, r)
	}
	return &decoder{xml: d, src: src}
}

func (d *decoder) next() (xml.Token, error) {
	d.src.nextPiece()
	token, err := d.xml.Token()
	switch t := token.(type) {
	case xml.StartElement:
		if d.open = append(d.open, t.Name); len(d.open) > maxDepth {
			return nil, fmt.Errorf("%w: elements nested more than %d deep", ErrTooLarge, maxDepth)
		}
	case xml.EndElement:
		d.open = d.open[:len(d.open)-1]
	}
	// The message of a syntax error may hold the document's bytes.
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, fmt.Errorf("broken XML in sitemap: %.100q", syntax.Msg)
	}
	return token, err
}

// at reports whether the innermost open element is the one that holds a URL.
// An extension's namesake, such as image:loc, differs from its parent in namespace.
func (d *decoder) at(f format) bool {
	n := len(d.open)
	return n == len(f.path)+1 && d.open[n-1].Space == d.open[n-2].Space &&
		slices.EqualFunc(d.open[1:], f.path, func(name xml.Name, want string) bool {
			return strings.EqualFold(name.Local, want)
		})
}

// readRoot reads up to the root element and returns the format that it names.
func readRoot(d *decoder) (format, error) {
	for {
		token, err := d.next()
		if errors.Is(err, io.EOF) {
			return format{}, errors.New("not a sitemap: it has no root element")
		} else if err != nil {
			return format{}, err
		}
		if root, ok := token.(xml.StartElement); ok {
			return formatOf(root)
		}
	}
}

func formatOf(root xml.StartElement) (format, error) {
	declares := func(part string) bool {
		return slices.ContainsFunc(root.Attr, func(a xml.Attr) bool { return strings.Contains(strings.ToLower(a.Value), part) })
	}
	switch name := strings.ToLower(root.Name.Local); {
	case name == "urlset":
		return format{path: []string{"url", "loc"}}, nil
	case name == "sitemapindex":
		return format{path: []string{"sitemap", "loc"}, index: true}, nil
	case name == "rss":
		return format{path: []string{"channel", "item", "link"}}, nil
	case name == "rdf" && declares("purl.org/rss/1.0"):
		return format{path: []string{"item", "link"}}, nil
	case name == "feed" && declares("/atom"):
		return format{path: []string{"entry", "link"}, atom: true}, nil
	}
	return format{}, fmt.Errorf("not a sitemap: its root element is %.40q", root.Name.Local)
}

// readXML reads to the end of the root element.
func readXML(src *source, emit func(Entry) error) error {
	d := newDecoder(src)
	f, err := readRoot(d)
	if err != nil {
		return err
	}
	var text []byte
	for len(d.open) > 0 {
		inside := d.at(f)
		token, err := d.next()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if f.atom && d.at(f) {
				text = append(text, alternate(t)...)
			}
		case xml.CharData:
			if inside && !f.atom {
				text = append(text, t...)
			}
		case xml.EndElement:
			if !inside {
				continue
			}
			if url := strings.TrimFunc(string(text), isBlank); url != "" {
				if err := emit(Entry{URL: url, Index: f.index}); err != nil {
					return err
				}
			}
			text = text[:0]
		}
	}
	return nil
}

// alternate returns the target of an Atom link if it is the entry's own page.
func alternate(link xml.StartElement) (href string) {
	for _, a := range link.Attr {
		switch a.Name {
		case xml.Name{Local: "href"}:
			href = a.Value
		case xml.Name{Local: "rel"}:
			if a.Value != "" && strings.TrimPrefix(a.Value, "http://www.iana.org/assignments/relation/") != "alternate" {
				return ""
			}
		}
	}
	return href
}
