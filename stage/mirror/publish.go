package mirror

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
)

// run is how many neighbours a worker takes at once. They share most of their links.
const run = 16

// publish writes each file with links that is not on disk as it now has to be.
func (m *Mirror) publish() error {
	atlas := newAtlas(m.journal.entries, m.keys())
	var files []*stored
	var seeds []string
	for _, s := range m.journal.entries {
		if name, _ := atlas.find(s.URL); s.Seed && name != "" {
			seeds = append(seeds, name)
		}
		switch {
		case !s.hasLinks():
		case atlas.fileOf(&s.entry) == s.Name:
			files = append(files, &s)
		default:
			if err := m.remove(s.Name); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(files, func(a, b *stored) int {
		folderA, fileA := path.Split(a.Name)
		folderB, fileB := path.Split(b.Name)
		return cmp.Or(strings.Compare(folderA, folderB), strings.Compare(fileA, fileB))
	})

	var g errgroup.Group
	var taken atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		g.Go(func() error {
			w := &writer{Mirror: m, linker: linker{atlas: atlas, known: map[string]target{}}}
			defer w.folder.close()
			for start := 0; start < len(files); {
				start = min(int(taken.Add(run)-run), len(files))
				for _, s := range files[start:min(start+run, len(files))] {
					if err := w.publish(s); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil || len(seeds) == 0 {
		return err
	}
	slices.Sort(seeds)
	var top folder
	defer top.close()
	return m.save(&top, StartPage, startPage(slices.Compact(seeds)))
}

// A writer publishes one file after another.
type writer struct {
	*Mirror
	folder      folder
	linker      linker
	scanner     htmlscan.Scanner
	source, out []byte
}

func (w *writer) publish(s *stored) (err error) {
	if w.source, err = w.journal.source(w.source, s); err != nil {
		return err
	}
	text, charset := htmlscan.Decode(w.source, s.Type)
	query := charset
	if s.Charset != "" {
		_, query = htmlscan.Decode(text, s.Charset)
	}
	w.linker.begin(&s.entry, query)

	// It keeps its charset if that gives the same bytes again, and is else made UTF-8.
	mark, isUTF8 := bytes.CutSuffix(w.source, text)
	if !isUTF8 {
		if mark = []byte(bom); charset != nil {
			if again, err := charset.NewEncoder().Bytes(text); err == nil && bytes.Equal(again, w.source) {
				mark = nil
			}
		}
	}
	if w.out = append(w.out[:0], mark...); s.Type == "text/css" {
		w.out = htmlscan.RewriteCSS(w.out, text, w.linker.move)
	} else {
		w.out = w.scanner.Rewrite(w.out, text, s.Type != "text/html", w.linker.move)
	}
	if !isUTF8 && mark == nil {
		if w.out, err = charset.NewEncoder().Bytes(w.out); err != nil {
			return fmt.Errorf("%s: %w", s.URL, err)
		}
	}
	return w.save(&w.folder, s.Name, w.out)
}

// startPage leads to the file of the only seed, or lists those of several.
func startPage(seeds []string) []byte {
	page := []byte("<!doctype html>\n<meta charset=\"utf-8\">\n<title>Copied sites</title>\n")
	if len(seeds) == 1 {
		page = fmt.Appendf(page, "<meta http-equiv=\"refresh\" content=\"0; url=%s\">\n", html.EscapeString(relative(".", seeds[0])))
	}
	for _, name := range seeds {
		page = fmt.Appendf(page, "<p><a href=\"%s\">%s</a></p>\n", html.EscapeString(relative(".", name)), html.EscapeString(name))
	}
	return page
}
