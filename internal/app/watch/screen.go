package watch

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/pipecrawl/pipecrawl"
)

const (
	refresh    = 200 * time.Millisecond
	rateWindow = 15 // refreshes
)

// A Screen is a command's stdout and stderr, with room for a progress line that
// neither of them garbles.
type Screen struct {
	Stdout, Stderr io.Writer

	mu     sync.Mutex
	stderr *os.File
	live   bool   // stderr takes escape sequences
	footer bool   // another program may be printing our stdout on it
	line   string // as it is shown
	rows   int    // of the terminal, while its last row is set aside
	closed bool
}

// NewScreen returns the screen of a command with these streams.
func NewScreen(stdout, stderr *os.File) *Screen {
	s := &Screen{Stdout: stdout, stderr: stderr, live: TakesEscapes(stderr)}
	s.Stderr = above{s, stderr}
	if isTerminal(stdout) {
		s.Stdout = above{s, stdout}
	} else if info, err := stdout.Stat(); err == nil {
		s.footer = info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
	}
	return s
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// TakesEscapes reports whether f is a terminal that obeys escape sequences. A
// Windows console is switched to the mode in which it does.
func TakesEscapes(f *os.File) bool {
	return isTerminal(f) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// above writes whole lines, and keeps the progress line below them.
type above struct {
	*Screen
	file *os.File
}

func (a above) Write(lines []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.line != "" && !a.footer {
		a.printf("\r\x1b[K")
		defer a.printf("%s", a.line)
	}
	return a.file.Write(lines)
}

// Follow shows a crawl's progress, if stderr is a terminal, until stop is called.
func (s *Screen) Follow(stats func() pipecrawl.Stats) (stop func()) {
	if !s.live {
		return func() {}
	}
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		ticker := time.NewTicker(refresh)
		defer ticker.Stop()
		history := []pipecrawl.Stats{{}}
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			now, then := stats(), history[0]
			history = append(history[max(len(history)-rateWindow, 0):], now)
			s.show(Progress(now, float64(now.Done-then.Done)/max(now.Elapsed-then.Elapsed, refresh).Seconds()))
		}
	})
	return func() {
		close(done)
		wg.Wait()
		s.Close()
	}
}

func (s *Screen) show(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	columns, rows, err := term.GetSize(int(s.stderr.Fd()))
	if err != nil || columns < 2 || rows < 2 {
		columns, s.footer = 80, false
	}
	s.line = fmt.Sprintf("%.*s", columns-1, line) // a line that wraps cannot be taken back
	if !s.footer {
		s.printf("\r%s\x1b[K", s.line)
		return
	}
	// We cannot know when the other program prints. So the last row is taken
	// out of the part of the terminal that scrolls, and the cursor stays in that.
	if s.rows != rows {
		s.rows = rows
		s.printf("\x1bD\x1b7\x1b[1;%dr\x1b8\x1b[A", rows-1)
	}
	s.printf("\x1b7\x1b[%d;1H%s\x1b[K\x1b8", rows, s.line)
}

// Close takes the progress line away for good, and leaves the terminal as it was.
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows > 0 {
		s.printf("\x1b7\x1b[%d;1H\x1b[K\x1b[r\x1b8", s.rows)
	} else if s.line != "" {
		s.printf("\r\x1b[K")
	}
	s.line, s.rows, s.closed = "", 0, true
}

func (s *Screen) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.stderr, format, args...) // there is nowhere to report it
}
