package seedlist

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine leaves room for a record that holds a whole body.
const maxLine = 256 << 20

// A lineReader splits text at LF, CRLF and CR. Unlike a bufio.Scanner, it gets
// past a line that is too long, and gives no line that a fault has cut short.
type lineReader struct {
	r       *bufio.Reader
	line    []byte
	afterCR bool
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{r: bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
}

// next returns a line, valid until the next call, without reading past its end.
// Of a line longer than maxLine it returns a little more than that.
func (l *lineReader) next() ([]byte, error) {
	l.line = l.line[:0]
	for {
		if _, err := l.r.Peek(1); errors.Is(err, io.EOF) && len(l.line) > 0 {
			return l.line, nil
		} else if err != nil {
			return nil, err
		}
		// Neither Peek nor Discard can fail within what is buffered.
		chunk, _ := l.r.Peek(l.r.Buffered())
		end := bytes.IndexAny(chunk, "\r\n")
		endsCRLF := l.afterCR && chunk[0] == '\n'
		l.afterCR = end >= 0 && chunk[end] == '\r'
		if end >= 0 {
			chunk = chunk[:end]
		}
		if len(l.line) <= maxLine {
			l.line = append(l.line, chunk...)
		}
		if end < 0 {
			_, _ = l.r.Discard(len(chunk))
			continue
		}
		_, _ = l.r.Discard(end + 1)
		if !endsCRLF {
			return l.line, nil
		}
	}
}
