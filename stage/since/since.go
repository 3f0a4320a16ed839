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
	"slices"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/pipecrawl/pipecrawl/stage"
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

// A Pipeline is what a comparison is installed in, such as a *pipecrawl.Pipeline.
type Pipeline interface {
	Steps() []stage.Step
	InsertBefore(name string, step stage.Step) error
	Keys() func(url string) urlx.Key
}

// A comparison is the stage that compares each page with its earlier record.
type comparison struct {
	earlier   *file
	needsBody func() bool // some step does
	steps     func() []stage.Step
}

// Install makes p compare its pages with the records in the file earlier. It adds
// the steps "validators" before fetch and "since" before the link steps. An
// unchanged page has no body, and keeps the fields of its earlier record. The last
// argument is ignored.
//
// The earlier file stays open until p has run. If p never does, use the closer.
func Install(p Pipeline, earlier, _ string) (io.Closer, error) {
	steps := p.Steps()
	fetch := slices.IndexFunc(steps, func(s stage.Step) bool { return s.Role == stage.Fetches })
	links := slices.IndexFunc(steps, func(s stage.Step) bool { return s.Role >= stage.NamesLinks })
	if links < 0 {
		return nil, errors.New("a comparison needs a pipeline with a link step")
	}
	file, err := openFile(earlier, p.Keys())
	if err != nil {
		return nil, err
	}
	s := &comparison{earlier: file, steps: sync.OnceValue(p.Steps), needsBody: sync.OnceValue(func() bool {
		return slices.ContainsFunc(p.Steps(), func(s stage.Step) bool { return s.NeedsBody })
	})}
	cpus := runtime.GOMAXPROCS(0)
	if err := cmp.Or(
		p.InsertBefore(steps[fetch].Name, stage.Step{Name: "validators", Stage: stage.Func(s.recall), Workers: cpus}),
		p.InsertBefore(steps[links].Name, stage.Step{
			Name: "since", Stage: s, Workers: cpus, SeesDropped: true, Expected: file.expected,
			Settings: map[string]string{"--since": fmt.Sprintf("(a file with the checksum %016x)", file.sum)},
		}),
	); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// recall attaches the page's earlier record, and makes the request conditional
// if that record could stand in for the answer.
func (s *comparison) recall(_ context.Context, p *stage.Page) error {
	if p.Request.Sends() { // its URL does not tell which it is
		return nil
	}
	old, err := s.earlier.find(p.URL)
	if err != nil {
		return stage.Fatal(err)
	} else if old == nil {
		return nil
	}
	p.Attach(attachment, old)
	// A step may have asked for the retry, to get the body.
	if p.Attempt > 1 || s.needsBody() || !old.standsFor(p) || p.RequestHeader.Get("If-None-Match") != "" {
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
func (s *comparison) Process(ctx context.Context, p *stage.Page) error {
	old, _ := p.Attachments[attachment].(*record)
	delete(p.Attachments, attachment)
	if p.Dropped() && p.Status == 0 && p.Error == nil {
		return nil // it was never requested
	}
	if old != nil && old.offered && p.Status == http.StatusNotModified {
		return confirm(p, old)
	}
	if s.sameContent(ctx, p, old) {
		p.Change = Unchanged
		return nil
	}
	if upsets(&p.Record, old) {
		p.Witness = s.earlier.witness(p)
	}
	if unanswered(&p.Record) || asksToLogIn(&p.Record, old) {
		standIn(p, old)
		return s.recallLinks(p)
	}
	p.Change = compare(&p.Record, old)
	return nil
}

// recallLinks makes up for the steps that steer by a body, which a page that has failed lacks.
// Each link to an earlier page gets a request, with the data that it gave that page then.
func (s *comparison) recallLinks(p *stage.Page) error {
	for i := 0; i < len(p.Links) && p.Restored && s.needsBody(); i++ {
		l := &p.Links[i]
		target, err := s.earlier.find(l.URL)
		if err != nil {
			return stage.Fatal(err)
		} else if target == nil || l.Request != nil {
			continue
		}
		if l.Request = new(stage.Request); target.Referrer == p.URL {
			l.Request.Data = target.Data
		}
	}
	return nil
}

// Close closes the earlier file. A second call does nothing.
func (s *comparison) Close() error { return s.earlier.close() }
