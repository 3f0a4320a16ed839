package since

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// What an update keeps in a state folder.
const (
	keptEarlier = "earlier.ndjson"
	keptOutput  = "output.ndjson"
)

// Update is like [Open], for a crawl whose records are to replace the file.
// Run it with the returned outputs, in their order. The file is whole at all
// times: it is replaced when the stage is closed, if the run came to its end.
//
// state is the folder of the crawl's store, if it has one. Both crawls' records
// are kept there, so that every run compares with the same earlier ones.
func Update(path, state string, normalizer urlx.Normalizer) (*Stage, []frontier.Output, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, nil, err
	}
	u := &update{path: path, earlier: path, state: state}
	if kept := filepath.Join(state, keptEarlier); state != "" {
		u.work = filepath.Join(state, keptOutput)
		if _, err := os.Stat(kept); !errors.Is(err, fs.ErrNotExist) {
			u.earlier = kept
		}
	}
	s, err := Open(u.earlier, Options{Normalizer: normalizer, Output: u.work})
	if err != nil {
		return nil, nil, err
	}
	if state == "" {
		if u.work, err = tempBeside(path); err != nil {
			return nil, nil, cmp.Or(err, s.Close())
		}
	}
	s.update = u
	return s, []frontier.Output{pipecrawl.NDJSONFile(u.work), u}, nil
}

// An update is the output after the one that writes work. So when it is flushed
// after the epilogue, all the records are in that file.
type update struct {
	path, earlier, work, state string
	closed, whole              bool
}

func (*update) Write(*stage.Page) error { return nil }

func (u *update) Flush() error {
	u.whole = u.closed
	return nil
}

// end replaces the file, or leaves it as it is.
func (u *update) end() error {
	switch {
	case u.state == "" && u.whole:
		return publish(u.work, u.path)
	case u.state == "":
		return os.Remove(u.work)
	case !u.whole:
		return nil
	case u.earlier == u.path:
		if err := publishCopy(u.path, filepath.Join(u.state, keptEarlier)); err != nil {
			return err
		}
	}
	return publishCopy(u.work, u.path)
}

// tempBeside creates a private file that can be renamed to path.
func tempBeside(path string) (string, error) {
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return "", err
	}
	return f.Name(), f.Close()
}

// publish makes temp durable, and gives it path's name and mode.
func publish(temp, path string) error {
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
	return os.Rename(temp, path)
}

func publishCopy(from, path string) error {
	temp, err := tempBeside(path)
	if err != nil {
		return err
	}
	if err = copyFile(from, temp); err == nil {
		err = publish(temp, path)
	}
	if err != nil {
		return cmp.Or(err, os.Remove(temp))
	}
	return nil
}

func copyFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close() //nolint:errcheck // only read from
	dst, err := os.OpenFile(to, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return cmp.Or(err, dst.Close())
}
