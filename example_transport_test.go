package pipecrawl_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/pipecrawl/pipecrawl"
)

type logging struct{ next http.RoundTripper }

func (l logging) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := l.next.RoundTrip(req)
	if err == nil {
		fmt.Println(req.Method, req.URL.Path, resp.StatusCode)
	}
	return resp, err
}

// A transport of your own sees every request, and the crawler's does the rest.
func ExampleConfig_wrapTransport() {
	site := httptest.NewServer(http.FileServer(http.Dir("testdata/site")))
	defer site.Close()
	p, err := pipecrawl.New(pipecrawl.Config{
		Seeds:         []string{site.URL},
		MaxDepth:      new(0),
		WrapTransport: func(next http.RoundTripper) http.RoundTripper { return logging{next} },
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Run(context.Background()); err != nil {
		log.Print(err)
	}
	// Output:
	// GET /robots.txt 200
	// GET / 200
}
