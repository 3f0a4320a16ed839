package mirror

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/safefile"
)

// An entry is what the copy has for a URL: a file, a redirect or, with neither, nothing any more.
type entry struct {
	URL      string `json:"url"`
	Name     string `json:"name,omitempty"`
	Location string `json:"location,omitempty"`
	Seed     bool   `json:"seed,omitempty"`

	Type         string `json:"type,omitempty"`
	Size         int64  `json:"size,omitempty"`
	Hash         string `json:"hash,omitempty"`
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`

	// Of a file with links.
	Base    string `json:"base,omitempty"`
	Session string `json:"session,omitempty"` // a parameter that the crawl has taken off its links
	Charset string `json:"charset,omitempty"` // the Content-Type that it was served with, if it has been made UTF-8 since
}

func (e *entry) hasLinks() bool {
	return e.Type == "text/html" || e.Type == "application/xhtml+xml" || e.Type == "text/css"
}

// A stored entry has its place in the journal.
type stored struct {
	entry
	offset, length int64
}

// A journal is the file that holds a copy's entries, of which the last for a URL
// counts. Each file with links has its source there, as it was before those were
// rewritten: what a link becomes depends on pages that come later, or in a later run.
//
// It starts with magic and an id of 8 bytes. A record has the XXH3-64 of its rest,
// the lengths of the next two in 8 bytes each, the entry as JSON, and the packed
// source. Numbers are little-endian.
type journal struct {
	file    *os.File
	id      uint64
	size    int64
	entries map[string]stored // by URL
	record  []byte            // the last that was added
}

const (
	magic      = "pipecrawl mirror 1\n"
	recordHead = 3 * 8
)

var errDamaged = errors.New("its file " + journalName + " is damaged, or of another version")

// splitRecord returns the parts of a record, if it is whole.
func splitRecord(record []byte) (text, block []byte, ok bool) {
	if binary.LittleEndian.Uint64(record) != xxh3.Hash(record[8:]) {
		return nil, nil, false
	}
	start := recordHead + binary.LittleEndian.Uint64(record[8:])
	return record[recordHead:start], record[start:], true
}

// load reads the journal at path, up to a record that a kill has left unfinished.
func (j *journal) load(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read from
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	r, start := bufio.NewReaderSize(file, 64<<10), make([]byte, len(magic)+8)
	if _, err := io.ReadFull(r, start); err != nil || string(start[:len(magic)]) != magic {
		return errDamaged
	}
	j.id, j.size = binary.LittleEndian.Uint64(start[len(magic):]), int64(len(start))
	var record []byte
	for left := uint64(info.Size() - j.size); left >= recordHead; left -= uint64(len(record)) {
		head, err := r.Peek(recordHead)
		if err != nil {
			return err
		}
		length := recordHead + min(binary.LittleEndian.Uint64(head[8:]), left) + min(binary.LittleEndian.Uint64(head[16:]), left)
		if length > left {
			break
		}
		record = slices.Grow(record[:0], int(length))[:length]
		if _, err := io.ReadFull(r, record); err != nil {
			return err
		}
		var e entry
		if text, _, ok := splitRecord(record); !ok || json.Unmarshal(text, &e) != nil {
			break
		}
		j.note(&e, int64(length))
	}
	return nil
}

func (j *journal) note(e *entry, length int64) {
	if j.entries[e.URL] = (stored{*e, j.size, length}); e.Name+e.Location == "" {
		delete(j.entries, e.URL)
	}
	j.size += length
}

// open makes the journal ready for add. If it may, it first leaves out the records
// that no longer count, once they are most of it. That changes its id.
func (j *journal) open(root *os.Root, mayCompact bool) (err error) {
	var live int64
	for _, s := range j.entries {
		live += s.length
	}
	if mayCompact && live < j.size/2 {
		if err := j.compact(root); err != nil {
			return err
		}
	}
	if j.file, err = root.OpenFile(journalName, os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return err
	} else if j.size == 0 {
		return j.begin(j.file)
	}
	return j.file.Truncate(j.size)
}

func (j *journal) begin(w io.Writer) error {
	j.id = rand.Uint64()
	n, err := w.Write(binary.LittleEndian.AppendUint64([]byte(magic), j.id))
	j.size = int64(n)
	return err
}

func (j *journal) compact(root *os.Root) error {
	path := filepath.Join(root.Name(), journalName)
	return safefile.Write(path, 0o666, func(w io.Writer) error {
		if err := j.begin(w); err != nil {
			return err
		}
		old, err := os.Open(path)
		if err != nil {
			return err
		}
		defer old.Close() //nolint:errcheck // only read from
		for _, s := range j.entries {
			if _, err := io.Copy(w, io.NewSectionReader(old, s.offset, s.length)); err != nil {
				return err
			}
			j.note(&s.entry, s.length)
		}
		return nil
	})
}

func (j *journal) add(e *entry, block []byte) error {
	text, _ := json.Marshal(e) // it cannot fail
	j.record = append(append(append(j.record[:0], make([]byte, recordHead)...), text...), block...)
	binary.LittleEndian.PutUint64(j.record[8:], uint64(len(text)))
	binary.LittleEndian.PutUint64(j.record[16:], uint64(len(block)))
	binary.LittleEndian.PutUint64(j.record, xxh3.Hash(j.record[8:]))
	_, err := j.file.WriteAt(j.record, j.size)
	if err == nil {
		j.note(e, int64(len(j.record)))
	}
	return err
}

// source returns an entry's source, in dst if it fits.
func (j *journal) source(dst []byte, s *stored) ([]byte, error) {
	record := scratch.Get().(*[]byte) //nolint:errcheck // the pool holds nothing else
	defer scratch.Put(record)
	*record = slices.Grow((*record)[:0], int(s.length))[:s.length]
	if _, err := j.file.ReadAt(*record, s.offset); err != nil {
		return nil, err
	}
	_, block, ok := splitRecord(*record)
	if !ok {
		return nil, errDamaged
	}
	return unpack(dst[:0], block)
}
