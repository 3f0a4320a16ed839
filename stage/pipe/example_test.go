//go:build unix

package pipe_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/pipe"
)

// The program gives each page a field, and sends the crawl to the shop alone.
func Example() {
	ctx := context.Background()
	crawl, err := pipecrawl.New(pipecrawl.Config{
		Seeds:   []string{"http://tea.localhost/"},
		Folders: map[string]fs.FS{"http://tea.localhost/": os.DirFS("../../testdata/site")},
	})
	if err != nil {
		log.Fatal(err)
	}
	program := pipe.Command(ctx, `while read -r record; do
		url=$(echo "$record" | cut -d '"' -f 8)
		printf '{"url": "%s", "fields": {"seen": true}, "links": ["/shop.html"]}\n' "$url"
	done`)
	if err := crawl.InsertAfter("normalize", program.Step()); err != nil {
		log.Fatal(err)
	}
	for page, err := range crawl.Pages(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.URL, page.Fields)
	}
	// Output:
	// http://tea.localhost/ map[seen:true]
	// http://tea.localhost/shop.html map[seen:true]
}
