package render_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"testing/fstest"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/render"
)

// Crawl a site whose only link is made by a script.
func Example() {
	site := fstest.MapFS{
		"index.html": {Data: []byte(`<title>Loading</title><body><script src="app.js"></script>`)},
		"app.js":     {Data: []byte(`document.title = "Shop"; document.body.innerHTML = '<a href="tea.html">Tea</a>'`)},
		"tea.html":   {Data: []byte(`<title>Tea</title>`)},
	}
	const base = "http://shop.localhost/"
	p, err := pipecrawl.New(pipecrawl.Config{Seeds: []string{base}, Folders: map[string]fs.FS{base: site}})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	browser, err := render.New(ctx, render.Options{})
	if err != nil {
		log.Fatal(err)
	}
	// The pipeline closes the stage when it has run.
	if err := p.InsertBefore("parse", stage.Step{Name: "render", Stage: browser, Workers: 4}); err != nil {
		log.Fatal(err)
	}
	for page, err := range p.Pages(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.URL, page.Title)
	}
	// Output:
	// http://shop.localhost/ Shop
	// http://shop.localhost/tea.html Tea
}
