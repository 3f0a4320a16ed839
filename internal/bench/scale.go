//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
)

// The sections that measure made-up sites, which probe serves.

func comma(n int) string { return humanize.Comma(int64(n)) }

// seeds writes a list of n lines, and returns its path.
func (b *bench) seeds(n int, line func(i int) string) string {
	var list bytes.Buffer
	for i := range n {
		list.WriteString(line(i) + "\n")
	}
	file := must(os.CreateTemp(b.scratch, "seeds-"))
	must(file.Write(list.Bytes()))
	check(file.Close())
	return file.Name()
}

// host returns the origin of one of the many hosts that the server stands for.
func (b *bench) host(i int) string {
	_, port, _ := strings.Cut(b.addresses[i%len(b.addresses)], ":")
	return fmt.Sprintf("http://h%d.localhost:%s", i, port)
}

// says makes a job fail unless its summary holds a text.
func says(j job, text string) job {
	j.after = func(stderr string) {
		if !strings.Contains(stderr, text) {
			failf("%v did not say %q:\n%s", j.argv, text, stderr)
		}
	}
	return j
}

// database returns a running PostgreSQL with its default settings, or nil.
func (b *bench) database() *pgtest.Cluster {
	db, err := pgtest.Start("")
	if errors.Is(err, pgtest.ErrMissing) {
		return nil
	}
	check(err)
	return db
}

func scaling(b *bench) {
	heading(1, "Work", "Size", "Wall s", "Ten times that, s", "Ratio", "Its peak MB")
	tenfold := func(name string, n int, make func(n int) job) {
		all := b.inTurn(min(b.runs, 5), make(n), make(10*n))
		row(name, comma(n), seconds(all[0].median(wall)), seconds(all[1].median(wall)), times(all[1].over(all[0], wall)), whole(all[1].median(megabytes)))
	}
	const pages = 20_000
	tree := func(n int) string { return fmt.Sprintf("http://%s/tree/%d/0", b.made, n) }
	records := func(n int) string { return b.file(fmt.Sprint(n, ".ndjson")) }
	tenfold("a crawl", pages, func(n int) job { return b.plainCrawl("", tree(n), "-o", records(n)) })
	tenfold("`report`", pages, func(n int) job { return b.crawler("", "report", records(n)) })
	tenfold("`--since`", pages, func(n int) job { return b.plainCrawl("", tree(n), "--since", records(n)) })
	tenfold("reading seeds", 100_000, func(n int) job {
		// robots.txt forbids them, so each is read, queued and judged, and none is requested.
		list := b.seeds(n, func(i int) string { return fmt.Sprintf("http://%s/private/%d", b.made, i) })
		j := says(b.crawler("", "-i", list), "robots.txt forbids")
		j.exits = []int{1}
		return j
	})
	if db := b.database(); db != nil {
		defer func() { check(db.Close()) }()
		tenfold("`export`", pages, func(n int) job {
			b.once(b.plainCrawl("", tree(n), "--state", db.URL, "--crawl", strconv.Itoa(n)))
			return b.crawler("", "export", "--state", db.URL, "--crawl", strconv.Itoa(n))
		})
	}
}

func awkward(b *bench) {
	heading(1, "One page with", "Wall s", "A tenth of it, s", "Ratio", "Peak MB")
	for _, page := range []struct {
		name, kind string
		n          int
	}{
		{"100,000 links", "links", 100_000},
		{"a megabyte of `&amp;`", "entities", 200_000},
		{"100,000 links that are not ASCII", "unicode", 100_000},
		{"100,000 links in Shift_JIS", "legacy", 100_000},
		{"50,000 URLs, as a sitemap", "sitemap", 50_000},
		{"100,000 links, and a robots.txt of 500 KiB", "ruled", 100_000},
	} {
		at := func(n int) job {
			origin := "http://" + b.made
			if page.kind == "ruled" {
				origin = strings.Replace(b.host(n/5), "//h", "//rules", 1)
			}
			return says(b.crawler("", "-d", "0", fmt.Sprintf("%s/page/%s/%d", origin, page.kind, n)), "200: 1")
		}
		all := b.inTurn(b.runs, at(page.n), at(page.n/10))
		row(page.name, seconds(all[0].median(wall)), seconds(all[1].median(wall)), times(all[0].over(all[1], wall)), whole(all[0].median(megabytes)))
	}
}

func manyHosts(b *bench) {
	const hosts, pages, concurrency, latency = 1000, 40, 64, 0.050
	heading(1, "Crawl", "Wall s", "Peak MB", "Of the rate allowed")
	dead := freeAddress()
	list := b.seeds(hosts, func(i int) string {
		switch i % 20 {
		case 9:
			return strings.Replace(b.host(i), "//h", "//stalled", 1)
		case 19:
			return fmt.Sprintf("http://h%d.localhost%s", i, dead[strings.LastIndex(dead, ":"):])
		}
		return fmt.Sprintf("%s/tree/%d/0", strings.Replace(b.host(i), "//h", "//slow", 1), pages)
	})
	live := hosts * 9 / 10
	j := says(b.crawler("", "-i", list, "--timeout", "5s"), "200: "+comma(live*pages))
	j.exits = []int{4} // the stalled hosts are left unread
	s := b.once(j)
	allowed := float64(live*(pages+1)) * latency / concurrency // with robots.txt
	row("1,000 hosts of 40 pages at 50 ms, a tenth stalled or dead, `--timeout 5s`", seconds(s.wall), whole(s.megabytes), whole(100*allowed/s.wall)+"%")

	list = b.seeds(10_000, func(i int) string { return b.host(i) + "/tree/3/0" })
	s = b.once(says(job{argv: []string{"sh", "-c", `ulimit -n 1024; exec "$@"`, "sh", b.pipecrawl, "-i", list}}, "200: 30,000"))
	row("10,000 hosts of 3 pages, with 1,024 files", seconds(s.wall), whole(s.megabytes), "")

	list = b.seeds(65, func(i int) string { return b.host(i) + []string{"/bomb", "/endless"}[min(i, 1)] })
	s = b.once(says(b.crawler("", "-c", "65", "-i", list), "too_large: 65"))
	row("a compression bomb and 64 endless bodies at once", seconds(s.wall), whole(s.megabytes), "")
}

func queueMemory(b *bench) {
	queueHeading()
	for _, store := range []string{"memory", "`--state`"} {
		for _, hosts := range []int{1, 100_000} {
			b.queue(store, hosts, 1_000_000)
			b.queue(store, hosts, 10_000_000)
		}
	}
}

func longestQueue(b *bench) {
	queueHeading()
	b.queue("`--state`", 1, 100_000_000)
}

func queueHeading() {
	heading(1, "Store", "Hosts", "Queued URLs", "Peak MB", "Bytes a URL", "µs a URL")
}

func (b *bench) queue(store string, hosts, urls int) {
	j := b.crawler("", "--scope", "any", "-n", strconv.Itoa(urls/1000), fmt.Sprintf("%s/fan/%d/start", b.host(0), hosts))
	if store != "memory" {
		j.argv = append(j.argv, "--state", b.file("state"))
	}
	s := b.once(says(fresh(j, b.file("state")), comma(urls-urls/1000+1)+" URLs left"))
	row(store, comma(hosts), comma(urls), whole(s.megabytes), whole(s.megabytes*1e6/float64(urls)), fmt.Sprintf("%.1f", s.wall*1e6/float64(urls)))
}
