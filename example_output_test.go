package pipecrawl_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A batcher sends titles on in groups, as to a search index.
type batcher struct {
	size   int
	titles []string
	send   func(titles []string) error
}

func (b *batcher) Write(page *stage.Page) error {
	if b.titles = append(b.titles, page.Title); len(b.titles) < b.size {
		return nil
	}
	return b.Flush()
}

// Flush sends a short batch, so that no page is committed that has not been sent.
func (b *batcher) Flush() error {
	if len(b.titles) == 0 {
		return nil
	}
	batch := b.titles
	b.titles = nil
	return b.send(batch)
}

// An output gathers pages into batches. A stage could not: it has to pass each page on.
func ExamplePipeline_Run_batching() {
	p, err := pipecrawl.New(sample())
	if err != nil {
		log.Fatal(err)
	}
	index := &batcher{size: 100, send: func(titles []string) error {
		for _, title := range titles {
			fmt.Println("indexed", title)
		}
		return nil
	}}
	if err := p.Run(context.Background(), index); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// indexed Guide
	// indexed Brewing
	// indexed Storing
}

// Every output gets every page. One that is slow can hand the pages to workers of
// its own, and the crawl waits while they are all busy.
func ExamplePipeline_Run_fanOut() {
	p, err := pipecrawl.New(sample())
	if err != nil {
		log.Fatal(err)
	}
	var records bytes.Buffer
	workers, ctx := errgroup.WithContext(context.Background())
	workers.SetLimit(4)
	upload := frontier.OutputFunc(func(page *stage.Page) error {
		body := page.Body() // ask before Write returns, and it is yours to keep
		workers.Go(func() error {
			fmt.Println("uploaded", page.Title, bytes.Contains(body, []byte("<table")))
			return nil // an error would cancel ctx, and so the crawl
		})
		return nil
	})
	runErr := p.Run(ctx, pipecrawl.NDJSON(&records), upload)
	if err := workers.Wait(); err != nil || runErr != nil {
		log.Fatal(err, runErr)
	}
	fmt.Println(bytes.Count(records.Bytes(), []byte("\n")), "records")
	// Unordered output:
	// uploaded Guide false
	// uploaded Brewing true
	// uploaded Storing false
	// 3 records
}
