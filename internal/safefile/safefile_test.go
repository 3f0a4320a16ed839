//go:build unix

package safefile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/safefile"
)

func writing(text string, result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, result)
	}
}

func TestWrite(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(safefile.Write(path, 0o600, writing("first", nil)), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		path, text, want string
		err              error
	}{
		{path, "half", "first", io.ErrShortWrite},
		{path, "second", "second", nil},
		{link, "third", "third", nil},
	} {
		if err := safefile.Write(step.path, 0o666, writing(step.text, step.err)); !errors.Is(err, step.err) {
			t.Fatalf("writing %q: %v, want %v", step.text, err, step.err)
		}
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if string(got) != step.want || len(entries) != 2 || info.Mode() != 0o600 {
			t.Errorf("after %q: %q with mode %v among %v, want %q, private, and the link", step.text, got, info.Mode(), entries, step.want)
		}
	}
}

func TestWriteToAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	written := safefile.Write(path, 0o666, writing("text", nil))
	got, err := io.ReadAll(pipe)
	if err := errors.Join(written, err, pipe.Close()); err != nil || string(got) != "text" {
		t.Errorf("the pipe gave %q, %v", got, err)
	}
}
