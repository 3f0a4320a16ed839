//go:build unix

package pipecrawl_test

import (
	"context"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/postgres"
)

func init() {
	storeKinds["PostgreSQL"] = func(t *testing.T) opener {
		cluster := pgtest.ForTest(t)
		return func(crawl string) (frontier.Store, func() error, error) {
			store, err := postgres.Open(context.Background(), cluster.URL, postgres.Options{Crawl: crawl, Lease: time.Minute})
			return store, func() error { return store.Close() }, err
		}
	}
}
