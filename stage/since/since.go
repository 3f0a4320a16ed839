// Package since compares a crawl with the NDJSON of an earlier one.
//
// It makes requests conditional, gives each record a Change, and carries over
// what the crawl did not download, so that the new records are whole and can be
// the earlier ones of the next crawl.
package since

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// The values of a record's Change.
const (
	New       = "new"
	Changed   = "changed"
	Unchanged = "unchanged" // as far as is known: also a page that failed or was not requested
	Gone      = "gone"
)

const attachment = "since"

// A comparison is the stage that compares each page with its earlier record.
type comparison struct {
	earlier *file
	output  string
	update  *update // if the file is to be replaced

	mu    sync.Mutex
	seen  int // pages, in this run
	blind hostSet
}

// Install makes p compare its pages with the records in the file earlier. It adds
// the steps "validators" before fetch and "since" before resolve. Add the steps
// that read a page's body first: it has none if it is unchanged.
//
// output is the file that the crawl's NDJSON goes to, or "". A resumed crawl
// learns from it which pages failed before. Without it, such a crawl takes no
// page for gone that it did not reach, if any page has failed.
//
// The earlier file stays open until p has run. If p never does, use the closer.
func Install(p *pipecrawl.Pipeline, earlier, output string) (io.Closer, error) {
	s := &comparison{output: output}
	if err := s.install(p, earlier); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *comparison) install(p *pipecrawl.Pipeline, earlier string) (err error) {
	var normalizer urlx.Normalizer
	for _, step := range p.Steps() {
		if n, ok := step.Stage.(stage.Normalize); ok {
			normalizer = n.Normalizer
		}
	}
	s.blind = hostSet{}
	if s.earlier, err = openFile(earlier, normalizer); err != nil {
		return err
	}
	cpus := runtime.GOMAXPROCS(0)
	if err := cmp.Or(
		p.InsertBefore("fetch", stage.Step{Name: "validators", Stage: stage.Func(s.recall), Workers: cpus}),
		p.InsertBefore("resolve", stage.Step{Name: "since", Stage: s, Workers: cpus, SeesDropped: true}),
	); err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

// Settings keeps a crawl from being resumed with another earlier one, or none.
func (s *comparison) Settings() frontier.Settings {
	return frontier.Settings{"--since": fmt.Sprintf("(a file with the checksum %016x)", s.earlier.sum)}
}

// recall attaches the page's earlier record, and makes the request conditional
// if that record could stand in for the answer.
func (s *comparison) recall(_ context.Context, p *stage.Page) error {
	old, err := s.earlier.find(p.URL)
	if err != nil {
		return stage.Fatal(err)
	} else if old == nil {
		return nil
	}
	p.Attach(attachment, old)
	if !old.standsFor(p) || s.earlier.lacksLinks(p.URL) {
		return nil
	}
	for name, value := range map[string]string{"If-None-Match": old.ETag, "If-Modified-Since": old.LastModified} {
		if value != "" && httpguts.ValidHeaderFieldValue(value) {
			if p.RequestHeader == nil {
				p.RequestHeader = http.Header{}
			}
			p.RequestHeader.Set(name, value)
			old.offered = true
		}
	}
	return nil
}

// Process implements [stage.Stage].
func (s *comparison) Process(_ context.Context, p *stage.Page) error {
	old, _ := p.Attachments[attachment].(*record)
	delete(p.Attachments, attachment)
	if p.Dropped() && p.Status == 0 && p.Error == nil {
		return nil // it was never requested
	}
	switch {
	case old != nil && old.offered && p.Status == http.StatusNotModified:
		confirm(p, old)
	case unanswered(&p.Record):
		standIn(p, old)
	default:
		p.Change = compare(&p.Record, old)
	}
	if !p.Dropped() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen++
		s.note(&p.Record)
	}
	return nil
}

// Close closes the earlier file, and ends an update. A second call does nothing.
func (s *comparison) Close() error {
	earlier := s.earlier.handle
	if earlier == nil {
		return nil
	}
	s.earlier.handle = nil
	if s.update == nil {
		return earlier.Close()
	}
	return cmp.Or(earlier.Close(), s.update.end())
}
