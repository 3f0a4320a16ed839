package table

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// An Encoder turns records into CSV, with the header before the first.
type Encoder struct {
	Table
	headed bool
}

// Encode returns the CSV for a record, which is given as its JSON.
func (e *Encoder) Encode(record []byte) []byte {
	if e.headed {
		return e.Rows(record)
	}
	e.headed = true
	return append(e.Header(), e.Rows(record)...)
}

func (e *Encoder) page(p *stage.Page) []byte { return e.Encode(p.Line()) }

// Stream returns an output to w.
func (t Table) Stream(w io.Writer) frontier.Output {
	return frontier.NewStream(w, (&Encoder{Table: t}).page)
}

// File returns an output to a file that the crawl opens and closes. With a durable
// store, a resumed crawl goes on in it, with no row lost or repeated.
func (t Table) File(path string) frontier.Resumable {
	e := &Encoder{Table: t}
	return &file{frontier.NewFile("--output", path, e.page), e}
}

// File is short for a [Table] of these columns, and its [Table.File].
func File(path string, columns ...string) frontier.Resumable {
	return Table{Columns: columns}.File(path)
}

type file struct {
	*frontier.File
	encoder *Encoder
}

// Open implements [frontier.Resumable]. A file that is added to must have the same header.
func (f *file) Open(saved *frontier.Saved) (resumes bool, err error) {
	if resumes, err = f.File.Open(saved); err != nil {
		return false, err
	}
	info, err := os.Stat(f.Path())
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || resumes && saved.Marks[f.Name()].Size == 0 {
		return resumes, nil // it starts empty
	}
	old, err := os.Open(f.Path())
	if err != nil {
		return false, err
	}
	defer old.Close() //nolint:errcheck // only read from
	header := f.encoder.Header()
	start, err := io.ReadAll(io.LimitReader(old, int64(len(header))))
	if err == nil && !bytes.Equal(start, header) {
		err = fmt.Errorf("%s does not begin with the header %q; go on with the columns that it has, or start again", f.Path(), bytes.TrimSpace(header))
	}
	f.encoder.headed = true
	return resumes, err
}
