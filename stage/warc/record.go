package warc

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"
	"github.com/nlnwa/gowarc/v3"
)

// A record is what gowarc needs to make a WARC record. It adds the length and the digests.
type record struct {
	kind          gowarc.RecordType
	id            string
	date          time.Time
	contentType   string
	fields        []field
	head, payload []byte
}

type field struct{ name, value string }

// newID avoids uuid.New, which reads the global that [newBuilder] speaks of.
func newID() string { return "<" + uuid.Must(uuid.NewRandomFromReader(rand.Reader)).URN() + ">" }

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// encode returns the records, each as a gzip member.
func encode(records ...record) ([]byte, error) {
	compressor := compressors.Get().(*gzip.Writer) //nolint:errcheck // the pool holds nothing else
	defer compressors.Put(compressor)
	var members bytes.Buffer
	for _, r := range records {
		compressor.Reset(&members)
		if err := errors.Join(r.write(compressor), compressor.Close()); err != nil {
			return nil, err
		}
	}
	return members.Bytes(), nil
}

func (r record) write(w io.Writer) error {
	b := newBuilder(r.kind)
	b.AddWarcHeader(gowarc.WarcRecordID, r.id)
	b.AddWarcHeaderTime(gowarc.WarcDate, r.date.UTC().Truncate(time.Millisecond))
	for _, f := range r.fields {
		b.AddWarcHeader(f.name, f.value)
	}
	b.AddWarcHeader(gowarc.ContentType, r.contentType)
	for _, part := range [][]byte{r.head, r.payload} {
		if _, err := b.Write(part); err != nil {
			return errors.Join(err, b.Close())
		}
	}
	built, _, err := b.Build() // what a server sent is archived even if it draws warnings
	if err != nil {
		return err
	}
	_, _, err = gowarc.NewMarshaler().Marshal(w, built, 0)
	return errors.Join(err, built.Close())
}

var building sync.Mutex

// newBuilder returns a builder that never spills into a temporary file. gowarc
// sets a global of the uuid package for each one, without a lock.
func newBuilder(kind gowarc.RecordType) gowarc.WarcRecordBuilder {
	building.Lock()
	defer building.Unlock()
	return gowarc.NewRecordBuilder(kind, gowarc.WithAddMissingDigest(true), gowarc.WithBufferMaxMemBytes(math.MaxInt))
}
