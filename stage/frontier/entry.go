package frontier

import (
	"encoding/binary"
	"errors"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// An Entry is a URL in a store. Its strings may be parts of larger ones, so a
// store that keeps them in memory copies them.
type Entry struct {
	Key      urlx.Key
	URL      string
	Referrer string
	Depth    int
	Nesting  int // see stage.Page
	Reach    urlx.Zone
	Chain    stage.Chain
	Request  *stage.Request // or nil
	Skip     stage.Reason   // set if the URL is skipped rather than queued
	Detail   string
}

// Standing returns the standing that a found entry has once it is stored.
func (e *Entry) Standing() Standing {
	if e.Skip != "" {
		return Standing{State: Skipped, Skip: e.Skip}
	}
	return Standing{State: Queued, Depth: e.Depth}
}

// Standing returns the standing that the entry has once it is committed.
func (d *Done) Standing() Standing {
	if d.Skip != "" {
		return d.Entry.Standing()
	}
	return Standing{State: Finished}
}

// Replaces reports whether a found entry is stored, given what the store has for
// its key and the [Batch]'s Level.
func (e *Entry) Replaces(old Standing, level int) bool {
	switch old.State {
	case Unknown:
		return true
	case Skipped: // a later seed can bring back what only the scope keeps out
		return e.Skip == "" && old.Skip != stage.SkipUnconfirmed || e.Skip == stage.SkipScope && old.Skip == stage.SkipNoFollow
	case Queued: // it moves up, unless it may have been taken
		return e.Skip == "" && e.Depth < old.Depth && old.Depth > level
	}
	return false
}

// Append appends the entry's stored form to dst. The form is part of the disk
// and PostgreSQL formats.
//
// It leaves out how the URLs begin if those of prev begin alike. [Entry.Read]
// needs the same prev, which may be the zero Entry.
func (e *Entry) Append(dst []byte, prev *Entry) []byte {
	return e.appendFields(append(dst, e.Key[:]...), prev)
}

// appendFields appends all but the key.
func (e *Entry) appendFields(dst []byte, prev *Entry) []byte {
	dst = binary.AppendUvarint(dst, uint64(e.Depth))
	dst = appendAfter(dst, e.URL, prev.URL)
	dst = appendAfter(dst, e.Referrer, prev.Referrer)
	more := flag(e.Request != nil, hasRequest) | flag(e.Request != nil && e.Request.Safe, isSafe) | byte(e.Nesting)*nested
	flags := byte(e.Reach) | flag(e.Skip != "", hasSkip) | flag(len(e.Chain.Via) > 0 || more != 0, hasVia) |
		flag(e.Chain.Cookie, hasCookie) | flag(e.Chain.Revisit, isRevisit)
	dst = append(dst, flags)
	if flags&hasSkip != 0 {
		dst = appendAfter(dst, string(e.Skip), string(prev.Skip))
		dst = appendAfter(dst, e.Detail, prev.Detail)
	}
	if more != 0 { // format 1 has no empty list of redirects, so that marks what came later
		dst = append(dst, 0, more)
	}
	if r := e.Request; r != nil {
		for _, s := range []string{r.Method, r.ContentType, r.Body, string(r.Data)} {
			dst = appendAfter(dst, s, "")
		}
	}
	if flags&hasVia != 0 {
		dst = binary.AppendUvarint(dst, uint64(len(e.Chain.Via)))
		for _, via := range e.Chain.Via {
			dst = appendAfter(dst, via, e.Referrer)
		}
	}
	return dst
}

// The flags of a stored entry. Its reach takes the lower bits.
const (
	hasSkip = 16 << iota
	hasVia
	hasCookie
	isRevisit
)

// The further flags of format 2.
const (
	hasRequest = 1 << iota
	isSafe
	nested // times the nesting, in three bits
)

func flag(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}

func appendAfter(dst []byte, s, prev string) []byte {
	shared := 0
	for shared < min(len(s), len(prev)) && s[shared] == prev[shared] {
		shared++
	}
	dst = binary.AppendUvarint(dst, uint64(shared))
	dst = binary.AppendUvarint(dst, uint64(len(s)-shared))
	return append(dst, s[shared:]...)
}

// Read sets e from the stored form at the start of data, and returns the rest.
// prev may be e itself.
func (e *Entry) Read(data []byte, prev *Entry) (rest []byte, err error) {
	return e.read(data, prev, true)
}

// read is like Read. If the data has no key, that is the one of the URL as it stands.
func (e *Entry) read(data []byte, prev *Entry, hasKey bool) (rest []byte, err error) {
	r := reader{data: data}
	var next Entry
	if hasKey {
		copy(next.Key[:], r.bytes(len(next.Key)))
	}
	next.Depth = r.number()
	next.URL, next.Referrer = r.after(prev.URL), r.after(prev.Referrer)
	flags := r.flags()
	next.Reach = urlx.Zone(flags) & urlx.Anywhere
	next.Chain.Cookie, next.Chain.Revisit = flags&hasCookie != 0, flags&isRevisit != 0
	if flags&hasSkip != 0 {
		next.Skip, next.Detail = stage.Reason(r.after(string(prev.Skip))), r.after(prev.Detail)
	}
	if flags&hasVia != 0 {
		n := r.number()
		if n == 0 {
			next.readMore(&r)
			n = r.number()
		}
		for ; n > 0 && !r.damaged; n-- {
			next.Chain.Via = append(next.Chain.Via, r.after(next.Referrer))
		}
	}
	if r.damaged {
		return nil, errors.New("a stored entry is damaged")
	}
	if *e = next; !hasKey {
		e.Key = urlx.KeyOf(e.URL)
	}
	return r.data, nil
}

func (e *Entry) readMore(r *reader) {
	more := r.flags()
	if e.Nesting = int(more/nested) & stage.MaxNesting; more&hasRequest != 0 {
		e.Request = &stage.Request{Method: r.after(""), ContentType: r.after(""), Body: r.after(""), Safe: more&isSafe != 0}
		if data := r.after(""); data != "" {
			e.Request.Data = []byte(data)
		}
	}
}

type reader struct {
	data    []byte
	damaged bool
}

func (r *reader) bytes(n int) []byte {
	if n > len(r.data) {
		r.damaged = true
		return nil
	}
	b := r.data[:n]
	r.data = r.data[n:]
	return b
}

func (r *reader) flags() byte {
	if b := r.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) number() int {
	n, size := binary.Uvarint(r.data)
	if size <= 0 || n > Unlimited {
		r.damaged = true
		return 0
	}
	r.data = r.data[size:]
	return int(n)
}

func (r *reader) after(prev string) string {
	shared := r.number()
	suffix := r.bytes(r.number())
	if shared > len(prev) {
		r.damaged = true
		return ""
	}
	if len(suffix) == 0 {
		return prev[:shared]
	}
	return prev[:shared] + string(suffix)
}
