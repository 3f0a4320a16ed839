//go:build unix

package main

import (
	"bufio"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestUICrawlsWithItsFlagsUntilInterrupted(t *testing.T) {
	agents := make(chan string, 1)
	site := sitetest.Serve(t, sitetest.Routes{"/": func(_ http.ResponseWriter, r *http.Request) {
		agents <- r.UserAgent()
		<-r.Context().Done()
	}})
	cmd := exec.CommandContext(t.Context(), "pipecrawl", "ui", "--user-agent", "tester")
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	page, _ := bufio.NewReader(stdout).ReadString('\n')
	resp, err := http.PostForm(strings.Replace(strings.TrimSpace(page), "/?", "/go?", 1), url.Values{"url": {site.URL}})
	if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %v, %v", page, resp, err)
	}
	select {
	case agent := <-agents:
		if agent != "tester" {
			t.Errorf("crawled as %q", agent)
		}
	case <-time.After(20 * time.Second):
		t.Fatal("the site was never asked")
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if code := exitCodeOf(cmd.Wait()); code != exitInterrupted {
		t.Errorf("exit code %d", code)
	}
}
