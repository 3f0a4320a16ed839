package urlx_test

import (
	"fmt"
	"log"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func ExampleSeed() {
	fmt.Println(urlx.Seed(" Example.com:80/docs "))
	_, err := urlx.Seed("ftp://me:secret@example.com")
	fmt.Println(err)
	// Output:
	// http://example.com/docs <nil>
	// invalid URL "ftp://me:xxxxx@example.com": the scheme is ftp; only http and https can be crawled
}

func ExampleBase_Resolve() {
	base := urlx.NewBase("https://example.com/docs/guide/")
	fmt.Println(base.Resolve("../café.html#menu"))
	fmt.Println(base.Resolve("//bücher.example"))
	// Output:
	// https://example.com/docs/caf%C3%A9.html#menu <nil>
	// https://xn--bcher-kva.example/ <nil>
}

func ExampleNormalizer() {
	n := urlx.Normalizer{Loose: true, DropParams: []string{"utm_*"}}
	const u = "https://blog.example.com/Path/?utm_source=feed#top"
	fmt.Println(n.Clean(u))
	fmt.Println(n.Canonical(u))
	fmt.Println(n.Key(u) == n.Key("http://blog.example.com/path"))
	// Output:
	// https://blog.example.com/Path/
	// blog.example.com/path
	// true
}

func ExampleScope() {
	scope, err := urlx.NewScope(urlx.ScopePath, nil)
	if err != nil {
		log.Fatal(err)
	}
	scope.Add("https://example.com/docs/index.html")
	fmt.Println(scope.Contains("http://www.example.com/docs/install"))
	fmt.Println(scope.Contains("https://example.com/docs-old/"))
	// Output:
	// true
	// false
}

func ExampleIsTrap() {
	page := "https://example.com/"
	for !urlx.IsTrap(page+"a/b/", page) {
		page += "a/b/"
	}
	fmt.Println("last page:", page)
	// Output: last page: https://example.com/a/b/a/b/a/b/
}
