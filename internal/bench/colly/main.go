// Command colly is the benchmark's peer: colly crawls the site at a URL, and
// prints the text of what an optional selector matches. It is a module of its
// own, to keep colly out of pipecrawl's.
package main

import (
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/gocolly/colly/v2"
)

func main() {
	seed, err := url.Parse(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	c := colly.NewCollector(colly.Async(), colly.AllowedDomains(seed.Hostname()), colly.MaxBodySize(32<<20))
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: 16})
	c.SetRequestTimeout(0)
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: 16}); err != nil {
		log.Fatal(err)
	}
	c.OnHTML("a[href]", func(e *colly.HTMLElement) {
		if ref, _, _ := strings.Cut(e.Attr("href"), "#"); ref != "" {
			_ = e.Request.Visit(ref) // it fails for each link that is not new
		}
	})
	if len(os.Args) > 2 {
		c.OnHTML(os.Args[2], func(e *colly.HTMLElement) { fmt.Println(e.Text) })
	}
	if err := c.Visit(seed.String()); err != nil {
		log.Fatal(err)
	}
	c.Wait()
}
