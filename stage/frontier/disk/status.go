package disk

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/overview"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

const (
	statusLag    = time.Second
	busiestHosts = 10
)

// Status returns how the crawl in the folder dir stands. It changes nothing, and
// works while a crawl holds the folder. Then, and after a kill, it may be a
// second behind. It lists no workers.
func Status(dir string) (overview.Status, error) {
	status := overview.Status{Counts: frontier.NewCounts()}
	if formatted, err := inspect(dir); err != nil || !formatted {
		return status, explain(dir, cmp.Or(err, errors.New("there is no crawl in it")))
	}
	data, err := os.ReadFile(filepath.Join(dir, statusFile))
	if errors.Is(err, fs.ErrNotExist) {
		return status, nil
	} else if err == nil && json.Unmarshal(data, &status) != nil {
		err = errors.New(statusFile + " is damaged; running the crawl again writes it anew")
	}
	return status, explain(dir, err)
}

// statusBehind sees to it that the status file catches up.
func (s *Store) statusBehind() {
	if s.status == nil {
		s.status = time.AfterFunc(statusLag, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.writeStatus()
		})
	}
}

// writeStatus writes the status file if it is behind. No crawl depends on the
// file, so it is not synced, and a failure is left for a commit to run into.
func (s *Store) writeStatus() {
	if s.status == nil {
		return
	}
	s.status.Stop()
	if s.status = nil; s.fuse.err() != nil {
		return
	}
	status := overview.Status{Counts: s.Counts}
	for _, h := range s.hosts {
		load := overview.HostLoad{Name: h.name, Pages: h.pages}
		for _, l := range h.levels {
			load.Queued += int(l.queued)
		}
		if i, _ := slices.BinarySearchFunc(status.Hosts, load, busierFirst); i < busiestHosts {
			status.Hosts = slices.Insert(status.Hosts[:min(len(status.Hosts), busiestHosts-1)], i, load)
		}
	}
	if data, err := json.Marshal(status); err == nil {
		_ = replace(s.dir, statusFile, data, os.Rename)
	}
}

func busierFirst(a, b overview.HostLoad) int {
	return cmp.Or(b.Queued-a.Queued, b.Pages-a.Pages, cmp.Compare(a.Name, b.Name))
}
