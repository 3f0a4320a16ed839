//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage/render"
)

// The sections that measure what a user gets with no flags.

func defaultPace(b *bench) {
	heading(2, "Host", "Program", "Wall s", "Pages a second", "Requests there at once", "Refused", "Pages lost")
	for _, host := range []struct {
		name, kind string
		pages      int
	}{
		{"With room, 1,000 pages", "room", 1000},
		{"Serves two at once, 200 pages", "weak", 200},
		{"Allows 10 a second, 100 pages", "bucket", 100},
	} {
		seed := fmt.Sprintf("http://%s/paced/%s/%d/0", b.made, host.kind, host.pages)
		for _, j := range []job{b.crawler("pipecrawl", seed), b.wget2(seed)} {
			took := b.once(j).wall
			var seen struct{ Requests, Refused, Seconds float64 }
			check(json.Unmarshal([]byte(b.shell(b.scratch, `curl -sf "$1"`, "http://"+b.made+"/paced/totals")), &seen))
			served := seen.Requests - seen.Refused
			row(host.name, j.name, seconds(took), whole(served/took), fmt.Sprintf("%.1f", seen.Seconds/took),
				whole(100*seen.Refused/seen.Requests)+"%", whole(max(float64(host.pages)-served, 0)))
			host.name = ""
		}
	}
}

func rendering(b *bench) {
	const pages = 60
	browser, err := render.Find("")
	if err != nil {
		fmt.Println("\nChromium is not installed.")
		return
	}
	seed := b.site("Python").http
	own := b.crawler("`--render`", "--render", "--browser", browser, "-n", comma(pages), seed)
	own.after = func(stderr string) {
		if !strings.Contains(stderr, "Crawled "+comma(pages)) || strings.Contains(stderr, "stage:") {
			failf("some pages were not rendered:\n%s", stderr)
		}
	}
	jobs := []job{own}
	if _, err := exec.LookPath("npm"); err == nil {
		dir := filepath.Join(b.dir, "crawlee")
		b.shell("internal/bench/crawlee", `mkdir -p "$1"; cp * "$1"; cd "$1"; [ -d node_modules ] || npm install --silent --ignore-scripts`, dir)
		jobs = append(jobs, job{name: "Crawlee with Playwright", argv: []string{"node", filepath.Join(dir, "main.mjs"), browser, seed, comma(pages)}})
	}
	heading(1, fmt.Sprintf("%d pages of the Python site, in %s", pages, filepath.Base(browser)), "Wall s", "Seconds a page")
	for _, j := range jobs {
		took := b.once(j).wall
		row(j.name, seconds(took), seconds(took/pages))
	}
}
