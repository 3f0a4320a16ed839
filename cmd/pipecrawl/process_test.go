//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
)

// A process is a running pipecrawl.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr transcript
}

// A transcript can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(b)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func launch(t *testing.T, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), "pipecrawl", args...), t: t}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) signal(sig syscall.Signal) {
	if err := p.Process.Signal(sig); err != nil {
		p.t.Fatalf("%v: %v\n%s", sig, err, &p.stderr)
	}
}

// exits waits for the process, which must end with this code.
func (p *process) exits(want int) *process {
	p.t.Helper()
	defer time.AfterFunc(2*time.Minute, func() { _ = p.Process.Signal(syscall.SIGQUIT) }).Stop()
	if got := exitCodeOf(p.Wait()); got != want {
		p.t.Fatalf("%v: exit code %d, want %d\n%s", p.Args, got, want, &p.stderr)
	}
	return p
}

// urls returns the URLs of the records on stdout, sorted.
func (p *process) urls() (urls []string) {
	p.t.Helper()
	for line := range strings.Lines(p.stdout.String()) {
		var r stage.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil || !strings.HasSuffix(line, "\n") {
			p.t.Fatalf("%q is not a whole record: %v", line, err)
		}
		urls = append(urls, r.URL)
	}
	slices.Sort(urls)
	return urls
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// heldSite is a tree whose pages below the root answer only when release is called.
func heldSite(t *testing.T) (site *sitetest.Site, release func()) {
	released := make(chan struct{})
	return sitetest.Serve(t, sitetest.Routes{"/": sitetest.Tree(100), "*": func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			sitetest.Tree(100)(w, r)
		case <-r.Context().Done():
		}
	}}), func() { close(released) }
}

func TestInterrupts(t *testing.T) {
	for _, twice := range []bool{false, true} {
		site, release := heldSite(t)
		p := launch(t, site.URL, "--per-host", "3")
		eventually(t, "requests in flight", func() bool { return len(site.Fetched()) == 4 })
		p.signal(syscall.SIGINT)
		eventually(t, "the notice", func() bool { return strings.Contains(p.stderr.String(), "Ctrl-C again") })
		want := 4
		if twice {
			p.signal(syscall.SIGINT)
			want = 1
		} else {
			release()
		}
		if got := p.exits(exitInterrupted).urls(); len(got) != want || len(site.Fetched()) != 4 {
			t.Errorf("twice: %v: records for %v after requests for %v", twice, got, site.Fetched())
		}
	}
}

func TestInterruptSaysHowToGoOn(t *testing.T) {
	site, release := heldSite(t)
	p := launch(t, site.URL, "--state", t.TempDir()+"/state")
	eventually(t, "requests in flight", func() bool { return len(site.Fetched()) == 3 })
	p.signal(syscall.SIGINT)
	eventually(t, "the notice", func() bool { return strings.Contains(p.stderr.String(), "Ctrl-C again") })
	release()
	if p.exits(exitInterrupted); !strings.HasSuffix(p.stderr.String(), "Run the same command again to go on.\n") {
		t.Errorf("it said:\n%s", p.stderr.String())
	}
}

func TestClosedPipe(t *testing.T) {
	site, _ := heldSite(t)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	p := &process{Cmd: exec.CommandContext(t.Context(), "pipecrawl", "--timeout", "1h", site.URL), t: t}
	p.Stdout, p.Stderr = w, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	_ = w.Close()
	line, _ := bufio.NewReader(r).ReadString('\n') // it comes while the crawl runs
	_ = r.Close()
	if p.exits(0); !strings.Contains(line, `"status":200`) || p.stderr.String() != "" {
		t.Errorf("first line %q, stderr %q", line, &p.stderr)
	}
}

func TestWatching(t *testing.T) {
	site, release := heldSite(t)
	p := launch(t, "--metrics", "127.0.0.1:0", site.URL)
	eventually(t, "requests in flight", func() bool { return len(site.Fetched()) == 3 })
	p.signal(syscall.SIGUSR1)
	eventually(t, "the answer", func() bool { return strings.Contains(p.stderr.String(), "emit") })

	resp, err := http.Get(regexp.MustCompile(`http://\S+/metrics`).FindString(p.stderr.String()))
	if err != nil {
		t.Fatal(err)
	}
	metrics, _ := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	release()
	said, host := p.exits(0).stderr.String()+string(metrics), strings.TrimPrefix(site.URL, "http://")
	for _, want := range []string{
		"2 requests in flight", site.URL + "/2\n", "0 hosts waiting", "Limits on requests at once\n  2  " + host + "\n",
		"\npipecrawl_host_limit{host=\"" + host + "\"} 2\n",
		"\npipecrawl_pages_total{outcome=\"200\"} 1\n", "\npipecrawl_requests_in_flight 2\n", "\npipecrawl_stage_workers{stage=\"fetch\"} 64\n",
	} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%s", want, said)
		}
	}
}
