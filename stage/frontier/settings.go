package frontier

import (
	"fmt"
	"maps"
	"slices"
)

// Settings are the choices that decide which URLs a crawl visits and what their
// records hold, so that every run of it must make them alike. Their names are
// the command's flags. A setting at its default is left out.
type Settings map[string]string

// Check returns an error that names the first setting in which s differs from
// those that a crawl was started with.
func (s Settings) Check(started Settings) error {
	all := Settings{}
	maps.Copy(all, s)
	maps.Copy(all, started)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if s[name] != started[name] {
			return fmt.Errorf("this crawl was started %s, and cannot go on %s; use the same setting, or a new state",
				started.describe(name), s.describe(name))
		}
	}
	return nil
}

func (s Settings) describe(name string) string {
	switch s[name] {
	case "":
		return "without " + name
	case "true":
		return "with " + name
	}
	return fmt.Sprintf("with %s %s", name, s[name])
}
