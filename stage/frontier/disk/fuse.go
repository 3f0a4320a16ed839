package disk

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A fuse is the file system and the logger that Pebble sees.
//
// Pebble answers a failed write by exiting, by panicking or by trying for ever,
// so it is never told of one. The first failure blows the fuse, and from then on
// every change is dropped and reported as made. The folder stays as a crash at
// that moment would have left it, which Pebble recovers from. The store asks
// the fuse after each operation.
type fuse struct {
	vfs.FS
	failure atomic.Pointer[error]
}

func (f *fuse) blow(err error) {
	if err != nil {
		f.failure.CompareAndSwap(nil, &err)
	}
}

// err returns what blew the fuse, or nil.
func (f *fuse) err() error {
	if err := f.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// change makes a change to the disk, unless the fuse has blown. It returns nil.
func (f *fuse) change(do func() error) error {
	if f.err() == nil {
		f.blow(do())
	}
	return nil
}

func (*fuse) Infof(string, ...any)                {}
func (*fuse) Errorf(string, ...any)               {}
func (f *fuse) Fatalf(format string, args ...any) { f.blow(fmt.Errorf(format, args...)) }

// Lock does nothing: the store has locked the folder above.
func (*fuse) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// Open fails once the fuse has blown, for the file may never have been written.
func (f *fuse) Open(name string, opts ...vfs.OpenOption) (vfs.File, error) {
	if err := f.err(); err != nil {
		return nil, err
	}
	return f.FS.Open(name, opts...)
}

func (f *fuse) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return f.writable(func() (vfs.File, error) {
		file, err := f.FS.Create(name, category)
		_ = os.Chmod(name, 0o600) // not every file system has modes
		return file, err
	})
}

func (f *fuse) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return f.writable(func() (vfs.File, error) { return f.FS.ReuseForWrite(old, name, category) })
}

func (f *fuse) OpenDir(name string) (vfs.File, error) {
	return f.writable(func() (vfs.File, error) { return f.FS.OpenDir(name) })
}

func (f *fuse) Remove(name string) error {
	if f.err() != nil {
		return nil
	}
	return f.FS.Remove(name) // Pebble copes with a file that stays
}

func (f *fuse) Rename(old, name string) error {
	return f.change(func() error { return f.FS.Rename(old, name) })
}

func (f *fuse) writable(open func() (vfs.File, error)) (vfs.File, error) {
	file := &fusedFile{File: vfs.NewMemFile(nil), fuse: f}
	return file, f.change(func() error {
		opened, err := open()
		if err == nil {
			file.File = opened
		}
		return err
	})
}

type fusedFile struct {
	vfs.File
	fuse *fuse
}

func (f *fusedFile) Write(p []byte) (int, error) {
	return len(p), f.fuse.change(func() error { _, err := f.File.Write(p); return err })
}

func (f *fusedFile) Sync() error     { return f.fuse.change(f.File.Sync) }
func (f *fusedFile) SyncData() error { return f.fuse.change(f.File.SyncData) }

func (f *fusedFile) SyncTo(length int64) (full bool, _ error) {
	_ = f.fuse.change(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, nil
}

// Preallocate does nothing, so that a small crawl takes little room.
func (*fusedFile) Preallocate(_, _ int64) error { return nil }

func (f *fusedFile) Close() error {
	f.fuse.blow(f.File.Close())
	return nil
}
