// Command probe is the benchmark's small programs:
//
//	probe fetch FILE       fetch a list of URLs with net/http, and parse nothing
//	probe iterate URL N    crawl through the library's iterator, with N idle stages
//	probe profile URL...   crawl each site, and print a CPU profile
//	probe serve            serve made-up sites on loopback, and print the address
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
)

const perHost = 16

func main() {
	err := fmt.Errorf("unknown arguments %q", os.Args[1:])
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "fetch":
		err = fetch(args[1])
	case len(args) == 3 && args[0] == "iterate":
		stages, _ := strconv.Atoi(args[2])
		err = iterate(args[1], stages)
	case len(args) > 1 && args[0] == "profile":
		err = profile(args[1:])
	case len(args) == 1 && args[0] == "serve":
		err = serve()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func fetch(path string) error {
	list, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	urls := strings.Fields(string(list))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: perHost, ReadBufferSize: 64 << 10, ForceAttemptHTTP2: true}}
	var g errgroup.Group
	for worker := range perHost {
		g.Go(func() error {
			for i := worker; i < len(urls); i += perHost {
				resp, err := client.Get(urls[i])
				if err != nil {
					return err
				}
				_, err = io.Copy(io.Discard, resp.Body)
				if _ = resp.Body.Close(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return g.Wait()
}

func profile(seeds []string) error {
	const rounds = 5
	if err := pprof.StartCPUProfile(os.Stdout); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for _, seed := range slices.Repeat(seeds, rounds) {
		p, err := pipecrawl.New(pipecrawl.Config{Seeds: []string{seed}})
		if err != nil {
			return err
		}
		if err := p.Run(context.Background(), pipecrawl.NDJSON(io.Discard)); err != nil {
			return err
		}
	}
	return nil
}

func iterate(seed string, stages int) error {
	p, err := pipecrawl.New(pipecrawl.Config{Seeds: []string{seed}, PerHost: perHost})
	if err != nil {
		return err
	}
	idle := stage.Func(func(context.Context, *stage.Page) error { return nil })
	for i := range stages {
		if err := p.InsertAfter("normalize", stage.Step{Name: fmt.Sprint("idle", i), Stage: idle}); err != nil {
			return err
		}
	}
	links := 0
	for page, err := range p.Pages(context.Background()) {
		if err != nil {
			return err
		}
		links += len(page.Links)
	}
	_, err = fmt.Println(links, "links")
	return err
}
