package transport

import (
	"cmp"
	"io/fs"
	"path"
	"strings"
	"sync"
)

// A Speller knows the letter case of a folder's names. The disks of macOS and
// Windows ignore it, and the host that will serve the folder does not.
type Speller struct {
	Files fs.FS

	mu   sync.Mutex
	dirs map[string]map[string]string // the names in a directory, by themselves and in lower case
}

// Spell returns a name in the letter case that the folder has it in, as far as it has it.
func (s *Speller) Spell(name string) string {
	dir, base := path.Split(name)
	if dir != "" {
		dir = s.Spell(dir[:len(dir)-1]) + "/"
	}
	names := s.list(dir)
	return dir + cmp.Or(names[base], names[strings.ToLower(base)], base)
}

func (s *Speller) list(dir string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	names, ok := s.dirs[dir]
	if ok {
		return names
	}
	entries, _ := fs.ReadDir(s.Files, path.Clean(dir)) // what cannot be listed is taken as it is written
	names = make(map[string]string, len(entries))
	for _, e := range entries {
		lower := strings.ToLower(e.Name())
		names[lower] = cmp.Or(names[lower], e.Name())
		names[e.Name()] = e.Name()
	}
	if s.dirs == nil {
		s.dirs = map[string]map[string]string{}
	}
	s.dirs[dir] = names
	return names
}
