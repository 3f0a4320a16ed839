// Package pipe holds a stage that is a program, in any language.
//
// The program gets a record a line on its standard input, and answers each with
// one line: the record, changed as it likes, or null to leave it out.
package pipe

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
)

// Exec sends each record through a program. It goes after the normalize step,
// and after the stages that fill the record. It starts a process whenever all that
// it has are busy, so there is at most one for each worker of its step.
//
// The links of an answer replace the page's, and may be relative or bare strings.
// A link may have "data" for its target, and a "method", "body", "content_type" and
// "safe" that make it a [stage.Request].
// An answer without "links" leaves them out of the record, and they are followed.
// An answer must have its record's url, so that a stray line cannot pass for it.
// It cannot change the type, depth, location or method, and keeps these and the status,
// nofollow and error by leaving them out. Keys that a record has no field for go
// to its Extra.
//
// A program that ends early, answers wrongly or does not answer ends the crawl
// with a [stage.Fatal] error.
type Exec struct {
	Timeout time.Duration // for an answer, and for the program to end; default 30s
	Stderr  io.Writer     // shared by the processes; nil discards

	ctx     context.Context
	command string

	mu   sync.Mutex
	idle []*process
}

// Command returns a stage that runs a line of /bin/sh, or of cmd.exe on Windows.
// When ctx is done its processes are killed, without the time to end that
// [Exec.Close] gives them.
func Command(ctx context.Context, command string) *Exec { return &Exec{ctx: ctx, command: command} }

// Step returns the step "exec", to insert after normalize. Records do not name the
// command, which may hold a secret, and which must be free to be mended before a crawl is resumed.
func (e *Exec) Step() stage.Step {
	return stage.Step{Name: "exec", Stage: e, MadeWith: []string{"--exec"}, NeedsBody: true}
}

// Process implements [stage.Stage].
func (e *Exec) Process(ctx context.Context, p *stage.Page) error {
	proc, err := e.take()
	if err != nil {
		return stage.Fatal(err)
	}
	record := p.Line()
	if err := proc.ask(ctx, record, func(answer []byte) error { return apply(p, record, answer) }); err != nil {
		return stage.Fatal(fmt.Errorf("at %s: %w", p.URL, cmp.Or(e.ctx.Err(), err)))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, proc)
	return nil
}

func (e *Exec) take() (*process, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.idle) == 0 {
		return start(e.ctx, e.command, cmp.Or(e.Timeout, bound.DefaultTimeout), e.Stderr)
	}
	proc := e.idle[0]
	e.idle = e.idle[1:]
	return proc, nil
}

// Close ends the input of the processes and waits for them. It is an error if
// one fails, prints more, or has to be killed. A crawl calls it as it ends.
func (e *Exec) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	errs := make([]error, len(e.idle))
	var wg sync.WaitGroup
	for i, proc := range e.idle {
		wg.Go(func() { errs[i] = proc.finish() })
	}
	wg.Wait()
	e.idle = nil
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("exec: after the last record, %w", cmp.Or(e.ctx.Err(), err))
	}
	return nil
}
