//go:build unix

package pipe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// send gives the stage two records that no pipe can hold, and closes it.
func send(t *testing.T, e *Exec) error {
	t.Helper()
	for range 2 {
		p := newPage(t)
		p.Text = strings.Repeat("x", 2<<20)
		if err := e.Process(t.Context(), p); err != nil {
			return cmp.Or(err, e.Close())
		}
	}
	return e.Close()
}

func TestGoodPrograms(t *testing.T) {
	for _, command := range []string{"cat", `printf '\357\273\277\r\n'; cat`, "sleep 600 & cat"} {
		var stderr bytes.Buffer
		e := Command(t.Context(), command+"; echo done >&2")
		e.Stderr = &stderr
		if err := send(t, e); err != nil || stderr.String() != "done\n" {
			t.Errorf("%s: %v, and stderr is %q", command, err, &stderr)
		}
	}
}

func TestBadPrograms(t *testing.T) {
	for command, want := range map[string]string{
		"exit 3":               "exit status 3",
		"no-such-program":      "exit status 127",
		"sleep 600 & exit 4":   "exit status 4",
		"head -n 1":            "must go on reading",
		"exec >&-; sleep 600":  "closed its output",
		"yes null":             "more lines",
		"echo hi; sleep 600":   "printed `hi`",
		"sleep 600":            "buffered output",
		"cat >/dev/null; true": "buffered output",
		"cat; echo bye":        "such as `bye`",
		"cat; exit 5":          "exit status 5",
		"cat; sleep 600":       "did not end",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			e := Command(t.Context(), command)
			if want == "buffered output" || want == "did not end" {
				e.Timeout = time.Second
			}
			if err := send(t, e); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

// TestNothingIsLeft has a program's child hold a FIFO, which ends when it does.
func TestNothingIsLeft(t *testing.T) {
	for _, how := range []string{"close", "cancel the page", "cancel the stage"} {
		fifo := filepath.Join(t.TempDir(), "fifo")
		if err := syscall.Mkfifo(fifo, 0o600); err != nil {
			t.Fatal(err)
		}
		stageCtx, cancelStage := context.WithCancel(t.Context())
		pageCtx, cancelPage := context.WithCancel(t.Context())
		e := Command(stageCtx, "exec 3>'"+fifo+"'; sleep 600 & head -n 1; cat >/dev/null")
		opened := make(chan *os.File)
		go func() {
			f, _ := os.Open(fifo)
			opened <- f
		}()
		if err := e.Process(pageCtx, newPage(t)); err != nil {
			t.Fatal(err)
		}
		held := <-opened
		switch how {
		case "close":
			if err := e.Close(); err != nil {
				t.Error(err)
			}
		case "cancel the page":
			if cancelPage(); e.Process(pageCtx, newPage(t)) == nil {
				t.Error("a cancelled page had no error")
			}
		case "cancel the stage":
			if cancelStage(); !errors.Is(e.Process(pageCtx, newPage(t)), context.Canceled) {
				t.Error("the error is not the cancellation")
			}
		}
		if _, err := io.ReadAll(held); err != nil {
			t.Errorf("%s: %v", how, err)
		}
		cancelStage()
		cancelPage()
		_ = held.Close()
	}
}

func TestOwnProcessGroup(t *testing.T) {
	e := Command(t.Context(), `while read -r _; do echo "{\"url\":\"http://a.test/\",\"title\":\"$$\"}"; done`)
	p := newPage(t)
	if err := e.Process(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	pid, _ := strconv.Atoi(p.Title)
	if group, err := syscall.Getpgid(pid); err != nil || group != pid {
		t.Errorf("process %d is in group %d: %v", pid, group, err)
	}
	if err := e.Close(); err != nil {
		t.Error(err)
	}
}
