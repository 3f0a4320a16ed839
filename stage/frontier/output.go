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

// A Resumable is an [Output] that takes part in commits. The store keeps how far
// it has come with each, so after any kill it holds each record exactly once.
//
// A run calls Open, then Mark, then Rewind, and Mark again after each Flush. If its
// store is not durable, it calls Rewind only once a page has been crawled, and if it
// is shared, only Open and Close. Write may come before Rewind.
type Resumable interface {
	Output
	// Name tells the output from the crawl's others, in the store and in messages.
	Name() string
	// Open checks that the output can go on from what the store has saved, which has
	// no mark by its name if the crawl has never written to it. It changes nothing.
	// It reports false if the output can only be appended to, as a pipe can.
	Open(saved *Saved) (resumes bool, err error)
	// Rewind drops what lies beyond the saved mark, or everything if there is none.
	Rewind() error
	// Mark returns how far the output has been flushed, having made that durable if
	// the store is. It returns nil while the output holds another crawl's records.
	Mark() (*Mark, error)
	// Close ends the run. ended says that it came to its end, and has flushed all.
	Close(ended bool) error
}

// An Archive is an [Output] that also gets the crawl's own exchanges, which belong
// to no page: those for robots.txt. It needs a fetch step with KeepWire.
type Archive interface {
	Output
	WriteExchange(x *stage.Exchange) error
}

// A Mark is how far a [Resumable] had been written at a commit.
type Mark struct {
	Size int64  `json:"size"` // in a unit of the output's choosing, such as bytes or rows
	Hash uint64 `json:"hash"` // of what is before Size, if the output has a use for one
	// End is the Size at the end of a run, with the closing records that the
	// next run will write anew. The crawl sets it, and it is nil while a run is under way.
	End *int64 `json:"end,omitempty"`
	// Path may tell the output from another while Size is 0.
	Path string `json:"path,omitempty"`
}

const streamBuffer = 64 << 10

type stream struct {
	w      io.Writer
	encode func(*stage.Page) []byte
	buffer []byte
}

// NewStream returns an output to w, which gets whole records with every write.
// encode returns the bytes for a page, or none; [stage.Page.Line] gives NDJSON.
func NewStream(w io.Writer, encode func(*stage.Page) []byte) Output {
	return &stream{w: w, encode: encode}
}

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
