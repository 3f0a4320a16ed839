package mirror_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/mirror"
)

// Copy a site, and show its first page.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // an example

	const base = "http://shop.localhost/"
	site := fstest.MapFS{"index.html": {Data: []byte(`<a href="/tea/">Tea</a> <a href="/sold">Tins</a>`)}, "tea/index.html": {}}
	p, err := pipecrawl.New(pipecrawl.Config{Seeds: []string{base}, Folders: map[string]fs.FS{base: site}, Assets: true})
	if err != nil {
		log.Fatal(err)
	}
	m := mirror.New(dir)
	if err := m.Install(p); err != nil {
		log.Fatal(err)
	}
	if err := p.Run(context.Background(), m); err != nil {
		log.Fatal(err)
	}

	page, err := os.ReadFile(filepath.Join(dir, "shop.localhost", "index.html"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", page)
	// Output: <a href="tea/index.html">Tea</a> <a href="http://shop.localhost/sold">Tins</a>
}
