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

	"github.com/pipecrawl/pipecrawl/internal/safefile"
)

// version is that of the folder's format that this package writes. A folder of
// format 1 differs only in what it cannot hold, and becomes one of this with a commit.
const version = 2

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
		err = cmp.Or(writeFormat(dir), safefile.SyncFolder(filepath.Join(dir, "..")))
	}
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, dbFolder), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, held.Close())
	}
	return held, nil
}

func writeFormat(dir string) error {
	return replace(dir, formatFile, fmt.Appendf(nil, formatLine, version), safefile.Rename)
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
	var found int
	if _, err := fmt.Sscanf(string(text), formatLine, &found); err != nil || found < 1 {
		return false, fmt.Errorf("it is not a pipecrawl state folder, and not empty (it holds %q); name a new folder", entries[0].Name())
	}
	if found > version {
		return false, fmt.Errorf("its format version is %d, newer than the %d that this pipecrawl reads; use a newer pipecrawl, or a new folder", found, version)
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

// replace writes a file so that a reader finds all of it, or the one before. The
// temporary file has a fixed name, so that kills leave no more than one.
func replace(dir, name string, data []byte, rename func(from, to string) error) error {
	temp := filepath.Join(dir, tempFile)
	if err := os.WriteFile(temp, data, 0o600); err != nil {
		return err
	}
	return rename(temp, filepath.Join(dir, name))
}
