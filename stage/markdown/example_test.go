package markdown_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/markdown"
)

func Example() {
	crawl, err := pipecrawl.New(pipecrawl.Config{
		Seeds:    []string{"http://tea.localhost/guide/brewing.html"},
		Folders:  map[string]fs.FS{"http://tea.localhost/": os.DirFS("../../testdata/site")},
		MaxDepth: new(0),
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := crawl.InsertAfter("parse", stage.Step{Name: "markdown", Stage: markdown.Stage{}}); err != nil {
		log.Fatal(err)
	}
	for page, err := range crawl.Pages(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.Markdown)
	}
	// Output:
	// # Brewing
	//
	// ## Water
	//
	// Use fresh water, and let it cool for the more delicate leaves.
	//
	// | Tea | Temperature | Time |
	// | --- | --- | --- |
	// | Green | 75 °C | 2 min |
	// | Black | 95 °C | 4 min |
	//
	// Next: [storing](http://tea.localhost/guide/storing.html).
}
