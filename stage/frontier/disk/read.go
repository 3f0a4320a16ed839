package disk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Load implements [frontier.Store].
func (s *Store) Load(context.Context) (frontier.Saved, error) {
	saved := frontier.Saved{Durable: true, Settings: frontier.Settings{}}
	err := s.use(func() error {
		s.summary = summary{Counts: frontier.NewCounts(), Marks: map[string]frontier.Mark{}}
		s.hosts, s.byName, s.sieve = nil, map[string]*host{}, make(sieve, sieveWords)
		err := cmp.Or(
			s.table(tableCrawl, func(_, value []byte) error { return json.Unmarshal(value, &s.summary) }),
			s.table(tableHosts, func(_, value []byte) error {
				h, err := readHost(value)
				saved.Hosts = append(saved.Hosts, s.addHost(h).public())
				return err
			}),
			s.table(tableKeys, func(key, _ []byte) error {
				if len(key) != len(urlx.Key{}) {
					return errDamaged
				}
				s.sieve.add(urlx.Key(key))
				return nil
			}),
			s.table(tableRoots, func(root, _ []byte) error { saved.Roots = append(saved.Roots, string(root)); return nil }),
			s.table(tableSettings, func(name, value []byte) error { saved.Settings[string(name)] = string(value); return nil }),
		)
		saved.Marks, saved.Lowest = maps.Clone(s.Marks), s.Counts.Lowest()
		return err
	})
	return saved, err
}

// table visits a table's rows, without the first byte of their keys.
func (s *Store) table(table byte, visit func(key, value []byte) error) error {
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: []byte{table}, UpperBound: []byte{table + 1}})
	if err != nil {
		return err
	}
	for it.First(); it.Valid() && err == nil; it.Next() {
		err = visit(it.Key()[1:], it.Value())
	}
	return cmp.Or(it.Close(), err)
}

// entries appends those in the rows from one key up to another to dst, until it
// has n. last is the key of the last that it appended.
func (s *Store) entries(dst []frontier.Entry, from, to []byte, n int) (_ []frontier.Entry, last []byte, err error) {
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return nil, nil, err
	}
	for it.First(); it.Valid() && len(dst) < n && err == nil; it.Next() {
		var e frontier.Entry
		_, err = e.Read(it.Value(), &e)
		dst, last = append(dst, e), append(last[:0], it.Key()...)
	}
	return dst, last, cmp.Or(it.Close(), err)
}

// Take implements [frontier.Store].
func (s *Store) Take(_ context.Context, name string, maxDepth, n int) (taken []frontier.Entry, err error) {
	err = s.use(func() (err error) {
		h := s.byName[name]
		for i := 0; h != nil && i < len(h.levels) && int(h.levels[i].depth) <= maxDepth && len(taken) < n; i++ {
			// Starting at from also passes over what the database keeps of deleted rows.
			l := &h.levels[i]
			var last []byte
			taken, last, err = s.entries(taken, queueRow(nil, h.id, int(l.depth), l.from), queueRow(nil, h.id, int(l.depth), s.Serial), n)
			if err != nil {
				return err
			}
			if l.from = s.Serial; len(taken) == n {
				l.from = serialOf(last) + 1
			}
		}
		return nil
	})
	return taken, err
}

// Unfinished implements [frontier.Store].
func (s *Store) Unfinished(context.Context) iter.Seq2[frontier.Entry, error] {
	const pageSize = 1024
	return func(yield func(frontier.Entry, error) bool) {
		var page []frontier.Entry
		for _, table := range []byte{tableSkips, tableQueue} {
			for from, more := []byte{table}, true; more; from, more = append(from, 0), len(page) == pageSize {
				if err := s.use(func() (err error) {
					page, from, err = s.entries(page[:0], from, []byte{table + 1}, pageSize)
					return err
				}); err != nil {
					yield(frontier.Entry{}, err)
					return
				}
				for _, e := range page {
					if !yield(e, nil) {
						return
					}
				}
			}
		}
	}
}

// Lookup implements [frontier.Store].
func (s *Store) Lookup(_ context.Context, keys []urlx.Key) (standings []frontier.Standing, err error) {
	err = s.use(func() error {
		slots, of, err := s.locate(keys)
		for _, i := range of {
			standings = append(standings, slots[i].Standing)
		}
		return err
	})
	return standings, err
}

// A slot is a key and its place.
type slot struct {
	key urlx.Key
	place
	moved bool // by the batch that is being made
}

// locate returns a slot for each distinct key, in the order that is quickest to
// read and write. That of keys[i] is slots[of[i]].
func (s *Store) locate(keys []urlx.Key) (slots []slot, of []int32, err error) {
	order := make([]int32, len(keys))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int {
		if c := cmp.Compare(binary.BigEndian.Uint64(keys[i][:]), binary.BigEndian.Uint64(keys[j][:])); c != 0 {
			return c
		}
		return bytes.Compare(keys[i][:], keys[j][:])
	})
	it, err := s.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return nil, nil, err
	}
	slots, of = make([]slot, 0, len(keys)), make([]int32, len(keys))
	var row []byte
	for _, i := range order {
		if len(slots) == 0 || slots[len(slots)-1].key != keys[i] {
			found := slot{key: keys[i]}
			if row = keyRow(row[:0], keys[i]); !s.sieve.lacks(keys[i]) && it.SeekPrefixGE(row) {
				found.place, err = readPlace(it.Value())
			}
			if err = cmp.Or(it.Error(), err); err != nil {
				return nil, nil, cmp.Or(it.Close(), err)
			}
			slots = append(slots, found)
		}
		of[i] = int32(len(slots) - 1)
	}
	return slots, of, it.Close()
}

// Count implements [frontier.Store].
func (s *Store) Count(context.Context) (counts frontier.Counts, err error) {
	err = s.use(func() error { counts = s.Counts.Clone(); return nil })
	return counts, err
}
