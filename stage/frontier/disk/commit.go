package disk

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Commit implements [frontier.Store]. It returns when the batch is on the disk.
func (s *Store) Commit(_ context.Context, b *frontier.Batch) (update frontier.Update, err error) {
	w := writer{Store: s}
	err = s.use(func() (err error) {
		if !s.writable {
			if err := cmp.Or(writeFormat(s.dir), s.openDB(true)); err != nil {
				return err
			}
		}
		w.rows = s.db.NewBatch()
		if update, err = w.write(b); err != nil {
			return err
		}
		s.statusBehind()
		return cmp.Or(w.rows.Commit(pebble.NoSync), w.rows.Close())
	})
	if err != nil {
		return frontier.Update{}, err
	}
	// The scheduler may take entries while the disk catches up.
	return update, s.check(s.db.LogData(nil, pebble.Sync))
}

// A writer turns a batch into rows, and keeps the store's memory in step.
type writer struct {
	*Store
	rows       *pebble.Batch
	touched    []*host
	key, value []byte
}

func (w *writer) write(b *frontier.Batch) (update frontier.Update, err error) {
	keys := make([]urlx.Key, 0, len(b.Done)+len(b.Found))
	for i := range b.Done {
		keys = append(keys, b.Done[i].Key)
	}
	for i := range b.Found {
		keys = append(keys, b.Found[i].Key)
	}
	slots, of, err := w.locate(keys)
	if err != nil {
		return update, err
	}

	for i := range b.Done {
		d := &b.Done[i]
		w.move(&slots[of[i]], &d.Entry, d.Standing(), d.Outcome)
	}
	for name, until := range b.Pauses {
		w.host(name).notBefore = until.UnixMilli()
	}
	for i := range b.Found {
		e, slot := &b.Found[i], &slots[of[len(b.Done)+i]]
		if !e.Replaces(slot.Standing, b.Level) {
			continue
		}
		if w.move(slot, e, e.Standing(), ""); e.Skip == "" {
			if h, n := w.hosts[slot.host], len(update.Hosts); n == 0 || update.Hosts[n-1].Name != h.name {
				update.Hosts = append(update.Hosts, h.public())
			}
		}
	}
	update.Lowest = w.Counts.Lowest()

	for i := range slots {
		if slot := &slots[i]; slot.moved {
			w.sieve.add(slot.key)
			w.set(keyRow(w.key, slot.key), slot.append(w.value))
		}
	}
	slices.SortFunc(w.touched, func(a, b *host) int { return cmp.Compare(a.id, b.id) })
	for _, h := range slices.Compact(w.touched) {
		w.set(hostRow(w.key, h.id), h.append(w.value))
	}
	return update, w.writeCrawl(b)
}

// move gives a key another standing, and e as its entry.
func (w *writer) move(slot *slot, e *frontier.Entry, to frontier.Standing, outcome string) {
	w.Counts.Move(slot.Standing, to, outcome)
	switch slot.State {
	case frontier.Queued:
		w.touch(w.hosts[slot.host]).count(&slot.place, -1)
		fallthrough
	case frontier.Skipped:
		_ = w.rows.Delete(slot.row(w.key), nil) // only an indexed batch can fail
	}

	slot.place, slot.moved = place{Standing: to}, true
	if to.State == frontier.Finished {
		w.host(urlx.Site(e.URL)).pages++
		return
	}
	slot.serial = w.Serial
	w.Serial++
	if to.State == frontier.Queued {
		h := w.host(urlx.Site(e.URL))
		h.count(&slot.place, 1)
		slot.host = h.id
	}
	w.set(slot.row(w.key), e.Append(w.value, &frontier.Entry{}))
}

// writeCrawl writes what is not about a URL or a host.
func (w *writer) writeCrawl(b *frontier.Batch) error {
	for _, root := range b.Roots {
		w.set(append([]byte{tableRoots}, root...), nil)
	}
	if b.Settings != nil {
		if err := w.table(tableSettings, func(name, _ []byte) error {
			return w.rows.Delete(append([]byte{tableSettings}, name...), nil)
		}); err != nil {
			return err
		}
		for name, value := range b.Settings {
			w.set(append([]byte{tableSettings}, name...), []byte(value))
		}
	}
	maps.Copy(w.Marks, b.Marks)
	value, err := json.Marshal(&w.summary)
	w.set([]byte{tableCrawl}, value)
	return err
}

// set adds a row, and keeps the memory of its parts for the next.
func (w *writer) set(key, value []byte) {
	_ = w.rows.Set(key, value, nil) // only an indexed batch can fail
	w.key, w.value = key[:0], value[:0]
}

// host returns a host whose row will be written.
func (w *writer) host(name string) *host {
	h := w.byName[name]
	if h == nil {
		h = w.addHost(&host{name: strings.Clone(name)})
	}
	return w.touch(h)
}

func (w *writer) touch(h *host) *host {
	w.touched = append(w.touched, h)
	return h
}

func (s *Store) addHost(h *host) *host {
	h.id = uint32(len(s.hosts))
	s.hosts, s.byName[h.name] = append(s.hosts, h), h
	return h
}
