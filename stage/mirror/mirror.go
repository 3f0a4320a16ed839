// Package mirror writes a copy of a crawl that a browser opens from disk.
//
// Other files are written as they come. HTML and CSS go to a journal in the folder,
// and are written when the run ends, since only then is it known which of their
// links lead to files of the copy.
package mirror

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/internal/safefile"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	option     = "--mirror"
	attachment = "mirror"

	// StartPage is the file of a copy that leads to its seeds.
	StartPage = "index.html"

	ownFolder   = ".pipecrawl"
	journalName = ownFolder + "/journal"
	tempFolder  = ownFolder + "/temp"
)

// A Mirror is the output that writes a copy. Call Install with the pipeline, and
// pass the mirror to its Run.
type Mirror struct {
	dir              string
	keys             func() func(url string) urlx.Key
	durable, resumed bool
	start            func() error // makes the folder, and opens root and the journal
	root             *os.Root
	temps, written   atomic.Int64

	mu      sync.RWMutex // the fetch step reads the journal's entries
	journal journal

	names    names
	unsynced map[string]bool // files, and folders with a final slash
	synced   int64           // of the journal
}

// New returns a mirror in the folder dir, which must be missing, empty or an earlier mirror's.
func New(dir string) *Mirror {
	m := &Mirror{dir: dir, journal: journal{entries: map[string]stored{}}, names: names{StartPage: ""}, unsynced: map[string]bool{}}
	m.start = sync.OnceValue(func() error { return m.explain(m.prepare()) })
	return m
}

// Written returns how many files the run has written. The others were up to date.
func (m *Mirror) Written() int { return int(m.written.Load()) }

// Name implements [frontier.Resumable].
func (*Mirror) Name() string { return option }

func (m *Mirror) explain(err error) error {
	if err != nil {
		return fmt.Errorf("%s %s: %w", option, m.dir, err)
	}
	return nil
}

// Open implements [frontier.Resumable].
func (m *Mirror) Open(saved *frontier.Saved) (resumes bool, err error) {
	defer func() { err = m.explain(err) }()
	switch {
	case m.keys == nil:
		return false, errors.New("it has not been installed in the pipeline")
	case saved.Shared:
		return false, errors.New("each worker of a shared crawl would have only a part of the copy")
	}
	files, err := os.ReadDir(m.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := m.journal.load(filepath.Join(m.dir, journalName)); err != nil {
		return false, err
	}
	if m.journal.size == 0 && (len(files) > 1 || len(files) == 1 && files[0].Name() != ownFolder) {
		return false, errors.New("the folder holds files, and is no copy that pipecrawl made; name a new or empty one")
	}
	mark, resumed := saved.Marks[option]
	if resumed && mark.Size > 0 && (mark.Hash != m.journal.id || mark.Size > m.journal.size) {
		return false, errors.New("it is not the copy that this crawl was writing; name that folder, or start again with a new state")
	}
	for _, s := range m.journal.entries {
		if s.Name != "" {
			m.names.keep(s.Name)
		}
	}
	m.durable, m.resumed = saved.Durable, resumed
	return true, nil
}

func (m *Mirror) prepare() (err error) {
	if err := os.MkdirAll(m.dir, 0o777); err != nil {
		return err
	}
	if m.root, err = os.OpenRoot(m.dir); err != nil {
		return err
	}
	if err := m.root.MkdirAll(tempFolder, 0o777); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsynced["./"], m.unsynced[ownFolder+"/"] = true, true
	return m.journal.open(m.root, !m.resumed)
}

// Write implements [frontier.Output].
func (m *Mirror) Write(p *stage.Page) error {
	d, ok := p.Attachments[attachment].(*draft)
	if !ok || d.URL == "" {
		return nil
	}
	old, had := m.journal.entries[d.URL] // only this goroutine changes them
	if !had && d.Hash+d.Location == "" {
		return nil
	}
	if err := m.start(); err != nil || p.Restored || d.same {
		return err
	}
	d.Session = p.SessionParam
	return m.explain(m.write(d, &old.entry))
}

// write keeps the journal ahead of new files and behind changed ones. So after a
// kill it knows every name, and vouches for no file that has the wrong content.
func (m *Mirror) write(d *draft, old *entry) error {
	if d.Seed = d.Seed || old.Seed; d.Hash != "" && d.Type == old.Type {
		d.Name = old.Name
	}
	if d.Name == "" && old.Name != "" {
		if err := m.remove(old.Name); err != nil {
			return err
		}
	}
	if d.Name == "" && d.Hash != "" {
		d.Name = m.names.give(d.URL, d.Type)
		if err := m.add(d); err != nil || d.hasLinks() {
			return err
		}
		return m.place(d)
	}
	var err error
	if d.Name != "" && !d.hasLinks() && (d.Hash != old.Hash || !m.has(old)) {
		err = m.place(d)
	} else if d.temp != "" {
		err = m.root.Remove(d.temp)
	}
	if err != nil || d.entry == *old {
		return err
	}
	return m.add(d)
}

func (m *Mirror) add(d *draft) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !d.hasLinks() {
		return m.journal.add(&d.entry, nil)
	}
	return m.journal.add(&d.entry, d.data)
}

// has reports whether the copy has an entry's content.
func (m *Mirror) has(e *entry) bool {
	if e.Name == "" || e.hasLinks() {
		return e.Name != ""
	}
	info, err := os.Lstat(filepath.Join(m.dir, e.Name))
	return err == nil && info.Size() == e.Size
}

// Flush does nothing, as nothing is buffered.
func (*Mirror) Flush() error { return nil }

// Rewind does nothing: a page that is written again takes its own place.
func (*Mirror) Rewind() error { return nil }

// Mark implements [frontier.Resumable].
func (m *Mirror) Mark() (*frontier.Mark, error) {
	if !m.durable {
		return new(frontier.Mark), nil
	}
	if err := m.start(); err != nil {
		return nil, err
	}
	var g errgroup.Group
	g.SetLimit(16) // a disk serves several of these with one flush
	if m.synced != m.journal.size {
		g.Go(m.journal.file.Sync)
	}
	for name := range m.unsynced {
		g.Go(func() error { return m.sync(name) })
	}
	err := g.Wait()
	clear(m.unsynced)
	m.synced = m.journal.size
	return &frontier.Mark{Size: m.journal.size, Hash: m.journal.id}, m.explain(err)
}

func (m *Mirror) sync(name string) error {
	if _, file := path.Split(name); file == "" {
		return safefile.SyncFolder(filepath.Join(m.dir, name))
	}
	file, err := m.root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Close writes the pages and style sheets. A run that was cut off leaves that to the next, if it can be resumed.
func (m *Mirror) Close(ended bool) (err error) {
	if m.root == nil {
		return nil
	}
	if m.journal.file != nil {
		if ended || !m.durable {
			err = m.publish()
		}
		err = errors.Join(err, m.journal.file.Close())
	}
	return m.explain(errors.Join(err, m.root.RemoveAll(tempFolder), m.root.Close()))
}
