package since

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A file is the earlier crawl. Its records stay on the disk.
type file struct {
	handle    *os.File
	key       func(url string) urlx.Key // the crawl's
	sum       uint64
	spots     []spot                // one for each URL, in the file's order
	index     map[urlx.Key]int32    // into spots: by the exact URL, else by the crawl's key
	witnesses map[string]*witnesses // by site
}

// A spot is where a page's record is.
type spot struct {
	key          urlx.Key // the crawl's
	exact        urlx.Key // the one it has if a URL with the same key redirects here
	offset       int64
	size, number int32
	shared       bool // a redirect to it has its key
}

// A record is an earlier one.
type record struct {
	stage.Record
	offered bool // its validators were sent
}

// A head is what is read of every record before the crawl.
type head struct {
	Type        stage.Type `json:"type"`
	URL         string     `json:"url"`
	Method      string     `json:"method"`
	Status      int        `json:"status"`
	ContentType string     `json:"content_type"`
	Depth       int        `json:"depth"`
	Title       string     `json:"title"`
	Change      string     `json:"change"`
	Location    string     `json:"location"`
	Error       *struct{}  `json:"error"`
	Hash        string     `json:"hash"`
}

func openFile(path string, key func(string) urlx.Key) (*file, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; save the earlier crawl's records in one", path)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{handle: handle, key: key, witnesses: map[string]*witnesses{}, index: map[urlx.Key]int32{}}
	if err := f.scan(); err != nil {
		return nil, cmp.Or(err, handle.Close())
	}
	return f, nil
}

func (f *file) close() error {
	if err := f.handle.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

func (f *file) explain(err error) error { return fmt.Errorf("%s: %w", f.handle.Name(), err) }

func (f *file) scan() error {
	sum := xxh3.New()
	var sharing []urlx.Key
	for line, err := range records.Read(io.TeeReader(f.handle, sum)) {
		var head head
		if err = cmp.Or(err, line.Decode(&head)); err != nil {
			return f.explain(err)
		}
		switch {
		case head.Type == stage.TypeSkip, head.Method != "", head.Change == Gone && head.Status == 0:
			continue
		case head.URL == "" || cmp.Or(head.Type, stage.TypePage) != stage.TypePage:
			return f.explain(fmt.Errorf(`line %d: not a page's record, with "type":"page" and a "url"; name the output of an earlier crawl`, line.Number))
		}
		exact := urlx.KeyOf(head.URL)
		at := spot{f.key(head.URL), urlx.ExactKey(head.URL), line.Offset, int32(len(line.Bytes)), int32(line.Number), false}
		if i, ok := f.index[exact]; ok { // stdout may have had it twice
			f.spots[i] = at
		} else {
			f.index[exact], f.spots = int32(len(f.spots)), append(f.spots, at)
		}
		f.noteWitness(&head)
		if target, _ := urlx.CutFragment(head.Location); target != "" && target != head.URL && head.Error == nil && f.key(target) == at.key {
			sharing = append(sharing, urlx.KeyOf(target))
		}
	}
	for _, exact := range sharing {
		if i, ok := f.index[exact]; ok {
			f.spots[i].shared = true
		}
	}
	for i, at := range f.spots {
		if _, ok := f.index[at.key]; !ok {
			f.index[at.key] = int32(i)
		}
	}
	f.sum = sum.Sum64()
	return nil
}

// locate returns the spot of the page that url leads to.
func (f *file) locate(url string) (i int32, ok bool) {
	if i, ok = f.index[urlx.KeyOf(url)]; !ok {
		i, ok = f.index[f.key(url)]
	}
	return i, ok
}

// find returns the record of the page that url leads to, or nil.
func (f *file) find(url string) (*record, error) {
	if i, ok := f.locate(url); ok {
		return f.read(i)
	}
	return nil, nil
}

func (f *file) read(i int32) (*record, error) {
	at := f.spots[i]
	line := records.Line{Number: int(at.number), Bytes: make([]byte, at.size)}
	r := new(record)
	type bare stage.Record // without its methods
	into := struct {
		*bare
		RawFields map[string]json.RawMessage `json:"fields"` // in place of Fields, so that numbers keep their digits
		RawItems  json.RawMessage            `json:"items"`  // so too, and a program of 0.1.0 may have put anything there
	}{bare: (*bare)(&r.Record)}
	_, err := f.handle.ReadAt(line.Bytes, at.offset)
	if errors.Is(err, io.EOF) {
		err = errors.New("the file has shrunk since the crawl began")
	}
	if err = cmp.Or(err, line.Decode(&into)); err != nil {
		return nil, f.explain(err)
	}
	r.Type = stage.TypePage
	for name, value := range into.RawFields {
		r.Set(name, value)
	}
	items := json.NewDecoder(bytes.NewReader(into.RawItems))
	if items.UseNumber(); items.Decode(&r.Items) != nil {
		r.Items = nil
	}
	if slices.Contains(r.MadeWith, "--exec") {
		r.Extra = extraKeys(line, &r.Record)
	}
	return r, nil
}

// extraKeys returns the line's keys that r, which was decoded from it, has no field for.
func extraKeys(line records.Line, r *stage.Record) (extra map[string]json.RawMessage) {
	var own map[string]json.RawMessage
	encoded, _ := r.MarshalJSON() // none of these can fail: it is all JSON already
	_ = json.Unmarshal(encoded, &own)
	_ = line.Decode(&extra)
	for name := range own {
		delete(extra, name)
	}
	return extra
}
