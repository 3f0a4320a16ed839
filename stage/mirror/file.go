package mirror

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// tempName returns a name in the temporary folder that this run has not used.
func (m *Mirror) tempName() string { return fmt.Sprintf("%s/%d", tempFolder, m.temps.Add(1)) }

// place gives a draft with no links its file.
func (m *Mirror) place(d *draft) error {
	if m.durable {
		m.unsynced[d.Name] = true
		for dir := path.Dir(d.Name); dir != "."; dir = path.Dir(dir) {
			m.unsynced[dir+"/"] = true
		}
		m.unsynced["./"] = true
	}
	if d.temp == "" {
		var in folder
		defer in.close()
		return m.save(&in, d.Name, d.data)
	}
	m.written.Add(1)
	return m.inFolder(d.Name, func() error { return m.root.Rename(d.temp, d.Name) })
}

// inFolder does something to a file, and again if its folder has to be made first.
func (m *Mirror) inFolder(name string, do func() error) error {
	if err := do(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := m.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return do()
}

// A folder is the one that a writer has used last. The root would open each folder on a path for each file.
type folder struct {
	*os.Root
	path string
}

func (f *folder) close() {
	if f.Root != nil {
		_ = f.Close() // only a handle
	}
	*f = folder{}
}

// save writes a file, unless it has that content. An older one is replaced at a stroke.
func (m *Mirror) save(in *folder, name string, data []byte) error {
	if dir := path.Dir(name); dir != in.path {
		in.close()
		if err := m.inFolder(name, func() (err error) { in.Root, err = m.root.OpenRoot(dir); return err }); err != nil {
			return err
		}
		in.path = dir
	}
	file, err := in.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	} else if errors.Is(err, fs.ErrExist) {
		if in.holds(path.Base(name), data) {
			return nil
		}
		temp := m.tempName()
		if err = m.root.WriteFile(temp, data, 0o666); err == nil {
			err = m.root.Rename(temp, name)
		}
	}
	m.written.Add(1)
	return err
}

func (f *folder) holds(name string, data []byte) bool {
	if info, err := f.Lstat(name); err != nil || info.Size() != int64(len(data)) {
		return false
	}
	old, err := f.ReadFile(name)
	return err == nil && bytes.Equal(old, data)
}

// remove removes a file, if it is there, and the folders that this leaves empty.
func (m *Mirror) remove(name string) error {
	if err := m.root.Remove(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	delete(m.unsynced, name)
	for dir := path.Dir(name); dir != "." && m.root.Remove(dir) == nil; dir = path.Dir(dir) {
		delete(m.unsynced, dir+"/")
	}
	return nil
}
