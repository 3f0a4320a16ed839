// Package safefile replaces files so that a reader, or a restart after a crash,
// finds all of the new content or all of the old.
package safefile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Write replaces the file at path with what write writes, or leaves it as it is
// if that fails. A new file gets perm, less the umask, and an old one keeps its
// mode. A symbolic link is followed. A pipe or a device is simply written to.
func Write(path string, perm os.FileMode, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fill(path, write)
	} else if err == nil {
		perm = info.Mode().Perm()
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := Temp(path, perm)
	if err != nil {
		return err
	}
	if err = fill(temp, write); err == nil {
		err = Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // err is the cause
	}
	return err
}

func fill(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return cmp.Or(write(f), f.Close())
}

// Temp creates an empty file that [Rename] can put in path's place, and returns its path.
func Temp(path string, perm os.FileMode) (string, error) {
	f, err := os.OpenFile(path+"."+rand.Text()[:8]+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path, err)
	}
	return f.Name(), f.Close()
}

// Rename durably gives temp the name path, and the mode of the file that had it.
func Rename(temp, path string) error {
	f, err := os.OpenFile(temp, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		_ = f.Chmod(info.Mode()) // not every file system has modes
	}
	if err := cmp.Or(f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes the names in a folder durable. It does nothing where that
// cannot be asked for: on Windows, on some network file systems, and in a
// folder that the user may not read.
func SyncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	if err = f.Sync(); runtime.GOOS == "windows" || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return cmp.Or(err, f.Close())
}
