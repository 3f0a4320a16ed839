package frontier

import (
	"io"

	"github.com/pipecrawl/pipecrawl/stage"
)

// An Output receives the records of a crawl, one call at a time. An error from
// it ends the crawl at once, and a slow one slows the crawl down. The error
// [stage.ErrStop] is no failure: it says that this page was the last one wanted.
type Output interface {
	// Write may keep the page, but not its Line.
	Write(p *stage.Page) error
	// Flush is called when the crawl pauses or ends, and before a durable commit.
	Flush() error
}

// OutputFunc makes an Output of a function.
type OutputFunc func(p *stage.Page) error

// Write calls f.
func (f OutputFunc) Write(p *stage.Page) error { return f(p) }

// Flush does nothing.
func (OutputFunc) Flush() error { return nil }

// An Encoder returns the bytes that stand for a page in an output, or none.
// [stage.Page.Line] is the one for NDJSON.
type Encoder func(p *stage.Page) []byte

const streamBuffer = 64 << 10

type stream struct {
	w      io.Writer
	encode Encoder
	buffer []byte
}

// NewStream returns an output to w. Every write to that is of whole records.
func NewStream(w io.Writer, encode Encoder) Output { return &stream{w: w, encode: encode} }

// Write implements [Output].
func (s *stream) Write(p *stage.Page) error {
	if s.buffer = append(s.buffer, s.encode(p)...); len(s.buffer) >= streamBuffer {
		return s.Flush()
	}
	return nil
}

// Flush implements [Output].
func (s *stream) Flush() error {
	if len(s.buffer) == 0 {
		return nil
	}
	_, err := s.w.Write(s.buffer)
	s.buffer = s.buffer[:0]
	return err
}
