// Package disk is the [frontier.Store] that keeps a crawl in a folder, so that
// it survives a kill and its queue takes no memory. The folder holds a Pebble
// database; there is no server to start.
//
//	store, err := disk.Open("crawl.state")
//	...
//	defer store.Close()
//	p, err := pipecrawl.New(pipecrawl.Config{Seeds: seeds, Store: store})
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Store is a state folder, locked for one crawl. Once an operation has failed
// all later ones do, and the folder is as the last commit left it or would have.
type Store struct {
	dir  string
	lock io.Closer
	fuse *fuse

	mu       sync.Mutex
	db       *pebble.DB
	writable bool
	summary
	sieve  sieve
	hosts  []*host // by id
	byName map[string]*host
	status *time.Timer // set while the status file is behind
}

// Open opens the state folder dir, and creates it if it is missing or empty. It
// refuses one that is in use, is of a newer format or holds something else.
// What an earlier crawl left there does not change before the first commit.
func Open(dir string) (*Store, error) { return open(dir, vfs.Default) }

func open(dir string, fs vfs.FS) (*Store, error) {
	s := &Store{dir: dir, fuse: &fuse{FS: fs}}
	var err error
	if s.lock, err = claim(dir); err != nil {
		return nil, explain(dir, err)
	}
	if err = s.openDB(false); errors.Is(err, pebble.ErrDBDoesNotExist) {
		err = s.openDB(true)
	}
	if err := s.check(err); err != nil {
		return nil, cmp.Or(err, s.Close())
	}
	return s, nil
}

// openDB opens the database, or opens it again.
func (s *Store) openDB(writable bool) (err error) {
	if err := s.closeDB(); err != nil {
		return err
	}
	opts := &pebble.Options{
		FS: s.fuse, Logger: s.fuse, ReadOnly: !writable,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		EventListener: &pebble.EventListener{
			BackgroundError: s.fuse.blow,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { s.fuse.blow(info.Details) },
		},
		CacheSize:    32 << 20, // the memtables count against it
		MemTableSize: 8 << 20,
		// Keys are random, so each merge rewrites a whole level. Rare ones cost
		// little, since the sieve spares most look-ups.
		L0CompactionThreshold: 16,
		LBaseMaxBytes:         256 << 20,
		// A commit must not wait for compactions, which end when the fuse blows.
		// If they fall behind, its look-ups slow it down.
		L0StopWritesThreshold: math.MaxInt32,
	}
	opts.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // a hint that spares reads; the rows decide
	s.db, err = pebble.Open(filepath.Join(s.dir, dbFolder), opts)
	s.writable = writable
	return err
}

func (s *Store) closeDB() error {
	db := s.db
	if s.db = nil; db == nil {
		return nil
	}
	return db.Close()
}

// Close releases the folder. It writes nothing that the crawl depends on.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock == nil {
		return nil
	}
	s.writeStatus()
	err := cmp.Or(s.closeDB(), s.lock.Close())
	s.lock = nil
	s.fuse.blow(errors.New("it is closed"))
	return explain(s.dir, err)
}

// use runs do with the store to itself, unless the store has failed.
func (s *Store) use(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.check(nil); err != nil {
		return err
	}
	return s.check(do())
}

// check makes err the store's failure unless it has one, and returns that.
func (s *Store) check(err error) error {
	s.fuse.blow(err)
	return explain(s.dir, s.fuse.err())
}

func explain(dir string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("state %s: %w", dir, err)
}
