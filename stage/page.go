package stage

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/net/html"
	"golang.org/x/text/encoding"

	"github.com/pipecrawl/pipecrawl/internal/format/header"
	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Page is one URL on its way through the steps: the record that is being
// made, and what it is made from.
type Page struct {
	Record

	// Set before the fetch step.
	Request       *Request    `json:"-"` // what its link asked for, if that is more than its URL
	LiteralKeys   bool        `json:"-"` // the store is of format 1; see [urlx.Normalizer]
	RequestHeader http.Header `json:"-"` // added to this page's request
	Reach         urlx.Zone   `json:"-"` // where the request may go
	Allowed       urlx.Zone   `json:"-"` // where its links may lead, wherever it comes from
	Attempt       int         `json:"-"` // 1, or more if the page is being tried again
	Chain         Chain       `json:"-"` // the redirects that led here
	Media         Media       `json:"-"` // the types to download and find links in, besides HTML; shared by all pages
	MaxBody       int64       `json:"-"` // if set, in place of the fetch stage's
	Nesting       int         `json:"-"` // 1 for a page's own file, 2 for a file of that, and so on; else 0

	// Spill, if set before the fetch step, opens a place for a body of over 1 MiB that
	// is among the Media, and has no links to find. The page then has no Body. Each MiB
	// has the whole timeout, and the default limit is 4 GiB or the declared length.
	Spill func() (io.WriteCloser, error) `json:"-"`

	// Set by the fetch step, if there was an answer.
	Response *http.Response `json:"-"` // its body is closed; see Body
	Zone     urlx.Zone      `json:"-"` // where the answer came from

	// Set by a crawl after the fetch step.
	Gate  Gate          `json:"-"` // of the requests of [Page.Transport]
	Delay time.Duration `json:"-"` // the least time between two requests to the page's host; the fetch step has it too

	// Set by the fetch step with Fetch.KeepWire, which downloads every body, whatever its status and type.
	Wire    []byte `json:"-"` // the body as it was sent, still compressed but not in chunks; never nil
	WireCut Kind   `json:"-"` // why Wire is not all of it: KindTooLarge, KindTimeout or KindBody

	// Exchanges are the further requests that belong in an archive with the page; see [ExchangeOf].
	Exchanges []*Exchange `json:"-"`

	// Set by the parse step.
	Base    string   `json:"-"` // the first <base href>, as written
	Anchors []string `json:"-"` // every id and <a name>, if Parse.Anchors is set

	// SessionParam is set by the normalize step, to the name of a session id that it has taken off the links.
	SessionParam string `json:"-"`

	// Restored is set by a stage that has given the page the record of an earlier
	// crawl, in place of a body. What a later step makes of the missing body then
	// does not count; if that is a new field, an unchanged page is fetched again.
	Restored bool `json:"-"`
	// Witness is set by a stage that knows the page to have answered otherwise
	// before. The crawl then believes this answer only if the site proves to be
	// working, and asks for the URL Witness if it knows no better one to tell by.
	Witness string `json:"-"`

	// Attachments carries values from a stage to a later one or to an output,
	// by a name of the stage's choosing. They are not part of the record.
	Attachments map[string]any `json:"-"`

	fetch      *Fetch
	body       buffer
	text       []byte            // the body as UTF-8
	charset    encoding.Encoding // nil for UTF-8
	dom        *html.Node
	line       []byte // the encoded record
	downloaded int64
	sitemap    bool
	read       bool // the running step has asked for the body
	dropped    bool
	stops      bool
}

// NewPage returns a page for a URL that [urlx.Seed] accepts, ready for the
// fetch step. It is for running steps outside a crawl.
func NewPage(seed string) (*Page, error) {
	u, err := urlx.Seed(seed)
	if err != nil {
		return nil, err
	}
	return &Page{Record: Record{Type: TypePage, URL: urlx.Normalizer{}.Clean(u)}, Reach: urlx.Anywhere}, nil
}

// Header returns the header of the response, or nil if there was none.
func (p *Page) Header() http.Header {
	if p.Response == nil {
		return nil
	}
	return p.Response.Header
}

// IsHTML reports whether the page was served as HTML or XHTML.
func (p *Page) IsHTML() bool { return p.ContentType == "text/html" || p.isXHTML() }

func (p *Page) isXHTML() bool { return p.ContentType == "application/xhtml+xml" }

func (p *Page) succeeded() bool { return p.Status/100 == 2 }

