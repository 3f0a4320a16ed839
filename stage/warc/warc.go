// Package warc archives a crawl's requests and responses as WARC 1.1.
//
// It has two parts. [Stage] builds and compresses a page's records, for several
// pages at once, and [File] is the output that writes them. The crawl must have
// KeepWire set.
//
// Secrets stay out of the archive: credentials, cookies, the headers that the
// user added, and Set-Cookie, whose cookies the crawl goes on to send.
package warc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/nlnwa/gowarc/v3"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

const (
	option     = "--warc"
	attachment = "warc"
)

// Stage attaches a request and a response record to each page that got an
// answer. Its place is right after the fetch step.
type Stage struct{}

// Step returns the step "warc", to insert right after fetch.
func (s Stage) Step() stage.Step {
	return stage.Step{Name: "warc", Stage: s, Workers: runtime.GOMAXPROCS(0), MadeWith: []string{option}, NeedsBody: true}
}

// Process implements [stage.Stage].
func (Stage) Process(_ context.Context, p *stage.Page) error {
	if p.Response == nil {
		return nil
	}
	if p.Wire == nil {
		return stage.Fatal(errors.New("an archive needs the bodies as they were sent; set KeepWire"))
	}
	date := time.Now().Add(-time.Duration(p.ElapsedMS) * time.Millisecond)
	answer := response(p, date)
	members, err := encode(request(p, date, answer.id), answer)
	if err != nil {
		return fmt.Errorf("cannot archive the page: %w", err)
	}
	p.Attach(attachment, members)
	return nil
}

// File returns an output that writes the records of [Stage] to path, each as a
// gzip member, after a warcinfo record that names software. Like any output, it
// does not get the pages that a stage has dropped.
func File(path, software string) (frontier.Output, error) {
	start, err := encode(record{
		kind: gowarc.Warcinfo, id: newID(), date: time.Now(), contentType: gowarc.ApplicationWarcFields,
		head: fmt.Appendf(nil, "software: %s\r\nformat: WARC File Format 1.1\r\n", oneLine(software)),
	})
	if err != nil {
		return nil, err
	}
	return frontier.NewFile(option, path, func(p *stage.Page) []byte {
		members, _ := p.Attachments[attachment].([]byte)
		// By the first page the crawl has cut the file back to what it keeps of an earlier run.
		if start != nil && isEmpty(path) {
			members = append(start, members...)
		}
		start = nil
		return members
	}), nil
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.Mode().IsRegular() || info.Size() == 0
}
