// Package postgres is the [frontier.Store] through which workers on many
// machines share one crawl.
//
// Each worker opens a [Store], and runs the same pipeline on it. The database
// leases each host to one worker, and keeps the records, which a [Reader] exports.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Defaults of [Options].
const (
	DefaultCrawl = "default"
	DefaultLease = 8 * time.Second
)

// pageSize is how many entries are read at a time.
const pageSize = 2000

// Options are a store's or a reader's. The zero value works.
type Options struct {
	// Crawl is the name that keeps a crawl apart from others in the database.
	Crawl string
	// Lease is how long a silent worker keeps its hosts. All workers need the same.
	Lease time.Duration
	// Logger is told when the server is being waited for.
	Logger *slog.Logger
}

func openDatabase(ctx context.Context, url string, opts Options) (*database, error) {
	opts.Crawl, opts.Lease = cmp.Or(opts.Crawl, DefaultCrawl), cmp.Or(opts.Lease, DefaultLease)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	pool, err := connect(ctx, url)
	return &database{pool, opts}, err
}

// A Store is one worker's part in a crawl. Once it is open, its methods wait out
// a server that is down.
type Store struct {
	crawl
	worker     int64 // a lease that has run out cannot be renewed: see decide
	workerName string
	zstd       *zstd.Encoder

	// The committer's.
	loaded   frontier.Settings // as Load found them
	commits  int64             // made under this lease
	clock    int64             // the crawl's, at the last commit
	balanced time.Time
	live     int // hosts with work that the worker had then
	surplus  int

	takenMu sync.Mutex // held for the whole of a Take
	taken   map[string]map[urlx.Key]bool

	countsMu sync.Mutex
	counts   frontier.Counts
}

// crawl is what a Store and a Reader have in common.
type crawl struct {
	*database
	id int32
}

// Open connects to the database at a postgres:// URL, and makes the tables and
// the crawl if they are not there.
func Open(ctx context.Context, url string, opts Options) (*Store, error) {
	db, err := openDatabase(ctx, url, opts)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname() // the name is only for show
	s := &Store{
		crawl: crawl{database: db}, worker: rand.Int64(), workerName: fmt.Sprintf("%s:%d", machine, os.Getpid()),
		taken: map[string]map[urlx.Key]bool{}, counts: frontier.NewCounts(),
	}
	s.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // the options are valid
	err = db.retry(ctx, func(ctx context.Context) error {
		return db.transact(ctx, beginWrite, func(tx pgx.Tx) (err error) {
			s.id, err = ensureCrawl(ctx, tx, db.opts.Crawl)
			return err
		})
	})
	if err != nil {
		db.pool.Close()
		return nil, err
	}
	return s, nil
}

// Close gives up the worker's hosts, and closes its connections.
func (s *Store) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	// If this fails, the lease runs out, to the same effect.
	_ = s.query(ctx, nil, `
		WITH locked AS (SELECT id FROM pipecrawl_crawls WHERE id = $1 FOR UPDATE)
		DELETE FROM pipecrawl_workers WHERE id = $2 AND crawl = (SELECT id FROM locked)`, s.id, s.worker)
	s.pool.Close()
	return nil
}

// Load implements [frontier.Store]. The worker gets its hosts with its commits.
func (s *Store) Load(ctx context.Context) (frontier.Saved, error) {
	saved := frontier.Saved{Durable: true, Shared: true}
	var counts frontier.Counts
	err := s.retry(ctx, func(ctx context.Context) error {
		return s.query(ctx, scanRow(&saved.Settings, &counts, &s.clock, &saved.Roots), `
			SELECT settings, counts, clock, ARRAY(SELECT root FROM pipecrawl_roots WHERE crawl = $1)
			FROM pipecrawl_crawls WHERE id = $1`, s.id)
	})
	s.loaded, saved.Lowest = saved.Settings, counts.Lowest()
	s.setCounts(counts)
	return saved, err
}

// Take implements [frontier.Store]. It gives nothing of another worker's host.
func (s *Store) Take(ctx context.Context, host string, maxDepth, n int) (entries []frontier.Entry, err error) {
	err = s.retry(ctx, func(ctx context.Context) error {
		s.takenMu.Lock()
		defer s.takenMu.Unlock()
		taken := s.taken[host]
		if taken == nil {
			taken = map[urlx.Key]bool{}
		}
		err := s.query(ctx, collect(&entries, scanEntry), `
			SELECT entry FROM pipecrawl_urls
			WHERE crawl = $1 AND host = $2 AND state = 2 AND depth <= $3 AND key NOT IN (SELECT unnest($4::uuid[]))
			  AND (SELECT owner FROM pipecrawl_hosts WHERE crawl = $1 AND name = $2) = $5
			ORDER BY depth, clock LIMIT $6`,
			s.id, host, maxDepth, uuids(slices.Collect(maps.Keys(taken))), s.worker, n)
		if err != nil || len(entries) == 0 {
			return err
		}
		for i := range entries {
			taken[entries[i].Key] = true
		}
		s.taken[host] = taken
		return nil
	})
	return entries, err
}

// Count implements [frontier.Store], as of the worker's last commit.
func (s *Store) Count(context.Context) (frontier.Counts, error) {
	s.countsMu.Lock()
	defer s.countsMu.Unlock()
	return s.counts.Clone(), nil
}

func (s *Store) setCounts(counts frontier.Counts) {
	s.countsMu.Lock()
	defer s.countsMu.Unlock()
	s.counts = counts
}

// Lookup implements [frontier.Store].
func (s *Store) Lookup(ctx context.Context, keys []urlx.Key) ([]frontier.Standing, error) {
	known := map[urlx.Key]*urlRow{}
	err := s.retry(ctx, func(ctx context.Context) error {
		return s.query(ctx, func(rows pgx.Rows) error { return scanURLs(rows, known) }, selectURLs, s.id, uuids(keys))
	})
	standings := make([]frontier.Standing, len(keys))
	for i, key := range keys {
		if row := known[key]; row != nil {
			standings[i] = row.Standing
		}
	}
	return standings, err
}

// Unfinished implements [frontier.Store].
func (c crawl) Unfinished(ctx context.Context) iter.Seq2[frontier.Entry, error] {
	return func(yield func(frontier.Entry, error) bool) {
		for _, state := range []frontier.State{frontier.Skipped, frontier.Queued} {
			var from [16]byte
			for first := true; ; first = false {
				var page []frontier.Entry
				err := c.retry(ctx, func(ctx context.Context) error {
					return c.query(ctx, collect(&page, scanEntry), `
						SELECT entry FROM pipecrawl_urls WHERE crawl = $1 AND key >= $2 AND (key > $2 OR $3) AND state = $4
						ORDER BY key LIMIT $5`, c.id, from, first, int16(state), pageSize)
				})
				if err != nil {
					yield(frontier.Entry{}, err)
					return
				}
				for _, e := range page {
					if from = e.Key; !yield(e, nil) {
						return
					}
				}
				if len(page) < pageSize {
					break
				}
			}
		}
	}
}

func scanEntry(row pgx.CollectableRow) (e frontier.Entry, err error) {
	var stored []byte
	if err = row.Scan(&stored); err == nil {
		_, err = e.Read(stored, &frontier.Entry{})
	}
	return e, err
}

func uuids(keys []urlx.Key) [][16]byte {
	ids := make([][16]byte, len(keys))
	for i, key := range keys {
		ids[i] = key
	}
	return ids
}
