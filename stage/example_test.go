package stage_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/stage"
)

// Steps compose over plain channels, with no crawl around them.
func ExampleStep_Start() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<html><title>Hello</title><base href="https://a.test/docs/"><a href="../about">About</a>`)
	}))
	defer server.Close()

	in := make(chan *stage.Page, 1)
	page, err := stage.NewPage(server.URL)
	if err != nil {
		log.Fatal(err)
	}
	in <- page
	close(in)

	fetch := new(stage.Fetch)
	defer func() { _ = fetch.Close() }()
	g, ctx := errgroup.WithContext(context.Background())
	fetched := stage.Step{Name: "fetch", Stage: fetch, Workers: 8}.Start(ctx, g, in)
	parsed := stage.Step{Name: "parse", Stage: stage.Parse{}}.Start(ctx, g, fetched)
	resolved := stage.Step{Name: "resolve", Stage: stage.Resolve{}}.Start(ctx, g, parsed)

	for page := range resolved {
		fmt.Println(page.Title, page.Links[0].URL)
		page.Release()
	}
	if err := g.Wait(); err != nil {
		log.Fatal(err)
	}
	// Output: Hello https://a.test/about
}
