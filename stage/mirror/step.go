package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"slices"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Pipeline is what a mirror is installed in, such as a *pipecrawl.Pipeline.
type Pipeline interface {
	Steps() []stage.Step
	InsertAfter(name string, steps ...stage.Step) error
	Replace(name string, s stage.Stage) error
	Keys() func(url string) urlx.Key
}

// Install wraps the fetch step, and adds the step "mirror" after parse, which then
// also finds lazy images and related pages. The crawl must have Assets set.
func (m *Mirror) Install(p Pipeline) error {
	steps := p.Steps()
	fetch := steps[slices.IndexFunc(steps, func(s stage.Step) bool { return s.Role == stage.Fetches })]
	for _, step := range steps {
		if parse, ok := step.Stage.(stage.Parse); ok && parse.Assets {
			parse.Related, m.keys = true, p.Keys
			return cmp.Or(
				p.Replace(fetch.Name, m.fetching(fetch.Stage)),
				p.Replace(step.Name, parse),
				p.InsertAfter(step.Name, stage.Step{Name: "mirror", Stage: stage.Func(m.draft), Workers: runtime.GOMAXPROCS(0), Media: stage.Media{"*/*": nil}}),
			)
		}
	}
	return errors.New("a mirror needs the built-in parse stage, and a crawl with Assets")
}

// A draft is a page's entry and content, on their way to the output.
type draft struct {
	entry
	data []byte // the file, or its packed source if it has links
	temp string // or the file that it has spilled to
	same bool   // the server says that the copy is up to date
}

// fetching lets large bodies go to disk, and lets a request be conditional only on what the copy has.
func (m *Mirror) fetching(fetch stage.Stage) stage.Func {
	return func(ctx context.Context, p *stage.Page) error {
		if p.Request.Sends() { // no link leads there
			return fetch.Process(ctx, p)
		}
		if etag, date := p.RequestHeader.Get("If-None-Match"), p.RequestHeader.Get("If-Modified-Since"); etag+date != "" {
			m.mu.RLock()
			old := m.journal.entries[p.URL]
			m.mu.RUnlock()
			if etag != "" && etag != old.ETag || etag == "" && date != old.LastModified || !m.has(&old.entry) {
				p.RequestHeader.Del("If-None-Match")
				p.RequestHeader.Del("If-Modified-Since")
			}
		}
		d := new(draft)
		p.Attach(attachment, d)
		p.Spill = func() (io.WriteCloser, error) {
			if err := m.start(); err != nil {
				return nil, err
			}
			d.temp = m.tempName()
			return m.root.Create(d.temp)
		}
		err := fetch.Process(ctx, p)
		if err != nil && d.temp != "" {
			_ = m.root.Remove(d.temp) // or else Close does
		}
		return err
	}
}

// draft fills in the page's draft, unless its answer leaves the copy as it is.
func (m *Mirror) draft(_ context.Context, p *stage.Page) error {
	d, ok := p.Attachments[attachment].(*draft)
	if !ok {
		return nil
	}
	e := entry{URL: p.URL, Seed: p.Referrer == ""}
	switch {
	case p.Status == http.StatusNotModified:
		d.same = true
	case p.Status == http.StatusNotFound || p.Status == http.StatusGone:
	case p.Location != "" && p.Error == nil:
		e.Location = p.Location
	case p.Hash != "" && (p.Status == http.StatusOK || p.Status == http.StatusNonAuthoritativeInfo):
		e.Type, e.Size, e.Hash, e.ETag, e.LastModified, e.Base = p.ContentType, p.Bytes, p.Hash, p.ETag, p.LastModified, p.Base
		if e.hasLinks() {
			d.data = pack(standalone(p, &e))
		} else {
			d.data = p.Body()
		}
	default:
		return nil
	}
	d.entry = e
	return nil
}

const (
	bom = "\uFEFF"
	// noScripts keeps the scripts of a rendered page from doing their work again, with no server to ask.
	noScripts = `<meta http-equiv="Content-Security-Policy" content="script-src 'none'"/>`
)

// standalone returns the page's body in a form that means the same without its header.
func standalone(p *stage.Page, e *entry) []byte {
	body, text := p.PeekBody(), p.PeekUTF8()
	if head := bytes.Index(text, []byte("<head")); head >= 0 && p.IsHTML() && slices.Contains(p.MadeWith, "--render") {
		head += bytes.IndexByte(text[head:], '>') + 1
		text = slices.Concat(text[:head], []byte(noScripts), text[head:])
		body = text
	}
	declares := p.ContentType != "text/html" || bytes.HasPrefix(body, []byte(bom)) || bytes.Contains(bytes.ToLower(body[:min(len(body), 1024)]), []byte("charset"))
	if alone, _ := htmlscan.Decode(body, p.ContentType); bytes.Equal(alone, text) && (declares || utf8.RuneCount(text) == len(text)) {
		return body
	}
	e.Charset = cmp.Or(p.Header().Get("Content-Type"), p.ContentType)
	return append([]byte(bom), text...)
}
