package extract_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

// crawl sends one page of the sample site through a pipeline with s in it.
func crawl(path string, s stage.Step) (page *stage.Page) {
	pipeline, err := pipecrawl.New(pipecrawl.Config{
		Seeds:    []string{"http://tea.localhost" + path},
		Folders:  map[string]fs.FS{"http://tea.localhost/": os.DirFS("../../testdata/site")},
		MaxDepth: new(0),
		Download: extract.IsText, // only Body needs it
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := pipeline.InsertAfter("parse", s); err != nil {
		log.Fatal(err)
	}
	for page, err = range pipeline.Pages(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
	}
	return page
}

func ExampleSelect() {
	s, err := extract.NewSelect("prices=.product .price", "home=nav a:first-child@href")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(crawl("/shop.html", s.Step()).Fields)
	// Output: map[home:[http://tea.localhost/] prices:[6.50 4.80 3.00]]
}

func ExampleHeaders() {
	fmt.Println(crawl("/style.css", extract.Headers{}.Step()).Headers["content-type"])
	// Output: text/css
}

func ExampleBody() {
	fmt.Print(crawl("/style.css", extract.Body{}.Step()).BodyText)
	// Output: body { font-family: sans-serif; max-width: 40em; margin: auto; }
}

func ExampleMeta() {
	meta := crawl("/guide/brewing.html", extract.Meta{}.Step()).Meta
	fmt.Printf("%s %+v\n", meta.Language, meta.Headings)
	// Output: en [{Level:1 Text:Brewing ID:} {Level:2 Text:Water ID:water}]
}

func ExampleText() {
	fmt.Println(crawl("/guide/storing.html", extract.Text{}.Step()).Text)
	// Output:
	// Storing
	// Keep tea dry, dark and away from spices. Tins are in the shop.
}

func ExampleMarkdown() {
	fmt.Println(crawl("/guide/storing.html", extract.Markdown{}.Step()).Markdown)
	// Output:
	// # Storing
	//
	// Keep tea dry, dark and away from spices. Tins are in the [shop](http://tea.localhost/shop.html).
}

func ExampleNewMain() {
	names, err := extract.NewMain(".product h2")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(crawl("/shop.html", extract.Text{Main: names}.Step()).Text)
	// Output:
	// Sencha
	// Assam
	// Tin
}
