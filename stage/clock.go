package stage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/transport"
)

var errTimeout = errors.New("timeout")

// A clock cancels an exchange that takes too long. Unlike a deadline, it can be
// paused while the delay is ours.
type clock struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	start   time.Time
	timeout time.Duration
}

func startClock(ctx context.Context, timeout time.Duration) *clock {
	c := &clock{start: time.Now(), timeout: timeout}
	c.ctx, c.cancel = context.WithCancelCause(transport.WithClock(ctx, c))
	c.timer = time.AfterFunc(timeout, func() { c.cancel(errTimeout) })
	return c
}

// Pause implements [transport.Clock]: it runs wait, whose time does not count.
func (c *clock) Pause(wait func() error) error {
	c.timer.Stop()
	used := time.Since(c.start)
	err := wait()
	c.start = time.Now().Add(-used)
	c.timer.Reset(c.timeout - used)
	return err
}

// extend gives the exchange its whole time anew.
func (c *clock) extend() { c.timer.Reset(c.timeout) }

// hurry leaves the exchange no more than d.
func (c *clock) hurry(d time.Duration) { c.timer.Reset(min(d, c.timeout-time.Since(c.start))) }

func (c *clock) stop() time.Duration {
	c.timer.Stop()
	c.cancel(nil)
	return time.Since(c.start)
}

// cut says why a body was not sent whole.
func (c *clock) cut(err error) Kind {
	if c.explain(err, "").Kind == KindTimeout {
		return KindTimeout
	}
	return KindBody
}

// explain turns a failure of the exchange into an Error. missing says what did
// not come, in case of a timeout.
func (c *clock) explain(err error, missing string) *Error {
	kind, message, retry := transport.Classify(err)
	if Kind(kind) == KindTimeout || errors.Is(context.Cause(c.ctx), errTimeout) {
		return &Error{Kind: KindTimeout, Message: fmt.Sprintf("%s in %v", missing, c.timeout), Temporary: true, cause: err}
	}
	return &Error{Kind: Kind(kind), Message: message, Temporary: retry, cause: err}
}
