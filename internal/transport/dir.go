package transport

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Dir is a folder on the disk, out of which no link and no ".." leads. It is
// like the FS of an [os.Root], and is served and listed with fewer system calls.
type Dir struct {
	rootFS
	root *os.Root
}

type rootFS interface {
	fs.StatFS
	fs.ReadLinkFS
}

// NewDir returns the files of root, which the caller closes.
func NewDir(root *os.Root) *Dir {
	return &Dir{root.FS().(rootFS), root} //nolint:errcheck // as Root.FS promises
}

// ReadDir implements [fs.ReadDirFS]. A Root's own would stat every entry.
func (d *Dir) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := d.Stat(name); err != nil { // it may be outside
		return nil, err
	}
	return os.ReadDir(filepath.Join(d.root.Name(), filepath.FromSlash(name)))
}

// openRegular opens the named file if it is a regular one, and otherwise returns
// nils. It walks the path once, where Stat and Open would twice, and does not
// wait for a FIFO's writer.
func (d *Dir) openRegular(name string) (fs.File, fs.FileInfo) {
	local, err := filepath.Localize(name)
	if err != nil {
		return nil, nil
	}
	file, err := d.root.OpenFile(local, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file, info
	}
	_ = file.Close() // nothing was read
	return nil, nil
}
