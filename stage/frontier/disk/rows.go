package disk

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// The first byte of a row's key names its table. Numbers are big-endian in keys
// and varints in values. A change here needs a new version.
const (
	tableCrawl    = 'c' // → summary, as JSON
	tableHosts    = 'h' // id → host
	tableKeys     = 'k' // urlx.Key → place
	tableQueue    = 'q' // host id, depth, serial → frontier.Entry
	tableRoots    = 'r' // root → nothing
	tableSkips    = 's' // serial → frontier.Entry
	tableSettings = 't' // name → value, which need not be UTF-8
)

var errDamaged = errors.New("a row of its database is damaged; start again with a new folder")

// A summary is the row that every commit rewrites.
type summary struct {
	Serial uint64                   `json:"serial"` // of the next entry
	Counts frontier.Counts          `json:"counts"`
	Marks  map[string]frontier.Mark `json:"marks"`
}

// A place is a key's standing, and where its entry is if it is unfinished.
type place struct {
	frontier.Standing
	host   uint32
	serial uint64
}

func keyRow(dst []byte, key urlx.Key) []byte { return append(append(dst, tableKeys), key[:]...) }

func hostRow(dst []byte, id uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, tableHosts), id)
}

func queueRow(dst []byte, host uint32, depth int, serial uint64) []byte {
	dst = binary.BigEndian.AppendUint32(append(dst, tableQueue), host)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, uint32(depth)), serial)
}

// serialOf returns the serial in the key of a queued or skipped entry's row.
func serialOf(row []byte) uint64 { return binary.BigEndian.Uint64(row[len(row)-8:]) }

// row appends the key of the entry's row.
func (p *place) row(dst []byte) []byte {
	if p.State == frontier.Skipped {
		return binary.BigEndian.AppendUint64(append(dst, tableSkips), p.serial)
	}
	return queueRow(dst, p.host, p.Depth, p.serial)
}

func (p *place) append(dst []byte) []byte {
	return append(appendNumbers(dst, uint64(p.State), uint64(p.Depth), uint64(p.host), p.serial), p.Skip...)
}

func readPlace(data []byte) (place, error) {
	r := numbers{rest: data}
	p := place{Standing: frontier.Standing{State: frontier.State(r.next()), Depth: int(r.next())}, host: uint32(r.next()), serial: r.next()}
	p.Skip = stage.Reason(r.rest)
	return p, r.err
}

// A host is kept in memory too, which spares the database most questions.
type host struct {
	name      string
	pages     int
	notBefore int64   // Unix time in milliseconds, or 0
	levels    []level // by depth; none is empty
	id        uint32
}

// A level is a host's queued entries of one depth.
type level struct {
	depth, queued uint32 // small, as there are several for each host
	from          uint64 // this run has taken those with a lower serial
}

func (h *host) public() frontier.Host {
	public := frontier.Host{Name: h.name, Pages: h.pages}
	if h.notBefore != 0 {
		public.NotBefore = time.UnixMilli(h.notBefore)
	}
	return public
}

// count adds n to the entries at p's depth.
func (h *host) count(p *place, n int) {
	i, found := slices.BinarySearchFunc(h.levels, p.Depth, func(l level, depth int) int { return int(l.depth) - depth })
	if !found {
		h.levels = slices.Insert(h.levels, i, level{depth: uint32(p.Depth), from: p.serial})
	}
	if h.levels[i].queued += uint32(n); h.levels[i].queued == 0 {
		h.levels = slices.Delete(h.levels, i, i+1)
	}
}

func (h *host) append(dst []byte) []byte {
	dst = appendNumbers(dst, uint64(h.pages), uint64(h.notBefore), uint64(len(h.levels)))
	for _, l := range h.levels {
		dst = appendNumbers(dst, uint64(l.depth), uint64(l.queued))
	}
	return append(dst, h.name...)
}

func readHost(data []byte) (*host, error) {
	r := numbers{rest: data}
	h := &host{pages: int(r.next()), notBefore: int64(r.next())}
	for n := r.next(); n > 0 && r.err == nil; n-- {
		h.levels = append(h.levels, level{depth: uint32(r.next()), queued: uint32(r.next())})
	}
	h.name = string(r.rest)
	return h, r.err
}

func appendNumbers(dst []byte, values ...uint64) []byte {
	for _, v := range values {
		dst = binary.AppendUvarint(dst, v)
	}
	return dst
}

type numbers struct {
	rest []byte
	err  error
}

func (r *numbers) next() uint64 {
	v, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.err = errDamaged
		return 0
	}
	r.rest = r.rest[size:]
	return v
}
