//go:build unix

package render

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestCrashCostsOnePage(t *testing.T) {
	t.Parallel()
	s := start(t, Options{WaitFor: "#done"})
	first := s.idle[0]
	process := chromedp.FromContext(first.ctx).Browser.Process()
	if group, err := syscall.Getpgid(process.Pid); err != nil || group == syscall.Getpgrp() {
		t.Errorf("a Ctrl-C would reach the browser: group %d, %v", group, err)
	}
	site := sitetest.Serve(t, sitetest.Routes{
		"/crash": sitetest.HTML(`<a href=/static></a><script src=/kill></script>`),
		"/kill":  func(http.ResponseWriter, *http.Request) { _ = process.Kill() },
		"/next":  running(`add('/made'); document.body.id = 'done'`),
	})
	pages := crawl(t, s, seeds(site, "/crash", "/next"))
	contains(t, fmt.Sprint(pages[0].Error), "the browser crashed")
	wantLinks(t, pages[0], "/static")
	wantLinks(t, pages[1], "/made")

	second := s.idle[0]
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	for _, b := range []*browser{first, second} {
		if _, err := os.Stat(b.profile); b.profile == "" || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the profile %q is left: %v", b.profile, err)
		}
		if err := chromedp.FromContext(b.ctx).Browser.Process().Signal(syscall.Signal(0)); !errors.Is(err, os.ErrProcessDone) {
			t.Errorf("the browser is left: %v", err)
		}
	}
}
