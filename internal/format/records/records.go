// Package records reads a crawl's NDJSON, a line at a time.
package records

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// MaxLine is the length of the longest line that is read.
const MaxLine = 256 << 20

const space = " \t\r\n"

// A Line is a line of the input that is not blank.
type Line struct {
	Number int    // from 1; blank lines count
	Offset int64  // of Bytes in the input
	Bytes  []byte // without a BOM or space around it; valid until the next line
}

// A LineError is a fault in one line. The lines after it can still be read.
type LineError struct {
	Number int
	Err    error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Number, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Read yields the lines of r. A line longer than [MaxLine] is a [*LineError],
// and reading goes on. Any other error is r's, and comes last.
func Read(r io.Reader) iter.Seq2[Line, error] { return read(r, MaxLine) }

func read(r io.Reader, limit int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		var (
			text []byte
			end  int64
			err  error
		)
		for number := 1; err == nil; number++ {
			start := end
			text = text[:0]
			for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
				var part []byte
				part, err = in.ReadSlice('\n')
				if end += int64(len(part)); len(text) <= limit {
					text = append(text, part...)
				}
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Line{}, err)
				return
			}
			body := bytes.TrimLeft(text, space+"\uFEFF")
			line := Line{number, start + int64(len(text)-len(body)), bytes.TrimRight(body, space)}
			var fault error
			if len(line.Bytes) > limit || int64(len(text)) < end-start {
				line.Bytes, fault = nil, &LineError{number, fmt.Errorf("longer than %d MiB", limit>>20)}
			}
			if (len(line.Bytes) > 0 || fault != nil) && !yield(line, fault) {
				return
			}
		}
	}
}

// lenient reads what encoding/json would, in half the time: this is the module
// from which encoding/json/v2 comes.
var lenient = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Decode stores the line's JSON object in v. Its error is a [*LineError].
func (l Line) Decode(v any) error {
	if !bytes.HasPrefix(l.Bytes, []byte("{")) {
		return &LineError{l.Number, fmt.Errorf("want one JSON object a line, not %.24q", l.Bytes)}
	}
	err := json.Unmarshal(l.Bytes, v, lenient)
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		name := path.Base(strings.TrimRight(string(e.JSONPointer), "/0123456789")) // not the index in a list
		err = fmt.Errorf("the field %q cannot be a JSON %s", name, kindName(e.JSONKind))
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the record is cut short, or goes on in the next line")
	} else if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = e.Err
	}
	return &LineError{l.Number, err}
}

func kindName(k jsontext.Kind) string {
	switch k {
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "bool"
	}
	return k.String()
}
