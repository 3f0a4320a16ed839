package engine

import (
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A job is an entry with its latest attempt.
type job struct {
	frontier.Entry
	host       *host
	page       *stage.Page
	sitemaps   []frontier.Entry // to be added with the page's links
	probe      bool             // it tests the host, and gets no record
	announcing bool             // it goes to the store, before it is sent
	attempts   int
	due        time.Time // of a retry
	epoch      int       // of the lease that it began under
	roots      int       // in the scope when it began

	request        request
	started, ended uint64 // in the order of all starts and ends
	bytes          int64  // that it has fetched
	symptom        symptom

	suspicious bool // it is an answer only if the host proves to be working
	cleared    bool // the host has proved so since an earlier attempt failed
	fate       fate
}

// A fate is what becomes of an attempt.
type fate uint8

const (
	// The attempt counts, and the job is retried, left unread or finished by what it gave.
	accepted fate = iota
	// The attempt met the host's trouble. The job is queued as if it had never been tried.
	void
)

// next returns the job for another attempt.
func (j *job) next(due time.Time) *job {
	return &job{Entry: j.Entry, host: j.host, sitemaps: j.sitemaps, attempts: j.attempts, due: due, epoch: j.epoch, cleared: j.cleared}
}

// discard empties the page and hides it from later steps.
func discard(p *stage.Page) {
	p.Release()
	p.SetBody(nil)
	p.Status, p.Error, p.Links, p.LinkDetails = 0, nil, nil, nil
	p.Drop()
}
