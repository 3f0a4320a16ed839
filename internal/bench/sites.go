//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
)

// The sections that measure real sites.

func (b *bench) plainCrawl(name, seed string, flags ...string) job {
	return b.crawler(name, append([]string{"-q", "--per-host", "16", seed}, flags...)...)
}

// wget2 discards the pages, which is the quickest way that it can crawl. Over
// HTTP/2 it crashes now and then.
func (b *bench) wget2(seed string) job {
	return job{name: "wget2", exits: []int{8}, crashes: 2, argv: []string{
		"wget2", "-q", "-r", "--level=0", "--max-threads=5", "--output-document=" + os.DevNull,
		"--no-ocsp", "--no-hsts", "--ca-certificate=" + b.file("cert.pem"), seed,
	}}
}

// race compares pipecrawl with its peers, and checks that all get the same pages.
func (b *bench) race(s *site, seed string, others ...job) {
	s.served()
	b.once(b.plainCrawl("", seed))
	want := s.served()
	var list strings.Builder
	for path := range want {
		list.WriteString(strings.TrimSuffix(seed, "/index.html") + path + "\n")
	}
	check(os.WriteFile(b.file("urls"), []byte(list.String()), 0o644))

	jobs := append([]job{b.plainCrawl("pipecrawl", seed), b.wget2(seed)}, others...)
	jobs = append(jobs, job{name: "bare fetch of the same URLs", argv: []string{b.probe, "fetch", b.file("urls")}})
	for i := range jobs {
		jobs[i].after = func(string) {
			if got := s.served(); !maps.EqualFunc(got, want, func(int, int) bool { return true }) {
				failf("%s got %d pages of %s, and pipecrawl %d", jobs[i].name, len(got), s.name, len(want))
			}
		}
	}
	b.compare(fmt.Sprintf("%s, %s pages", s.name, humanize.Comma(int64(len(want)))), jobs...)
}

func crawlHTTP(b *bench) {
	comparisonHeading()
	for _, name := range []string{"PostgreSQL", "Python", "JDK"} {
		s := b.site(name)
		b.race(s, s.http,
			b.crawler("pipecrawl, default settings", "-q", s.http),
			job{name: "colly", argv: []string{b.colly(), s.http}},
			job{name: "the library's iterator", argv: []string{b.probe, "iterate", s.http, "0"}},
			job{name: "the same, with five idle stages", argv: []string{b.probe, "iterate", s.http, "5"}})
	}
}

func crawlHTTPS(b *bench) {
	comparisonHeading()
	for _, name := range []string{"PostgreSQL", "Python", "JDK"} {
		b.race(b.site(name), b.site(name).https)
	}
}

func crawlOthers(b *bench) {
	comparisonHeading()
	for _, name := range []string{"Apache", "Linux", "SQLite"} {
		b.race(b.site(name), b.site(name).http)
	}
}

func crawlOthersHTTPS(b *bench) {
	comparisonHeading()
	for _, name := range []string{"Linux", "SQLite"} {
		b.race(b.site(name), b.site(name).https)
	}
}

func tinyPages(b *bench) {
	comparisonHeading()
	tiny := "http://" + b.made + "/tree/200000/0"
	b.compare("200,000 tiny pages", b.plainCrawl("pipecrawl", tiny), b.wget2(tiny))
}

func checkLinks(b *bench) {
	comparisonHeading()
	checker := func(name string, args ...string) job {
		j := b.crawler(name, append([]string{"check", "-q"}, args...)...)
		j.exits = []int{3}
		return j
	}
	for _, name := range []string{"Python", "JDK"} {
		s := b.site(name)
		jobs := []job{checker("`check --offline`", "--offline", s.dir)}
		if installed("lychee") {
			jobs = append(jobs, job{name: "lychee", exits: []int{2}, argv: []string{"lychee", "-qq", "--no-progress", "--offline", "--include-fragments", "--root-dir", s.dir, s.dir + "/**/*.html"}})
		}
		b.compare(name+", as a folder", jobs...)
		b.compare(name+", served", b.plainCrawl("plain crawl", s.http), checker("`check`, of the site's own links", "--offline", "--per-host", "16", s.http))
	}
}

func startToExit(b *bench) {
	page := strings.Replace(b.site("Python").http, "index", "about", 1)
	jobs := []job{{name: "curl", argv: []string{"curl", "-sf", page}}, b.crawler("`pipecrawl links`", "links", page)}
	for i := range jobs {
		jobs[i].bare = true
	}
	all := b.inTurn(10*b.runs, jobs...)
	heading(1, "One page of 12 KB", "Wall ms", "CPU ms", "Wall ratio")
	for i, ss := range all {
		row(jobs[i].name, fmt.Sprintf("%.1f", 1000*ss.median(wall)), fmt.Sprintf("%.1f", 1000*ss.median(cpu)), times(ss.over(all[0], wall)))
	}
}

// fresh makes a job start without these files.
func fresh(j job, paths ...string) job {
	j.before = func() {
		for _, path := range paths {
			check(os.RemoveAll(path))
		}
	}
	return j
}

func features(b *bench) {
	const selector = "dt.sig > span.sig-name"
	comparisonHeading()
	python, jdk := b.site("Python"), b.site("JDK")
	with := func(flags ...string) job {
		return b.plainCrawl("`"+strings.Join(flags, " ")+"`", python.http, flags...)
	}
	jobs := []job{b.plainCrawl("plain crawl", python.http), with("--assets"), with("--skips"), with("--dedup", "loose"), with("--exclude", `(?i)\.pdf$`)}
	for _, field := range []string{"headers", "body", "link-details", "meta", "text", "markdown"} {
		jobs = append(jobs, with("--with", field))
	}
	b.compare("Python", append(jobs, with("--exec", "cat"), with("--warc", "site.warc.gz"))...)
	b.compare("Python", b.plainCrawl("`--select`", python.http, "--select", "name="+selector),
		job{name: "colly, with the same selection", argv: []string{b.colly(), python.http, selector}})

	out, state, earlier := b.file("out.ndjson"), b.file("state"), b.file("earlier.ndjson")
	b.once(b.plainCrawl("", jdk.http, "-o", earlier))
	since := fresh(b.plainCrawl("`--since`, nothing changed", jdk.http, "-o", out, "--since", earlier), out)
	forget := since.before
	since.before = func() { forget(); jdk.served() }
	since.after = func(string) {
		if pages := jdk.served(); len(pages) > 0 {
			failf("--since downloaded %d unchanged pages", len(pages))
		}
	}
	b.compare("JDK, to a file", fresh(b.plainCrawl("plain crawl", jdk.http, "-o", out), out),
		fresh(b.plainCrawl("`--state`", jdk.http, "-o", out, "--state", state), out, state), since,
		b.plainCrawl("`links --recursive`", "links", "--recursive", jdk.http),
		b.crawler("`report` of that crawl", "report", earlier), b.crawler("`report --html`", "report", earlier, "--html", "report.html"))
}