// Body returns the decompressed body, which is the caller's to keep, or nil if
// it was not downloaded. Call it in a stage, in an output or in the body of the
// loop over pages: after that, the memory of a body that nobody asked for is reused.
func (p *Page) Body() []byte {
	p.body.shared, p.read = true, true
	return p.body.data
}

// SetBody replaces the body, for the steps that follow. A stage that stands in
// for fetch calls it, and sets Status and ContentType. So may one before fetch,
// and then no request is made.
func (p *Page) SetBody(body []byte) {
	p.body.data, p.body.shared = body, true
	p.text, p.charset, p.dom = nil, nil, nil
}

// SetUTF8 is like [Page.SetBody], for a body that is UTF-8 whatever the header
// or the markup says. Hash becomes that of the new body. The queries of links
// are still encoded in the charset that the page was served in.
func (p *Page) SetUTF8(text []byte) {
	p.decoded()
	served := p.charset
	p.SetBody(text)
	p.text, p.charset = text, served
	p.setHash()
}

func (p *Page) setHash() { p.Hash = fmt.Sprintf("%016x", xxh3.Hash(p.body.data)) }

// Downloaded returns how many bytes of the body the fetch step read, after decompression.
func (p *Page) Downloaded() int64 { return p.downloaded }

// UTF8 is like [Page.Body], with the body converted from its charset.
func (p *Page) UTF8() []byte {
	p.body.shared = true
	return p.decoded()
}

// PeekUTF8 is like [Page.UTF8], but the bytes are only lent, until the stage returns.
// That lets their memory be used for another page.
func (p *Page) PeekUTF8() []byte { return p.decoded() }

// PeekBody is like [Page.PeekUTF8], for [Page.Body].
func (p *Page) PeekBody() []byte {
	p.read = true
	return p.body.data
}

func (p *Page) decoded() []byte {
	p.read = true
	if p.text == nil && len(p.body.data) > 0 {
		contentType := cmp.Or(p.ContentType, "text/plain")
		if _, charset := header.ContentType(p.Header()["Content-Type"]); charset != "" {
			contentType += `; charset="` + charset + `"`
		}
		p.text, p.charset = htmlscan.Decode(p.body.data, contentType)
	}
	return p.text
}

// DOM returns the body as golang.org/x/net/html parses it, with scripts off. It
// parses whatever the body is, or an empty one if the page has none, so ask
// [Page.IsHTML] first. The stages that call it share one tree, which they may keep
// and must not change. The error is always nil.
func (p *Page) DOM() (*html.Node, error) {
	if p.read = true; p.dom == nil {
		p.dom = htmltree.Parse(p.decoded())
	}
	return p.dom, nil
}

// Attach puts a value in Attachments.
func (p *Page) Attach(name string, value any) {
	if p.Attachments == nil {
		p.Attachments = map[string]any{}
	}
	p.Attachments[name] = value
}

// Drop leaves the page's record out of the output, and hides the page from
// later steps. Its links are still followed.
func (p *Page) Drop() { p.dropped = true }

// Dropped reports whether Drop was called.
func (p *Page) Dropped() bool { return p.dropped }

// Stops reports whether a stage returned [ErrStop] for this page.
func (p *Page) Stops() bool { return p.stops }

// Fail gives the record an error, unless it has one: the first is the cause.
func (p *Page) Fail(err *Error) {
	if p.Error == nil {
		p.Error = err
	}
}

// Release gives back the memory of the body, unless someone asked for it. A crawl
// calls it. Steps that run outside one must end with it, or large bodies stop flowing.
func (p *Page) Release() {
	if !p.body.shared {
		p.text = nil
	}
	p.body.release()
	recycle(p.line)
	p.line = nil
}

// LinkDepth returns the depth at which a link of this page puts its target.
func (p *Page) LinkDepth(l *Link) int {
	if l.keepsDepth() || l.Asset {
		return p.Depth
	}
	return p.Depth + 1
}

// LinkReach returns where a link from this page to url may lead.
func (p *Page) LinkReach(url string) urlx.Zone {
	zone := p.Zone
	if zone == 0 { // a stage that stands in for fetch may not know
		zone = urlx.HostZone(p.URL)
	}
	reach := urlx.Public | p.Allowed | zone&urlx.Folder
	if zone&(urlx.Private|urlx.LinkLocal) != 0 {
		reach |= urlx.Private
	}
	if zone == urlx.LinkLocal && urlx.Hostname(url) == urlx.Hostname(p.URL) {
		reach |= urlx.LinkLocal
	}
	return reach
}
