package stage

import (
	"context"
	"errors"
	"time"
)

// A Stage does one thing to a page. Process owns the page until it returns, and
// is called for several pages at once if its step has several workers.
//
// An error becomes the error of the page's record, and the page goes on to the
// next step. So a stage also sees pages that have failed, which may have no
// response and no body.
type Stage interface {
	Process(ctx context.Context, p *Page) error
}

// Func makes a Stage of a function.
type Func func(ctx context.Context, p *Page) error

// Process calls f.
func (f Func) Process(ctx context.Context, p *Page) error { return f(ctx, p) }

// ErrStop, returned by a stage, ends the crawl in good order: this page and the
// others in flight are finished, and no more are started.
var ErrStop = errors.New("stop the crawl")

// Fatal wraps err so that, returned by a stage, it ends the crawl at once with
// that error. The page gets no record, and a resumed crawl fetches it again.
func Fatal(err error) error { return fatal{error: err} }

type fatal struct {
	error
	named bool // the message names its step
}

func (f fatal) Unwrap() error { return f.error }

// Retry wraps err so that, returned by a stage, it has the page fetched again
// after a wait, or after the usual back-off if that is 0. This attempt gets no
// record. A page that has used up its retries is left unread: it is skipped as
// [SkipUnavailable], and a resumed crawl requests it again.
func Retry(err error, wait time.Duration) error {
	return &Error{Kind: KindUnavailable, Message: err.Error(), Temporary: true, Wait: wait, cause: err}
}
