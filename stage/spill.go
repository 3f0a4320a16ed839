package stage

import (
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/bound"
)

// maxSpill is the default limit on a body that spills, unless it has declared a greater length.
const maxSpill = 4 << 30

// spills reports whether the page's body may go to its Spill.
func (p *Page) spills() bool {
	if p.Spill == nil || !p.succeeded() {
		return false
	}
	findLinks, download := p.media()
	return download && findLinks == nil
}

// spill reads a body that may go to the page's Spill. One that others need stays
// in memory if it is within limit.
func (d *download) spill(limit int64) error {
	p, room := d.page, min(limit+1, smallBody)
	if d.KeepWire || d.Download != nil && d.Download(p) {
		room = limit + 1
	}
	if d.read(room); d.end != nil || limit != bound.DefaultBody && room > limit {
		return d.finish(limit, false)
	}
	if limit == bound.DefaultBody {
		limit = max(d.size, maxSpill)
	}
	w, err := p.Spill()
	if err != nil {
		return Fatal(err)
	}
	d.spilled = true
	defer p.body.release()
	hash := xxh3.New()
	for ; ; d.end = p.body.fill(d.decoded, smallBody, smallBody) {
		part := p.body.data
		_, _ = hash.Write(part) // it cannot fail
		_, err = w.Write(part)
		if p.downloaded += int64(len(part)); err != nil || d.end != nil || p.downloaded > limit {
			break
		}
		p.body.data = part[:0]
		d.clock.extend()
	}
	if err = errors.Join(err, w.Close()); err != nil {
		return Fatal(err)
	}
	if p.Bytes = min(p.downloaded, limit); p.downloaded > limit {
		return errTooLarge(limit)
	} else if d.end == io.EOF { //nolint:errorlint // io.Reader promises EOF itself
		p.Hash = fmt.Sprintf("%016x", hash.Sum64())
	}
	return d.failure()
}
