package since

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pipecrawl/pipecrawl/internal/safefile"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// What an update keeps in a state folder.
const (
	keptEarlier = "earlier.ndjson"
	keptOutput  = "output.ndjson"
)

// Update is like [Install], for a crawl whose records are to replace the file.
// Run p with the returned outputs. The file is whole at all
// times: it is replaced as the run returns, if that came to its end.
//
// state is the folder of the crawl's store, if it has one. Both crawls' records
// are kept there, so that every run compares with the same earlier ones.
func Update(p Pipeline, path, state string) ([]frontier.Output, io.Closer, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, nil, err
	}
	u := &update{path: path, earlier: path, state: state}
	if kept := filepath.Join(state, keptEarlier); state != "" {
		if _, err := os.Stat(kept); !errors.Is(err, fs.ErrNotExist) {
			u.earlier = kept
		}
	}
	closer, err := Install(p, u.earlier, "")
	if err != nil {
		return nil, nil, err
	}
	work := filepath.Join(state, keptOutput)
	if state == "" {
		if work, err = safefile.Temp(path, 0o600); err != nil {
			return nil, nil, errors.Join(err, closer.Close())
		}
	}
	u.File, u.comparison = frontier.NewFile("--output", work, (*stage.Page).Line), closer
	return []frontier.Output{u}, unused{u}, nil
}

// An update is the output to a working file, which then replaces the one at path.
type update struct {
	*frontier.File
	comparison           io.Closer
	path, earlier, state string
	closed               bool
}

// unused closes an update whose pipeline never ran.
type unused struct{ *update }

func (u unused) Close() error { return u.update.Close(false) }

// Close replaces the file if the run has come to its end, or leaves it as it is.
func (u *update) Close(ended bool) error {
	if u.closed {
		return nil
	}
	u.closed = true
	err := errors.Join(u.comparison.Close(), u.File.Close(ended)) // Windows replaces no file that is open
	switch ended = ended && err == nil; {
	case u.state == "" && ended:
		return safefile.Rename(u.Path(), u.path)
	case u.state == "":
		return errors.Join(err, os.Remove(u.Path()))
	case !ended:
		return err
	case u.earlier == u.path:
		if err := publishCopy(u.path, filepath.Join(u.state, keptEarlier)); err != nil {
			return err
		}
	}
	return publishCopy(u.Path(), u.path)
}

// publishCopy replaces the file at path with a copy of another.
func publishCopy(from, path string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close() //nolint:errcheck // only read from
	return safefile.Write(path, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, src)
		return err
	})
}
