package pipecrawl_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
)

// sample is a crawl of the sample site. A real one needs only Seeds.
func sample() pipecrawl.Config {
	return pipecrawl.Config{
		Seeds:   []string{"http://site.localhost/guide/"},
		Scope:   "path",
		Folders: map[string]fs.FS{"http://site.localhost/": os.DirFS("testdata/site")},
	}
}

func Example() {
	p, err := pipecrawl.New(sample())
	if err != nil {
		log.Fatal(err)
	}
	for page, err := range p.Pages(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.Status, page.URL, page.Title)
	}
	// Unordered output:
	// 200 http://site.localhost/guide/ Guide
	// 200 http://site.localhost/guide/brewing.html Brewing
	// 200 http://site.localhost/guide/storing.html Storing
}

// A stage of your own adds a field to each record, and steers the crawl.
func ExamplePipeline_InsertAfter() {
	p, err := pipecrawl.New(sample())
	if err != nil {
		log.Fatal(err)
	}
	mine := func(_ context.Context, page *stage.Page) error {
		page.Set("tables", strings.Count(string(page.Body()), "<table"))
		for i, link := range page.Links {
			if strings.HasSuffix(link.URL, "/storing.html") {
				page.Links[i].Skip = "boring"
			}
		}
		return nil
	}
	if err := p.InsertAfter("normalize", stage.Step{Name: "mine", Stage: stage.Func(mine), Workers: 4}); err != nil {
		log.Fatal(err)
	}
	for page, err := range p.Pages(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.Title, page.Fields)
	}
	fmt.Println(p.Stats().Skips["boring"], "boring")
	// Output:
	// Guide map[tables:0]
	// Brewing map[tables:1]
	// 1 boring
}
