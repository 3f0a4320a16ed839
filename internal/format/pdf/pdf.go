// Package pdf gets the text of a PDF file from poppler's pdftotext.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// ErrNoProgram is the error where pdftotext is not installed.
var ErrNoProgram = errors.New("pdftotext is not on the PATH; install poppler (apt install poppler-utils, or brew install poppler)")

// Text returns a file's text as UTF-8, with a form feed after each page. The program is
// stopped if it takes longer than timeout, or writes more than limit bytes.
func Text(ctx context.Context, file []byte, timeout time.Duration, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("pdftotext took over %v", timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, "pdftotext", "-enc", "UTF-8", "-eol", "unix", "-", "-")
	var complaint tail
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(file), &complaint, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, ErrNoProgram
	} else if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = out.Close() })() // a wrapper's child may keep it open
	text, readErr := io.ReadAll(io.LimitReader(out, limit+1))
	if int64(len(text)) > limit {
		cancel()
		_ = cmd.Wait() // it was killed
		return nil, fmt.Errorf("its text is over the limit of %d bytes", limit)
	}
	switch err := errors.Join(cmd.Wait(), readErr); {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("pdftotext: %s (%w)", complaint.lastLine(), err)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("the PDF has no text; it may be scanned images")
	}
	return text, nil
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(b []byte) (int, error) {
	const kept = 200
	*t = append(*t, b...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(b), nil
}

func (t tail) lastLine() string {
	text := strings.ToValidUTF8(strings.TrimSpace(string(t)), "")
	return text[strings.LastIndexByte(text, '\n')+1:]
}
