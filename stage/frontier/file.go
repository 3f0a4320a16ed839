package frontier

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/safefile"
	"github.com/pipecrawl/pipecrawl/stage"
)

// A File is a [Resumable] output to a file. With a store that is not durable it is
// replaced, but only once a page has been crawled: a site that is down must not
// cost the file of an earlier crawl.
type File struct {
	stream
	name, path string
	file       *os.File
	resumes    bool // it is a regular file, and the store is not shared
	durable    bool
	rewound    bool
	spared     bool // it still holds what it did, and records gather in the buffer
	hash       *xxh3.Hasher
	size       int64
	synced     int64
}

// NewFile is like [NewStream], for the file at path. The command names it by its flag.
func NewFile(name, path string, encode func(*stage.Page) []byte) *File {
	f := &File{name: name, path: path, hash: xxh3.New()}
	f.stream = stream{w: fileWriter{f}, encode: encode}
	return f
}

// Name implements [Resumable].
func (f *File) Name() string { return f.name }

// Path returns the path that the file was made with.
func (f *File) Path() string { return f.path }

// Spared reports whether the run has left the file as it was, having crawled nothing.
func (f *File) Spared() bool { return f.spared }

// Open implements [Resumable].
func (f *File) Open(saved *Saved) (resumes bool, err error) {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		info = nil
	} else if err != nil {
		return false, err
	}
	f.resumes, f.durable = !saved.Shared && (info == nil || info.Mode().IsRegular()), saved.Durable
	if !f.resumes {
		return false, nil
	}
	mark, marked := saved.Marks[f.name]
	if err := f.check(info, mark, marked); err != nil {
		return false, err
	}
	f.spared = !f.durable && f.size == 0 && info != nil && info.Size() > 0
	return true, nil
}

// Flush implements [Output].
func (f *File) Flush() error {
	if err := f.open(); err != nil || f.spared {
		return err
	}
	return f.stream.Flush()
}

// check verifies that the file is as a crawl with this mark left it. info is nil if it is missing.
func (f *File) check(info fs.FileInfo, mark Mark, marked bool) error {
	switch {
	case info == nil && mark.Size > 0:
		return f.refuse("is missing")
	case info == nil:
		return nil
	case !marked || mark.Size == 0 && mark.Path != f.absolute():
		if f.durable && info.Size() > 0 {
			return fmt.Errorf("%s %s exists and was not written by this crawl; remove it, or name another file", f.name, f.path)
		}
		return nil
	case info.Size() < mark.Size:
		return f.refuse(fmt.Sprintf("is shorter than the crawl left it (%d bytes, not %d)", info.Size(), mark.Size))
	case mark.End != nil && info.Size() != *mark.End:
		return f.refuse("has been edited")
	}
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read from
	if f.size, err = io.CopyN(f.hash, file, mark.Size); err != nil {
		return err
	}
	if f.hash.Sum64() != mark.Hash {
		return f.refuse("has been edited")
	}
	return nil
}

func (f *File) absolute() string {
	path, _ := filepath.Abs(f.path)
	return strings.ToValidUTF8(cmp.Or(path, f.path), "?") // as JSON can hold it
}

func (f *File) refuse(why string) error {
	return fmt.Errorf("%s %s %s, so the crawl cannot go on; put the file back, or start again with a new state", f.name, f.path, why)
}

// open opens the file, unless that has been done, and leaves what it holds.
func (f *File) open() (err error) {
	if f.file != nil {
		return nil
	}
	if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil || !f.resumes || !f.durable {
		return err
	}
	return safefile.SyncFolder(filepath.Dir(f.path)) // the file's name must be as durable as its mark
}

// Rewind implements [Resumable].
func (f *File) Rewind() error {
	if f.rewound || !f.resumes {
		return nil
	}
	f.rewound, f.spared = true, false
	return os.Truncate(f.path, f.size) // Windows cannot truncate through a handle that appends
}

// Mark implements [Resumable].
func (f *File) Mark() (*Mark, error) {
	if f.spared {
		return nil, nil
	}
	if f.durable && f.synced != f.size {
		if err := f.file.Sync(); err != nil {
			return nil, err
		}
		f.synced = f.size
	}
	mark := &Mark{Size: f.size, Hash: f.hash.Sum64()}
	if f.size == 0 {
		mark.Path = f.absolute()
	}
	return mark, nil
}

// Close implements [Resumable].
func (f *File) Close(bool) error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

type fileWriter struct{ *File }

func (f fileWriter) Write(records []byte) (int, error) {
	if err := f.Rewind(); err != nil { // even a spared file, for the buffer is full
		return 0, err
	}
	n, err := f.file.Write(records)
	if err != nil {
		f.rewound = false // to drop the part of a record
		return n, errors.Join(err, f.Rewind())
	}
	if f.resumes {
		_, _ = f.hash.Write(records) // it cannot fail
		f.size += int64(n)
	}
	return n, nil
}
