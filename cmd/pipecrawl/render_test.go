//go:build linux

package main

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage/render"
)

// A rendering is a run of the command with --render, in a process group and
// with a temporary folder of its own.
type rendering struct {
	*exec.Cmd
	out bytes.Buffer
	tmp string
}

func startRendering(t *testing.T, args ...string) *rendering {
	t.Helper()
	if _, err := render.Find(""); err != nil {
		sitetest.Missing(t, "Chromium")
	}
	tmp := t.TempDir()
	r := &rendering{Cmd: exec.CommandContext(t.Context(), "pipecrawl", append(args, "--render")...), tmp: tmp}
	r.Env, r.Stdout, r.Stderr = append(os.Environ(), "TMPDIR="+tmp), &r.out, &r.out
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	return r
}

// ends checks the exit code and the output, and that no browser is left.
func (r *rendering) ends(t *testing.T, code int, output string) {
	t.Helper()
	if got := exitCodeOf(r.Wait()); got != code || !strings.Contains(r.out.String(), output) {
		t.Errorf("exit code %d, want %d with %q in:\n%s", got, code, output, &r.out)
	}
	for deadline := time.Now().Add(20 * time.Second); r.browsers() > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d processes of the browser are left", r.browsers())
		}
	}
}

// browsers counts the processes that name a profile in the temporary folder.
func (r *rendering) browsers() (n int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(r.tmp)) {
			n++
		}
	}
	return n
}

func (r *rendering) leftNoFile(t *testing.T) {
	t.Helper()
	if left, _ := os.ReadDir(r.tmp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRenderCommands(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML(`<body><script>document.write('<a href=/' + 'made></a>')</script>`)})

	r := startRendering(t, site.URL, "--wait-for", "a[")
	r.ends(t, exitUsage, `--wait-for "a[" is not a CSS selector`)
	r.leftNoFile(t)
	if len(site.Log()) > 0 {
		t.Errorf("requests before a usage error: %v", site.Log())
	}

	r = startRendering(t, "links", site.URL, "--wait-for", "a")
	r.ends(t, 0, site.URL+"/made\n")
	r.leftNoFile(t)

	startRendering(t, "check", site.URL, "--wait-for", "a").ends(t, exitBroken, "/made")
}

func TestCheckFollowsScriptsNavigation(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML(`<script>location = '/absent'</script>`)})
	startRendering(t, "check", site.URL).ends(t, exitBroken, site.URL+"/absent")
}

func TestRenderSignals(t *testing.T) {
	// begin returns when the page's script waits for an answer, which release gives.
	begin := func(t *testing.T, then string) (r *rendering, release func()) {
		asked, answer := make(chan struct{}), make(chan struct{})
		site := sitetest.Serve(t, sitetest.Routes{
			"/": sitetest.HTML(`<script>fetch('/data').then(() => { document.title = 'Finished' });` + then + `</script>`),
			"/data": func(_ http.ResponseWriter, r *http.Request) {
				close(asked)
				select {
				case <-answer:
				case <-r.Context().Done():
				}
			},
		})
		r = startRendering(t, site.URL, "--wait-for", "title", "--timeout", "1m")
		select {
		case <-asked:
		case <-time.After(time.Minute):
			t.Fatal("the page has not run")
		}
		if r.browsers() == 0 {
			t.Fatal("the browser's processes cannot be told")
		}
		return r, func() { close(answer) }
	}
	ctrlC := func(r *rendering) {
		_ = syscall.Kill(-r.Process.Pid, syscall.SIGINT)
		time.Sleep(100 * time.Millisecond) // two signals at once are one
	}

	t.Run("a Ctrl-C finishes the page", func(t *testing.T) {
		r, release := begin(t, "")
		ctrlC(r)
		release()
		r.ends(t, exitInterrupted, `"title":"Finished"`)
		r.leftNoFile(t)
	})
	t.Run("a second one ends a hung page", func(t *testing.T) {
		r, _ := begin(t, "for (;;);")
		ctrlC(r)
		ctrlC(r)
		r.ends(t, exitInterrupted, "")
	})
	t.Run("so does SIGKILL", func(t *testing.T) {
		r, _ := begin(t, "for (;;);")
		_ = r.Process.Kill()
		r.ends(t, -1, "")
	})
}

func TestCheckOfRoutesOffline(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{})
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML(`<script src="` + other.URL + `/a.js"></script><main></main><script>
		document.querySelector('main').innerHTML = {
			'': '<a href="#/guide"></a><a href="#/guide#install"></a><a href="#/guide#missing"></a>',
			'#/guide': '<h2 id=install><a href="#/guide?id=install"></a></h2><a href="#!/gone"></a>',
		}[location.hash] ?? '\x3carticle>404 - Not found</article><a href="#/"></a>'</script>`)})
	r := startRendering(t, "check", site.URL, "--offline", "--wait-for", "main a", "--workers", "render=1")
	r.ends(t, exitBroken, "1 broken, 1 unverified")
	for _, want := range []string{"/#!/gone", "/#/guide#missing"} {
		if !strings.Contains(r.out.String(), want) {
			t.Errorf("no %s in:\n%s", want, &r.out)
		}
	}
	if len(other.Log()) > 0 || len(site.Fetched()) != 3 {
		t.Errorf("the other site got %v, and the site %v", other.Log(), site.Fetched())
	}
}
