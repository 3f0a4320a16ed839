package disk

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// fullAfter returns a disk that fills up after so many changes.
func fullAfter(changes int64) vfs.FS {
	var made atomic.Int64
	return errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		switch op.Kind {
		case errorfs.OpCreate, errorfs.OpReuseForWrite, errorfs.OpRename, errorfs.OpFileWrite, errorfs.OpFileSync, errorfs.OpFileSyncData:
			if made.Add(1) > changes {
				return syscall.ENOSPC
			}
		}
		return nil
	}))
}

const batchSize = 20

// twoRuns creates a store, resumes it, and has it write and merge tables. It
// returns the number of commits that were reported as made.
func twoRuns(t *testing.T, dir string, fs vfs.FS) (commits int, err error) {
	run := func() error {
		s, err := open(dir, fs)
		if err != nil {
			return err
		}
		defer func() { must(t, s.Close()) }()
		if _, err := s.Load(t.Context()); err != nil {
			return err
		}
		for range 2 {
			var b frontier.Batch
			for i := range batchSize {
				url := fmt.Sprintf("http://a.test/%d/%d", commits, i)
				b.Found = append(b.Found, frontier.Entry{Key: urlx.KeyOf(url), URL: url})
			}
			if _, err := s.Commit(t.Context(), &b); err != nil {
				return err
			}
			commits++
		}
		return s.check(s.db.Compact(t.Context(), []byte("a"), []byte("z"), false))
	}
	if err = run(); err == nil {
		err = run()
	}
	return commits, err
}

// The disk fills up at each change in turn. To the folder that is also what a
// kill at that moment would do.
func TestFullDisk(t *testing.T) {
	for changes, full := int64(0), true; full; changes++ {
		dir := t.TempDir()
		commits, err := twoRuns(t, dir, fullAfter(changes))
		if full = err != nil; full && !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("after %d changes: %v, want a full disk", changes, err)
		}
		if _, err := twoRuns(t, dir, fullAfter(0)); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("after %d changes, with the disk still full: %v", changes, err)
		}

		s := mustOpen(t, dir)
		fill(t, s)
		counts, err := s.Count(t.Context())
		must(t, err)
		taken, err := s.Take(t.Context(), "a.test", 0, 1000)
		must(t, err)
		if n := len(taken); n != counts.TotalQueued() || n != commits*batchSize && n != (commits+1)*batchSize {
			t.Fatalf("after %d changes and %d commits: %d entries, counted as %d", changes, commits, n, counts.TotalQueued())
		}
		must(t, s.Close())
	}
}
