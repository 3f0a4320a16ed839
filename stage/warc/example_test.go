package warc_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/nlnwa/gowarc/v3"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/warc"
)

// Archive a site, and read the archive.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // an example
	path := filepath.Join(dir, "shop.warc.gz")

	const base = "http://shop.localhost/"
	site := fstest.MapFS{"index.html": {Data: []byte(`<a href="prices.txt">Prices</a>`)}, "prices.txt": {Data: []byte("Tea: 3")}}
	p, err := pipecrawl.New(pipecrawl.Config{Seeds: []string{base}, Folders: map[string]fs.FS{base: site}, KeepWire: true})
	if err != nil {
		log.Fatal(err)
	}
	if err := p.InsertAfter("fetch", warc.Stage{}.Step()); err != nil {
		log.Fatal(err)
	}
	archive, err := warc.File(path, "example/1")
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Run(context.Background(), archive); err != nil {
		log.Fatal(err)
	}

	reader, err := gowarc.NewWarcFileReader(path, 0)
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close() //nolint:errcheck // only read from
	for r, err := range reader.Records() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", r.WarcRecord.Type(), r.WarcRecord.WarcHeader().Get(gowarc.WarcTargetURI))
	}
	// Output:
	// warcinfo ""
	// request "http://shop.localhost/robots.txt"
	// response "http://shop.localhost/robots.txt"
	// request "http://shop.localhost/"
	// response "http://shop.localhost/"
	// request "http://shop.localhost/prices.txt"
	// response "http://shop.localhost/prices.txt"
}
