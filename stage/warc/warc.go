// Package warc archives a crawl's requests and responses as WARC 1.1, and replays
// such files; for that, see [Open].
//
// Archiving has two parts. [Stage] builds and compresses a page's records, for several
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
	"runtime"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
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
	x := p.Exchange()
	if x == nil {
		return stage.Fatal(errors.New("an archive needs the bodies as they were sent; set KeepWire"))
	}
	members, err := pair(x)
	if err != nil {
		return fmt.Errorf("cannot archive the page: %w", err)
	}
	p.Attach(attachment, encoded{identify(x), members})
	return nil
}

// encoded is an exchange that is ready to be written.
type encoded struct {
	identity urlx.Key
	members  []byte
}
