package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/pipecrawl/pipecrawl/internal/overview"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

const (
	followEvery  = 200 * time.Millisecond
	exportRows   = 32 // commits that are read at a time
	busiestHosts = 10
)

// ErrNoCrawl is wrapped in the error for a crawl that the database does not have.
var ErrNoCrawl = errors.New("no such crawl")

// A Reader looks at a crawl, running or not, and changes nothing.
type Reader struct{ crawl crawl }

// OpenReader connects to the database at a postgres:// URL.
func OpenReader(ctx context.Context, url string, opts Options) (*Reader, error) {
	db, err := openDatabase(ctx, url, opts)
	if err != nil {
		return nil, err
	}
	return &Reader{crawl{database: db}}, nil
}

// Close closes the reader's connections.
func (r *Reader) Close() error {
	r.crawl.pool.Close()
	return nil
}

// view runs read on one snapshot of the crawl.
func (c *crawl) view(ctx context.Context, read func(context.Context, pgx.Tx) error) error {
	return c.retry(ctx, func(ctx context.Context) error {
		return c.transact(ctx, beginSnapshot, func(tx pgx.Tx) error {
			if c.id == 0 {
				if err := c.find(ctx, tx); err != nil {
					return err
				}
			}
			return read(ctx, tx)
		})
	})
}

func (c *crawl) find(ctx context.Context, tx pgx.Tx) error {
	var names []string
	var ids []int32
	exists, err := checkFormat(ctx, tx)
	if exists && err == nil {
		err = tx.QueryRow(ctx, `SELECT array_agg(name ORDER BY name), array_agg(id ORDER BY name) FROM pipecrawl_crawls`).Scan(&names, &ids)
	}
	switch i := slices.Index(names, c.opts.Crawl); {
	case err != nil:
		return err
	case len(names) == 0:
		return fmt.Errorf("%w: the database has none", ErrNoCrawl)
	case i < 0:
		return fmt.Errorf("%w: the database has %s, and none named %s", ErrNoCrawl, strings.Join(names, ", "), c.opts.Crawl)
	default:
		c.id = ids[i]
		return nil
	}
}

// ExportOptions are the options of [Reader.Export].
type ExportOptions struct {
	Follow bool // wait for the crawl to begin, and go on until it is over
	Skips  bool // end with skip records, as is done anyway if the workers asked for them
}

// Export writes the crawl's records as NDJSON, each once, in the order in which
// they were committed. It returns why the crawl ended, or "" if it has not.
func (r *Reader) Export(ctx context.Context, w io.Writer, opts ExportOptions) (frontier.End, error) {
	c := &r.crawl
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return "", err
	}
	defer decoder.Close()
	var (
		clock  int64
		end    frontier.End
		limits frontier.Limits
		lines  []byte
	)
	for {
		var commits []storedRecords
		err := c.view(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			if err := tx.QueryRow(ctx, `SELECT ended, limits FROM pipecrawl_crawls WHERE id = $1`, c.id).Scan(&end, &limits); err != nil {
				return err
			}
			rows, _ := tx.Query(ctx, `SELECT clock, lines FROM pipecrawl_records WHERE crawl = $1 AND clock > $2 ORDER BY clock LIMIT $3`, c.id, clock, exportRows)
			commits, err = pgx.CollectRows(rows, pgx.RowToStructByPos[storedRecords])
			return err
		})
		if err != nil && (!opts.Follow || !errors.Is(err, ErrNoCrawl)) {
			return "", err
		}
		for _, stored := range commits {
			if lines, err = decoder.DecodeAll(stored.Lines, lines[:0]); err != nil {
				return "", fmt.Errorf("the stored records are damaged: %w", err)
			}
			if _, err := w.Write(lines); err != nil {
				return "", err
			}
			clock = stored.Clock
		}
		switch {
		case len(commits) == exportRows:
		case end != "" && (opts.Skips || limits.Skips):
			return end, c.exportSkips(ctx, w, end, limits.MaxDepth)
		case end != "" || !opts.Follow:
			return end, nil
		default:
			select {
			case <-time.After(followEvery):
			case <-ctx.Done():
				return "", ctx.Err()
			}
		}
	}
}

type storedRecords struct {
	Clock int64
	Lines []byte
}

func (c *crawl) exportSkips(ctx context.Context, w io.Writer, end frontier.End, maxDepth int) error {
	out := frontier.NewStream(w, (*stage.Page).Line)
	for p, err := range end.Skips(c.Unfinished(ctx), maxDepth) {
		if err == nil {
			err = out.Write(p)
		}
		if p.Release(); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Status returns how the crawl stands.
func (r *Reader) Status(ctx context.Context) (overview.Status, error) {
	c := &r.crawl
	var status overview.Status
	err := c.view(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
		if err := tx.QueryRow(ctx, `SELECT counts FROM pipecrawl_crawls WHERE id = $1`, c.id).Scan(&status.Counts); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `
			SELECT name, (SELECT count(*) FROM pipecrawl_hosts WHERE crawl = $1 AND owner = w.id AND queued > 0), seen
			FROM pipecrawl_workers w WHERE crawl = $1 AND seen > now() - $2::interval ORDER BY name`, c.id, c.opts.Lease)
		if status.Workers, err = pgx.CollectRows(rows, pgx.RowToStructByPos[overview.Worker]); err != nil {
			return err
		}
		rows, _ = tx.Query(ctx, `
			SELECT name, pages, queued FROM pipecrawl_hosts WHERE crawl = $1
			ORDER BY queued DESC, pages DESC, name LIMIT $2`, c.id, busiestHosts)
		status.Hosts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[overview.HostLoad])
		return err
	})
	return status, err
}
