package engine

import (
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
)

func TestHeldAttemptsAreBoundedInNumberAndInBytes(t *testing.T) {
	holder := func(bytes int64, links int) *host {
		j := &job{bytes: bytes, page: &stage.Page{Record: stage.Record{Links: make([]stage.Link, links)}}}
		return &host{activity: &activity{health: health{held: []*job{j}}}}
	}
	for name, c := range map[string]struct {
		bytes       int64
		links, most int
	}{
		"small pages": {2 << 10, 3, maxHeldAttempts},
		"large pages": {256 << 10, 0, 64},
		"many links":  {0, 4096, 16},
	} {
		d, n := &decisions{holders: map[*host]holding{}}, 0
		for !d.count(holder(c.bytes, c.links)) {
			n++
		}
		if n != c.most {
			t.Errorf("%s: %d are held, want %d", name, n, c.most)
		}
		if crowded, want := d.count(holder(2<<10, 3)), n == maxHeldAttempts; crowded != want {
			t.Errorf("%s: a host with a small page has to make room: %v, want %v", name, crowded, want)
		}
		for h := range d.holders {
			h.health.held = nil
			d.count(h)
		}
		if d.held != (holding{}) || len(d.holders) > 0 {
			t.Errorf("%s: %+v is left, with %d holders", name, d.held, len(d.holders))
		}
	}
}
