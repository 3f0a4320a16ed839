package pipe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	maxAnswer = 512 << 20 // stops a program that prints without end

	// lastWords is how long a process has to exit once it has closed a pipe, and
	// its children to let go of its stderr once it has exited.
	lastWords = time.Second
)

// A process is one run of the program, with all that it starts.
type process struct {
	timeout time.Duration
	stdin   io.WriteCloser
	stdout  *os.File
	reader  *bufio.Reader
	line    []byte

	cancel context.CancelFunc // kills it
	exited chan struct{}
	status error // set when exited is closed
}

func start(ctx context.Context, command string, timeout time.Duration, stderr io.Writer) (_ *process, err error) {
	ctx, cancel := context.WithCancel(ctx)
	p := &process{timeout: timeout, cancel: cancel, exited: make(chan struct{})}
	cmd := shell(ctx, command)
	cmd.Stderr, cmd.WaitDelay = stderr, lastWords

	// Wait would close a StdoutPipe with the last answer still in it.
	var theirs *os.File
	if p.stdout, theirs, err = os.Pipe(); err == nil {
		defer theirs.Close() //nolint:errcheck // never written to by us
		cmd.Stdout = theirs
		if p.stdin, err = cmd.StdinPipe(); err == nil {
			err = cmd.Start()
		}
	}
	if err != nil {
		cancel()
		_ = p.stdout.Close()
		return nil, fmt.Errorf("cannot start the program: %w", err)
	}
	p.reader = bufio.NewReaderSize(p.stdout, 64<<10)
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.status = err
		}
		killOrphans(cmd)
	}()
	return p, nil
}

// kill ends the process, and any read or write that waits for it.
func (p *process) kill() {
	p.cancel()
	<-p.exited
	_ = p.stdout.Close() // perhaps for the second time
}

// ask sends a record, and hands the answer to use. After an error the process
// has been killed.
func (p *process) ask(ctx context.Context, record []byte, use func(answer []byte) error) error {
	defer context.AfterFunc(ctx, p.kill)()
	timer := time.AfterFunc(p.timeout, p.kill)

	// A program may start to answer a long record before it has read all of it.
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { _, _ = p.stdin.Write(record) }) // if the program has gone, the read says so

	err := p.receive(use)
	if err == nil {
		sending.Wait()
	}
	if !timer.Stop() {
		err = fmt.Errorf("the program gave no answer in %v; the usual cause is buffered output, so flush after each line "+
			"(jq --unbuffered, python -u), and print null for a record that is to be left out", p.timeout)
	}
	if err != nil {
		p.kill()
	}
	return err
}

func (p *process) receive(use func(answer []byte) error) error {
	answer, err := p.read()
	if errors.Is(err, io.EOF) {
		return p.whyEnded()
	} else if err != nil {
		return err
	}
	if err := use(answer); err != nil {
		return err
	}
	if rest, _ := p.reader.Peek(p.reader.Buffered()); len(bytes.TrimSpace(rest)) > 0 {
		return extraLine(rest)
	}
	return nil
}

func extraLine(output []byte) error {
	return fmt.Errorf("the program printed more lines than it was sent, such as %s; it must answer each record with one line, and log to stderr", excerpt(output))
}

// read returns the next line that is not blank.
func (p *process) read() ([]byte, error) {
	for p.line = p.line[:0]; len(p.line) <= maxAnswer; {
		part, err := p.reader.ReadSlice('\n')
		if p.line = append(p.line, part...); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if line := bytes.TrimSpace(bytes.TrimPrefix(p.line, []byte("\uFEFF"))); len(line) > 0 {
			return line, nil
		} else if err != nil {
			return nil, err
		}
		p.line = p.line[:0]
	}
	return nil, fmt.Errorf("the program printed a line of over %d MiB", maxAnswer>>20)
}

// whyEnded explains the end of the output before an answer.
func (p *process) whyEnded() error {
	select {
	case <-p.exited:
	case <-time.After(lastWords):
		return errors.New("the program closed its output without an answer; it must print its answers to stdout")
	}
	if p.status != nil {
		return fmt.Errorf("the program ended without an answer (%w)", p.status)
	}
	return errors.New("the program ended without an answer; it must go on reading lines until its input ends")
}

// finish ends the process in good order.
func (p *process) finish() error {
	defer p.kill()
	timer := time.AfterFunc(p.timeout, p.kill)
	defer timer.Stop()
	_ = p.stdin.Close() // closed already if the process has exited
	if line, err := p.read(); err == nil {
		return extraLine(line)
	}
	<-p.exited
	switch {
	case !timer.Stop():
		return fmt.Errorf("the program did not end in %v, and was killed; it must end when its input does", p.timeout)
	case p.status != nil:
		return fmt.Errorf("the program failed (%w)", p.status)
	}
	return nil
}

// excerpt quotes the first line of some output, or the start of that.
func excerpt(output []byte) string {
	const most = 60
	line, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n"))
	if len(line) > most {
		return fmt.Sprintf("%#q...", bytes.ToValidUTF8(line[:most], nil))
	}
	return fmt.Sprintf("%#q", line)
}
