package stage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/format/sitemap"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	// A body beyond smallBody waits for its share of bodyBudget, which bounds
	// the bytes in flight. It asks once, for all that it may need, so that
	// bodies cannot hold a part each and wait for one another.
	smallBody  = 1 << 20
	bodyBudget = 192 << 20

	// A body that nothing needs is still read if it is this small and quick,
	// which costs less than a new connection would.
	spareBody = 64 << 10
	spareTime = 200 * time.Millisecond

	sniffBytes = 4 << 10
)

// A download reads one response's body into its page.
type download struct {
	*Fetch
	clock   *clock
	page    *Page
	decoded io.Reader
	size    int64 // of the decoded body, or -1 if it is not known in advance
	end     error // why reading ended: io.EOF if the body is whole
	wireErr error // set if the fault was the connection's, not the compression's
	spilled bool  // the rest of the body is not kept in memory
	wireEnd bool  // all that was sent has been read
}

func (f *Fetch) download(c *clock, p *Page) error {
	d := &download{Fetch: f, clock: c, page: p, size: p.Response.ContentLength}
	p.Bytes = max(d.size, 0)
	if f.KeepWire {
		p.Wire = make([]byte, 0, min(p.Bytes, smallBody))
		defer d.finishWire()
	}
	needed := d.needed()
	// Servers call sitemaps HTML, and folders do not.
	mayList := p.isStart() && maybeSitemap(p.ContentType) && (p.Zone != urlx.Folder || !p.IsHTML())
	sniff := p.succeeded() && (p.ContentType == "" || mayList || p.isNamedSitemap())
	if !needed && !sniff && d.size > spareBody {
		return nil
	}
	// An unneeded body can fail its page only if it is certain to be read.
	optional := !needed && (d.size < 0 || !p.succeeded())
	if optional && !sniff {
		c.hurry(spareTime)
	}

	coding := contentEncoding(p.Response)
	if coding != "" {
		d.size = -1
	}
	decoded, err := transport.Decode(d, coding)
	if err != nil {
		d.end = err
		return d.finish(0, optional)
	}
	defer decoded.Close() //nolint:errcheck // only read from
	d.decoded = decoded

	if sniff {
		d.sniff()
		needed = d.needed()
	}
	limit := cmp.Or(p.MaxBody, f.MaxBody)
	switch {
	case p.sitemap && limit == bound.DefaultBody:
		limit = sitemap.MaxBytes
	case !needed:
		limit = min(limit, spareBody)
	}
	if p.spills() {
		return d.spill(limit)
	}
	d.read(limit + 1)
	if !needed && d.end == nil {
		p.body.release()
		return nil
	}
	return d.finish(limit, optional && !needed)
}

func contentEncoding(resp *http.Response) string {
	return strings.Join(resp.Header["Content-Encoding"], ",")
}

// Read reads the body as it is sent.
func (d *download) Read(b []byte) (int, error) {
	n, err := d.page.Response.Body.Read(b)
	if d.KeepWire && !d.spilled {
		d.page.Wire = append(d.page.Wire, b[:n]...)
		if int64(len(d.page.Wire)) > 2*max(d.MaxBody, sitemap.MaxBytes) {
			return n, errors.New("it goes on without content")
		}
	}
	if err == io.EOF {
		d.wireEnd = true
	} else if err != nil {
		d.wireErr = err
	}
	return n, err
}

// finishWire reads what the decoder had no use for, since a body that cannot be
// decoded was sent all the same, and says why the wire is not whole.
func (d *download) finishWire() {
	p := d.page
	if d.spilled {
		d.wireEnd, d.wireErr = false, nil
	} else if !d.wireEnd && d.wireErr == nil {
		_, _ = io.CopyN(io.Discard, d, d.MaxBody+1-int64(len(p.Wire))) // Read notes how it ends
	}
	switch {
	case d.wireEnd:
	case d.wireErr == nil:
		p.Wire, p.WireCut = p.Wire[:min(int64(len(p.Wire)), max(d.MaxBody, int64(len(p.body.data))))], KindTooLarge
	default:
		p.WireCut = d.clock.cut(d.wireErr)
	}
}

func (d *download) needed() bool {
	p := d.page
	if _, download := p.media(); download && p.succeeded() {
		return true
	}
	return d.KeepWire || d.Download != nil && d.Download(p)
}

func maybeSitemap(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") && mediaType != "text/markdown" || strings.HasSuffix(mediaType, "xml") ||
		strings.Contains(mediaType, "zip") || strings.Contains(mediaType, "compress") || strings.HasSuffix(mediaType, "octet-stream")
}

// sniff looks at the start of the body, for what the header does not tell.
func (d *download) sniff() {
	p := d.page
	d.read(sniffBytes)
	if len(p.body.data) == 0 {
		return
	}
	if p.ContentType == "" {
		p.ContentType, _, _ = strings.Cut(http.DetectContentType(p.body.data), ";")
	}
	p.sitemap = p.isStart() && sitemap.Sniff(p.body.data) || p.isNamedSitemap() && !p.IsHTML()
}

// read goes on until the page has limit bytes of the body, or the body ends.
func (d *download) read(limit int64) {
	body := &d.page.body
	if d.end == nil && (d.size < smallBody || limit <= smallBody) {
		d.end = body.fill(d.decoded, min(limit, smallBody), d.size)
	}
	if d.end != nil || limit <= smallBody {
		return
	}
	share := limit
	if d.size >= 0 {
		share = min(limit, d.size)
	}
	if d.end = d.clock.Pause(func() error { return d.budget.Acquire(d.clock.ctx, share) }); d.end != nil {
		return
	}
	body.budget, body.held = d.budget, share
	d.end = body.fill(d.decoded, limit, d.size)
	body.keep(int64(len(body.data)))
}

// finish puts what was read into the record, and says what is wrong with it.
func (d *download) finish(limit int64, optional bool) error {
	p := d.page
	if optional && d.end != io.EOF { //nolint:errorlint // io.Reader promises EOF itself
		p.body.release()
		return nil
	}
	if int64(len(p.body.data)) > limit {
		p.body.data, p.Bytes = p.body.data[:limit], limit
		return errTooLarge(limit)
	}
	p.Bytes = int64(len(p.body.data))
	if d.end == io.EOF && p.succeeded() { //nolint:errorlint // as above
		p.setHash()
	}
	return d.failure()
}

func errTooLarge(limit int64) error {
	return &Error{Kind: KindTooLarge, Message: fmt.Sprintf("the body is over the limit of %d bytes", limit)}
}

// failure says why the body has not been read to its end, unless it has.
func (d *download) failure() error {
	switch {
	case d.end == io.EOF: //nolint:errorlint // io.Reader promises EOF itself
		return nil
	case d.wireErr == nil:
		return &Error{Kind: KindBody, Message: "cannot decode the body: " + d.end.Error(), cause: d.end}
	}
	err := d.clock.explain(d.wireErr, "the body did not end")
	if err.Kind != KindTimeout && err.Kind != KindFile {
		err.Kind, err.Temporary = KindBody, true
		err.Message = fmt.Sprintf("the body was cut after %d bytes: %s", d.page.Bytes, err.Message)
	}
	return err
}
