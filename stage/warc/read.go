package warc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net/textproto"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// maxHeader bounds what a file that is no archive makes us read as a record's header.
const maxHeader = 1 << 20

var (
	errNotWARC = errors.New("this is not the start of a WARC record")
	errSolid   = errors.New("the file is compressed as a whole, and not record by record; unpack it with gunzip")
)

// A reader reads records as streams, from any place in a file. gowarc's would
// first copy each one to memory or to a temporary file.
type reader struct {
	file     *io.SectionReader
	raw      *bufio.Reader
	member   gzip.Reader
	unpacked *bufio.Reader
	fields   *bufio.Reader

	// Of the record that is being read.
	source *bufio.Reader // raw or unpacked
	offset int64
	header textproto.MIMEHeader
	block  io.LimitedReader
}

var readers = sync.Pool{New: func() any {
	return &reader{raw: bufio.NewReaderSize(nil, 16<<10), unpacked: bufio.NewReader(nil), fields: bufio.NewReader(nil)}
}}

// newReader returns a reader that is to be put back in readers.
func newReader(file io.ReaderAt, offset int64) *reader {
	r := readers.Get().(*reader) //nolint:errcheck // the pool holds nothing else
	r.file = io.NewSectionReader(file, 0, math.MaxInt64)
	_, _ = r.file.Seek(offset, io.SeekStart) // it fails only for a negative offset
	r.raw.Reset(r.file)
	return r
}

// records yields a reader at the block of each record in turn. An error comes last.
func records(file io.ReaderAt) iter.Seq2[*reader, error] {
	return func(yield func(*reader, error) bool) {
		r := newReader(file, 0)
		defer readers.Put(r)
		for skipBreaks(r.raw) {
			err := r.begin()
			if err == nil {
				if !yield(r, nil) {
					return
				}
				err = r.end()
			}
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			if err != nil {
				yield(r, fmt.Errorf("at byte %d: %w", r.offset, err))
				return
			}
		}
	}
}

// begin reads the header of the next record.
func (r *reader) begin() error {
	read, _ := r.file.Seek(0, io.SeekCurrent) // it cannot fail
	r.offset, r.source = read-int64(r.raw.Buffered()), r.raw
	if magic, _ := r.raw.Peek(2); string(magic) == "\x1f\x8b" {
		if err := r.member.Reset(r.raw); err != nil {
			return err
		}
		r.member.Multistream(false)
		r.unpacked.Reset(&r.member)
		r.source = r.unpacked
	}
	if start, err := r.source.Peek(len("WARC/")); !strings.HasPrefix("WARC/", string(start)) {
		return errNotWARC
	} else if err != nil {
		return err
	}
	var head []byte
	for !bytes.HasSuffix(head, []byte("\n\r\n")) && !bytes.HasSuffix(head, []byte("\n\n")) {
		line, err := r.source.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if head = append(head, line...); len(head) > maxHeader {
			return errNotWARC
		}
	}
	r.fields.Reset(bytes.NewReader(head[bytes.IndexByte(head, '\n')+1:]))
	header, err := textproto.NewReader(r.fields).ReadMIMEHeader()
	if err != nil {
		return errors.New("a record's header is malformed")
	}
	length, err := strconv.ParseUint(header.Get("Content-Length"), 10, 63)
	if err != nil {
		return errors.New("a record has no Content-Length")
	}
	r.header, r.block = header, io.LimitedReader{R: r.source, N: int64(length)}
	return nil
}

// end reads what is left of the record.
func (r *reader) end() error {
	if _, err := io.CopyN(io.Discard, &r.block, r.block.N); err != nil || r.source == r.raw {
		return err
	}
	if !skipBreaks(r.source) {
		return nil
	}
	if _, err := r.member.Read(nil); r.source.Buffered() == 0 && err != nil {
		return err
	}
	return errSolid
}

// skipBreaks passes the line breaks between records, and reports whether the
// input goes on, if only with an error.
func skipBreaks(r *bufio.Reader) bool {
	for {
		next, err := r.Peek(1)
		if err != nil || next[0] != '\r' && next[0] != '\n' {
			return !errors.Is(err, io.EOF)
		}
		_, _ = r.Discard(1) // it is in the buffer
	}
}

// target returns the record's URL. WARC 1.0, and so wget, puts it in brackets.
func (r *reader) target() string {
	return strings.TrimSuffix(strings.TrimPrefix(r.header.Get("WARC-Target-URI"), "<"), ">")
}
