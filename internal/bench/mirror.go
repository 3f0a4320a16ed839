//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
)

// mirrors compares --mirror with wget2. Both write to a new folder on the same disk, and must copy the same pages.
func mirrors(b *bench) {
	defer func(runs int) { b.runs = runs }(b.runs)
	b.runs = min(b.runs, 5) // each run leaves hundreds of megabytes to be written out
	comparisonHeading()
	// No copy is removed before the end: that slows the making of files for a while.
	const dir = "copy"
	copies := 0
	setAside := func() {
		copies++
		check(os.Rename(b.file(dir), b.file(fmt.Sprint(dir, copies))))
	}
	for _, name := range []string{"PostgreSQL", "Python", "JDK"} {
		s := b.site(name)
		jobs := []job{
			b.plainCrawl("`--mirror`", s.http, "--mirror", dir),
			{name: "`wget2 -m -k -p`", exits: []int{8}, crashes: 2, argv: []string{"wget2", "-q", "-m", "-k", "-p", "--max-threads=5", "--no-hsts", "-P", dir, s.http}},
		}
		b.once(jobs[0])
		want := copiedPages(b.file(dir))
		for i := range jobs {
			jobs[i].before = func() {
				setAside()
				syscall.Sync() // so that no run pays for the one before
			}
			jobs[i].after = func(string) {
				if got := copiedPages(b.file(dir)); !maps.Equal(got, want) {
					failf("%s copied %d pages of %s, and pipecrawl %d", jobs[i].name, len(got), name, len(want))
				}
			}
		}
		b.compare(fmt.Sprintf("%s, %s pages", name, humanize.Comma(int64(len(want)))), jobs...)
		setAside()
	}
}

// copiedPages returns the HTML files within the hosts' folders.
func copiedPages(dir string) map[string]bool {
	pages := map[string]bool{}
	check(fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if _, page, _ := strings.Cut(name, "/"); strings.HasSuffix(page, ".html") {
			pages[page] = true
		}
		return err
	}))
	return pages
}
