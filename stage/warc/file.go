package warc

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nlnwa/gowarc/v3"
	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// File returns an output that writes to path, after a warcinfo record that names
// software: the records of [Stage], those of each page's Exchanges, and those for
// robots.txt. Each is a gzip member. An exchange that the file has is not written
// again. Like any output, it does not get the pages that a stage has dropped.
func File(path, software string) (frontier.Output, error) {
	start, err := encode(record{
		kind: gowarc.Warcinfo, id: newID(), date: time.Now(), contentType: gowarc.ApplicationWarcFields,
		head: fmt.Appendf(nil, "software: %s\r\nformat: WARC File Format 1.1\r\n", oneLine(software)),
	})
	if err != nil {
		return nil, err
	}
	f := &file{next: start, written: map[urlx.Key]struct{}{}}
	f.File = frontier.NewFile(option, path, func(*stage.Page) (members []byte) {
		members, f.next = f.next, nil
		return members
	})
	return f, nil
}

type file struct {
	*frontier.File
	next    []byte // what File is about to write
	written map[urlx.Key]struct{}
}

// identity is equal for exchanges of which an archive needs only one.
func identity(q question, status, payloadDigest string) urlx.Key {
	return urlx.KeyOf(fmt.Sprintln(q.method, q.url, q.body, status, payloadDigest))
}

func identify(x *stage.Exchange) urlx.Key {
	q := question{method: x.Method, url: x.URL, body: xxh3.Hash128(x.Body)}
	return identity(q, fmt.Sprintf("%03d", x.Response.StatusCode), fmt.Sprintf("sha256:%x", sha256.Sum256(x.Wire)))
}

// Open implements [frontier.Resumable]. It learns what earlier runs have written.
func (f *file) Open(saved *frontier.Saved) (resumes bool, err error) {
	size := saved.Marks[option].Size
	if resumes, err = f.File.Open(saved); !resumes || size == 0 {
		return resumes, err
	}
	earlier, err := os.Open(f.Path())
	if err != nil {
		return false, err
	}
	defer earlier.Close() //nolint:errcheck // only read from
	f.next = nil
	var last half
	for r, err := range records(io.NewSectionReader(earlier, 0, size)) {
		if err != nil {
			return false, fmt.Errorf("%s %s: %w", option, f.Path(), err)
		}
		next := readHalf(r)
		if next.response {
			var version, status string
			_, _ = fmt.Fscan(&r.block, &version, &status) // the end of the record meets the same error
			f.written[identity(last.question, status, r.header.Get(gowarc.WarcPayloadDigest))] = struct{}{}
		}
		last = next
	}
	return true, nil
}

// Write implements [frontier.Output].
func (f *file) Write(p *stage.Page) error {
	if own, ok := p.Attachments[attachment].(encoded); ok && f.isNew(own.identity) {
		if err := f.add(own.members); err != nil {
			return err
		}
	}
	for _, x := range p.Exchanges {
		if err := f.WriteExchange(x); err != nil {
			return err
		}
	}
	return nil
}

// WriteExchange implements [frontier.Archive].
func (f *file) WriteExchange(x *stage.Exchange) error {
	if !f.isNew(identify(x)) {
		return nil
	}
	members, err := pair(x)
	if err != nil {
		return fmt.Errorf("cannot archive %s: %w", x.URL, err)
	}
	return f.add(members)
}

func (f *file) isNew(id urlx.Key) bool {
	_, had := f.written[id]
	f.written[id] = struct{}{}
	return !had
}

func (f *file) add(members []byte) error {
	if f.next != nil { // the warcinfo
		members = append(f.next, members...)
	}
	f.next = members
	return f.File.Write(nil)
}
