//go:build linux

// Command bench measures pipecrawl against its peers, and prints the tables of
// docs/performance.md. Run it from the project's root, on an idle machine:
//
//	go run ./internal/bench [-runs N] [SECTION...]
//
// It needs Debian, for the sites, and the packages nginx-light, openssl, wget2,
// curl and time, and Node.js for the section markdown. Rows that need lychee,
// Chromium, npm or PostgreSQL are left out where those are missing.
// All its traffic stays on loopback.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type section struct {
	name, title string
	run         func(*bench)
}

// onRequest is the section that runs only if it is named, as it takes long and writes gigabytes.
const onRequest = "queue"

var sections = []section{
	{"defaults", "With default settings", defaultPace},
	{"crawl", "Crawling over HTTP", crawlHTTP},
	{"https", "Crawling over HTTPS, with HTTP/2 and gzip", crawlHTTPS},
	{"other", "Other sites", crawlOthers},
	{"other-https", "Other sites, over HTTPS", crawlOthersHTTPS},
	{"tiny", "Tiny pages", tinyPages},
	{"mirror", "Copying a site", mirrors},
	{"check", "Checking links", checkLinks},
	{"start", "Start to exit", startToExit},
	{"features", "What each feature costs", features},
	{"markdown", "Markdown", markdown},
	{"render", "Rendering", rendering},
	{"scaling", "Ten times the input", scaling},
	{"awkward", "Awkward pages", awkward},
	{"hosts", "Many hosts and bad servers", manyHosts},
	{"memory", "Memory for a long queue", queueMemory},
	{onRequest, "A very long queue", longestQueue},
	{"cluster", "Several workers", cluster},
}

func main() {
	cache, _ := os.UserCacheDir()
	b := new(bench)
	flag.IntVar(&b.runs, "runs", 15, "runs of each quick measurement")
	flag.StringVar(&b.dir, "dir", filepath.Join(cache, "pipecrawl-bench"), "where sites and programs are kept")
	flag.StringVar(&b.corpus, "corpus", "", "a folder of further HTML pages for the section markdown")
	flag.Parse()
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "bench: no section %q; there are %s\n", name, strings.Join(names, ", "))
			os.Exit(2)
		}
	}
	if err := b.runAll(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A failure ends the benchmark. Its steps panic with one, as none can go on without another.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }

func (b *bench) runAll(chosen []string) (err error) {
	var stop context.CancelFunc
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer b.cleanUp()
	defer func() {
		switch v := recover().(type) {
		case nil:
		case failure:
			err = v.error
		default:
			panic(v)
		}
	}()
	b.setUp()
	for _, s := range sections {
		if len(chosen) == 0 && s.name != onRequest || slices.Contains(chosen, s.name) {
			fmt.Printf("### %s\n", s.title)
			s.run(b)
			fmt.Println()
		}
	}
	return nil
}
