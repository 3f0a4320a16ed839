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

	"github.com/pipecrawl/pipecrawl/internal/app/report/page/pagetest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

// startUI returns the process, which ends with the test, and the URL of its page.
func startUI(t *testing.T, flags ...string) (*exec.Cmd, string) {
	cmd := exec.CommandContext(t.Context(), "pipecrawl", append([]string{"ui"}, flags...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // a test that cares for the exit code has waited
	page, _ := bufio.NewReader(stdout).ReadString('\n')
	return cmd, strings.TrimSpace(page)
}

func TestUICrawlsWithItsFlagsUntilInterrupted(t *testing.T) {
	agents := make(chan string, 1)
	site := sitetest.Serve(t, sitetest.Routes{"/": func(_ http.ResponseWriter, r *http.Request) {
		agents <- r.UserAgent()
		<-r.Context().Done()
	}})
	cmd, page := startUI(t, "--user-agent", "tester")
	resp, err := http.PostForm(strings.Replace(page, "/?", "/go?", 1), url.Values{"url": {site.URL}})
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

func TestUIRunsScriptsIfAsked(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML(`<body><script>document.body.innerHTML = '<a href="/made"></a>'</script>`)})
	_, page := startUI(t)
	tab := pagetest.Open(t, page)
	tab.Type("#url", site.URL)
	tab.Click("#go:enabled")
	pagetest.Expect(tab, `$("note").textContent.endsWith('Tick "run scripts" to see those.')`, true)
	tab.Click(`[name="render"]`)
	tab.Click("#go:enabled")
	pagetest.Expect(tab, `texts("#status, #note, #found a")`, []string{"Found 1 link.", "", site.URL + "/made"})
}
