package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Version is the version of the folder's format that this package reads and writes.
const Version = 1

// The names in a state folder.
const (
	formatFile = "FORMAT" // it holds formatLine, and makes the folder ours
	lockFile   = "pipecrawl.lock"
	tempFile   = "pipecrawl.tmp"
	statusFile = "status.json"
	dbFolder   = "db"

	formatLine = "pipecrawl state %d\n"
)

// claim makes dir a state folder, unless it is one, and locks it.
func claim(dir string) (io.Closer, error) {
	formatted, err := inspect(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Clean(dir), 0o700); err != nil {
		return nil, err
	}
	held, err := lock(dir)
	if err != nil {
		return nil, err
	}
	if !formatted {
		err = cmp.Or(replace(dir, formatFile, fmt.Appendf(nil, formatLine, Version), true), syncFolder(filepath.Join(dir, "..")))
	}
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, dbFolder), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, held.Close())
	}
	return held, nil
}

// inspect refuses a folder that is neither ours nor free to become so. It is
// free if it holds nothing but what a kill can leave of its creation.
func inspect(dir string) (formatted bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == lockFile || e.Name() == tempFile || e.Name() == "lost+found"
	})
	if len(entries) == 0 {
		return false, nil
	}
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if errors.Is(err, fs.ErrPermission) {
		return false, err
	}
	var version int
	if _, err := fmt.Sscanf(string(text), formatLine, &version); err != nil || version < 1 {
		return false, fmt.Errorf("it is not a pipecrawl state folder, and not empty (it holds %q); name a new folder", entries[0].Name())
	}
	if version > Version {
		return false, fmt.Errorf("its format version is %d, newer than the %d that this pipecrawl reads; use a newer pipecrawl, or a new folder", version, Version)
	}
	return true, nil
}

// lock takes a lock that the system releases when the process dies.
func lock(dir string) (io.Closer, error) {
	// Within one process, locks are told apart by their paths.
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, lockFile)
	held, err := vfs.Default.Lock(path)
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("it is in use by another crawl (locking it: %w); wait for that one to end, or name another folder", err)
	}
	_ = os.Chmod(path, 0o600) // not every file system has modes
	return held, nil
}

// replace writes a file so that a reader finds all of it, or the one before.
func replace(dir, name string, data []byte, sync bool) error {
	f, err := os.OpenFile(filepath.Join(dir, tempFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && sync {
		err = f.Sync()
	}
	if err := cmp.Or(err, f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), filepath.Join(dir, name)); err != nil || !sync {
		return err
	}
	return syncFolder(dir)
}

// syncFolder makes the names in a folder durable, if the user may read it.
func syncFolder(dir string) error {
	f, err := vfs.Default.OpenDir(dir)
	if err != nil {
		return nil
	}
	return cmp.Or(f.Sync(), f.Close())
}
