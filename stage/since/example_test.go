package since_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/since"
)

// Crawl a site, edit a page, and crawl it again.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // an example
	ctx, earlier := context.Background(), filepath.Join(dir, "shop.ndjson")

	const base = "http://shop.localhost/"
	site := fstest.MapFS{"index.html": {Data: []byte(`<a href="tea.html">Tea</a>`)}, "tea.html": {Data: []byte("<p>3.00")}}
	newCrawl := func() *pipecrawl.Pipeline {
		p, err := pipecrawl.New(pipecrawl.Config{Seeds: []string{base}, Folders: map[string]fs.FS{base: site}})
		if err != nil {
			log.Fatal(err)
		}
		return p
	}
	if err := newCrawl().Run(ctx, pipecrawl.NDJSONFile(earlier)); err != nil {
		log.Fatal(err)
	}

	site["tea.html"].Data = []byte("<p>12.50")
	again := newCrawl()
	if _, err := since.Install(again, earlier, ""); err != nil {
		log.Fatal(err)
	}
	for page, err := range again.Pages(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.Change, page.URL)
	}
	// Output:
	// unchanged http://shop.localhost/
	// changed http://shop.localhost/tea.html
}
