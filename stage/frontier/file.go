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
)

// A Mark is how far a [File] had been written at a commit.
type Mark struct {
	Size int64  `json:"size"`
	Hash uint64 `json:"hash"` // XXH3 of the first Size bytes
	// End is the file's size at the end of a run, with the closing records
	// that the next run will write anew. It is nil while a run is under way.
	End *int64 `json:"end,omitempty"`
	// Path is set while Size is 0, when no content tells the file from another.
	Path string `json:"path,omitempty"`
}

// A File is an [Output] that takes part in commits. With a durable store it
// holds each record exactly once, however often the crawl is killed and resumed:
// a run cuts it back to its mark, and goes on from there. With any other it is
// replaced, but only once a page has been crawled: a site that is down must not
// cost the file of an earlier crawl. The crawl opens and closes it.
type File struct {
	stream
	name, path string
	file       *os.File
	regular    bool
	spared     bool // it still holds what it did, and records gather in the buffer
	hash       *xxh3.Hasher
	size       int64
	synced     int64
}

// NewFile returns an output to the file at path. name tells it from the crawl's
// other files in the store and in messages; the command uses the flag's.
func NewFile(name, path string, encode Encoder) *File {
	f := &File{name: name, path: path, hash: xxh3.New()}
	f.stream = stream{w: fileWriter{f}, encode: encode}
	return f
}

// Path returns the path that the file was made with.
func (f *File) Path() string { return f.path }

// Spared reports whether the run has left the file as it was, having crawled nothing.
func (f *File) Spared() bool { return f.spared }

// Flush implements [Output].
func (f *File) Flush() error {
	if f.spared {
		return nil
	}
	return f.stream.Flush()
}

// check verifies, without changing anything, that the file is as a crawl with
// this mark left it. mark is nil if the crawl has never written to the file.
func (f *File) check(mark *Mark, durable bool) error {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if mark != nil && mark.Size > 0 {
			return f.refuse("is missing")
		}
		return nil
	case err != nil:
		return err
	case mark == nil || mark.Size == 0 && (!info.Mode().IsRegular() || mark.Path != f.absolute()):
		if durable && info.Mode().IsRegular() && info.Size() > 0 {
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

// isDevice reports whether the path is that of a pipe or the like, which takes
// no part in commits.
func (f *File) isDevice() bool {
	info, err := os.Stat(f.path)
	return err == nil && !info.Mode().IsRegular()
}

func (f *File) absolute() string {
	path, _ := filepath.Abs(f.path)
	return strings.ToValidUTF8(cmp.Or(path, f.path), "?") // as JSON can hold it
}

func (f *File) refuse(why string) error {
	return fmt.Errorf("%s %s %s, so the crawl cannot go on; put the file back, or start again with a new state", f.name, f.path, why)
}

// open opens the file, and leaves what it holds. A log is never cut or marked.
func (f *File) open(durable, log bool) (err error) {
	if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return err
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	f.regular = info.Mode().IsRegular() && !log
	if f.spared = f.regular && !durable && f.size == 0 && info.Size() > 0; f.regular && durable {
		return safefile.SyncFolder(filepath.Dir(f.path)) // the file's name must be as durable as its mark
	}
	return nil
}

// cut drops whatever lies beyond the whole records that the file is known to hold.
func (f *File) cut() error {
	if !f.regular || f.spared {
		return nil
	}
	return os.Truncate(f.path, f.size) // Windows cannot truncate through a handle that appends
}

// claim empties a file that has been spared so far.
func (f *File) claim() error {
	if !f.spared {
		return nil
	}
	f.spared = false
	return f.cut()
}

// mark returns the mark of what has been flushed, after making it durable if asked to.
func (f *File) mark(sync bool) (Mark, error) {
	if sync && f.synced != f.size {
		if err := f.file.Sync(); err != nil {
			return Mark{}, err
		}
		f.synced = f.size
	}
	mark := Mark{Size: f.size, Hash: f.hash.Sum64()}
	if f.size == 0 {
		mark.Path = f.absolute()
	}
	return mark, nil
}

func (f *File) close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

type fileWriter struct{ *File }

func (f fileWriter) Write(records []byte) (int, error) {
	if err := f.claim(); err != nil { // the buffer is full
		return 0, err
	}
	n, err := f.file.Write(records)
	if err != nil {
		return n, errors.Join(err, f.cut())
	}
	if f.regular {
		_, _ = f.hash.Write(records) // it cannot fail
		f.size += int64(n)
	}
	return n, nil
}
