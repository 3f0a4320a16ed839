package since

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pipecrawl/pipecrawl"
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
// Run p with the returned outputs, in their order. The file is whole at all
// times: it is replaced as the run returns, if that came to its end.
//
// state is the folder of the crawl's store, if it has one. Both crawls' records
// are kept there, so that every run compares with the same earlier ones.
func Update(p *pipecrawl.Pipeline, path, state string) ([]frontier.Output, io.Closer, error) {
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
	s := new(comparison)
	if err := s.install(p, u.earlier); err != nil {
		return nil, nil, err
	}
	if state != "" {
		u.work = filepath.Join(state, keptOutput)
	} else if u.work, err = safefile.Temp(path, 0o600); err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	s.output, s.update = u.work, u
	return []frontier.Output{pipecrawl.NDJSONFile(u.work), u}, s, nil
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
		return safefile.Rename(u.work, u.path)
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
