package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts the command on the tests' PATH, as "pipecrawl".
func TestMain(m *testing.M) {
	// Under the race detector a process would otherwise sleep a second as it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"pipecrawl": main})
}

// TestScripts runs testdata/script. Besides testscript's own commands there are
//
//	serve DIR VAR      serve a folder on loopback, and put its origin in $VAR
//	fail $VAR N CODE   have that server answer N more pages, and then all with the status CODE
//	exits N PROG ARG   like exec, for a program that must exit with code N
func TestScripts(t *testing.T) {
	var sites sync.Map // of *failingSite, by origin
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve": func(ts *testscript.TestScript, _ bool, args []string) {
				site := &failingSite{Handler: http.FileServer(http.Dir(ts.MkAbs(args[0])))}
				server := httptest.NewServer(site)
				sites.Store(server.URL, site)
				ts.Defer(server.Close)
				ts.Setenv(args[1], server.URL)
			},
			"fail": func(ts *testscript.TestScript, _ bool, args []string) {
				var pages, status int64
				_, err := fmt.Sscan(args[1]+" "+args[2], &pages, &status)
				ts.Check(err)
				site, _ := sites.Load(args[0])
				site.(*failingSite).pages.Store(pages)
				site.(*failingSite).status.Store(status)
			},
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := strconv.Itoa(exitCodeOf(ts.Exec(args[1], args[2:]...))); got != args[0] {
					ts.Fatalf("exit code %s, want %s", got, args[0])
				}
			},
		},
	})
}

// A failingSite answers with a status, if it has one, once it has served so many pages.
type failingSite struct {
	http.Handler
	pages, status atomic.Int64
}

func (s *failingSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if status := s.status.Load(); status != 0 && r.URL.Path != "/robots.txt" && s.pages.Add(-1) < 0 {
		w.WriteHeader(int(status))
	} else {
		s.Handler.ServeHTTP(w, r)
	}
}

// exitCodeOf returns the code of a process that ended with err, or -1.
func exitCodeOf(err error) int {
	if e, ok := errors.AsType[*exec.ExitError](err); ok {
		return e.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}
