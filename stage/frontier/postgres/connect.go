package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// formatVersion is the version of the tables. Those of format 1 differ only in
// what their entries cannot hold, and a worker makes them this one's.
const formatVersion = 2

//go:embed schema.sql
var schema string

const (
	connectTimeout = 10 * time.Second
	attemptTimeout = 2 * time.Minute // for a server that has vanished without a word
	retryPause     = 250 * time.Millisecond
	schemaLock     = 0x70697065637261 // an advisory lock's number
)

// connect returns a pool that has reached the server once. Its errors are one
// line, and never hold the URL, which may hold a password.
func connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL is not like postgres://user:password@host:5432/database (percent-encode any @, /, ? or # in the password)")
	}
	cfg.MaxConns = 2 // the committer's and the scheduler's
	conn := cfg.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // no named statements: see transaction.go
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err == nil {
		if err = pool.Ping(ctx); err == nil {
			return pool, nil
		}
		pool.Close()
	}
	return nil, fmt.Errorf("cannot connect to PostgreSQL at %s: %s", net.JoinHostPort(conn.Host, fmt.Sprint(conn.Port)), cause(err))
}

// cause returns the line of an error that says what went wrong.
func cause(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Message
	}
	if e, ok := errors.AsType[*net.OpError](err); ok {
		return e.Err.Error()
	}
	lines := strings.Split(err.Error(), "\n")
	return strings.TrimSpace(lines[len(lines)-1])
}

// checkFormat reports whether the tables are there, and fails if they are of a later version.
func checkFormat(ctx context.Context, tx pgx.Tx) (exists bool, err error) {
	const present = `SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = 'pipecrawl_format' AND schemaname = current_schema())`
	if err := tx.QueryRow(ctx, present).Scan(&exists); err != nil || !exists {
		return false, err
	}
	var version int
	if err := tx.QueryRow(ctx, `SELECT version FROM pipecrawl_format`).Scan(&version); err != nil {
		return true, err
	}
	if version > formatVersion {
		return true, fmt.Errorf("the database's tables are of format %d, and this pipecrawl knows format %d; upgrade it", version, formatVersion)
	}
	return true, nil
}

// ensureCrawl makes the tables and the crawl, unless another worker has.
func ensureCrawl(ctx context.Context, tx pgx.Tx, name string) (id int32, err error) {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, schemaLock); err != nil {
		return 0, err
	}
	exists, err := checkFormat(ctx, tx)
	if err == nil && !exists {
		_, err = tx.Exec(ctx, fmt.Sprintf("%s INSERT INTO pipecrawl_format VALUES (%d)", schema, formatVersion))
	} else if err == nil {
		_, err = tx.Exec(ctx, `UPDATE pipecrawl_format SET version = $1 WHERE version < $1`, formatVersion)
	}
	if err != nil {
		return 0, err
	}
	err = tx.QueryRow(ctx, `SELECT id FROM pipecrawl_crawls WHERE name = $1`, name).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) {
		err = tx.QueryRow(ctx, `INSERT INTO pipecrawl_crawls (name) VALUES ($1) RETURNING id`, name).Scan(&id)
	}
	return id, err
}

// A database is a pool whose work is tried again until the server is back.
type database struct {
	pool *pgxpool.Pool
	opts Options
}

// retry calls do until it succeeds, or fails in a way that waiting cannot mend.
func (db *database) retry(ctx context.Context, do func(context.Context) error) error {
	for warned := false; ; {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := do(attempt)
		cancel()
		switch state := sqlState(err); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case state == "55P03": // a lock was not to be had
			db.unblock(ctx)
			continue
		case state == "40P01": // a deadlock
			continue
		case !unavailable(err) && state != "":
			return fmt.Errorf("PostgreSQL: %w", err)
		case !unavailable(err):
			return err
		case !warned:
			warned = true
			db.opts.Logger.Warn("waiting for PostgreSQL", "error", cause(err))
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
	}
}

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// unavailable reports whether the server, or the way to it, is down for now.
func unavailable(err error) bool {
	if state := sqlState(err); state != "" {
		// A connection's fault, a shutdown or start-up, too many connections, or a standby.
		return strings.HasPrefix(state, "08") || strings.HasPrefix(state, "57P0") && state != "57P04" || state == "53300" || state == "25006"
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// unblock ends the sessions of workers that froze, or vanished, in the middle of
// a commit. They would hold their crawl's lock until the network gave up on them.
func (db *database) unblock(ctx context.Context) {
	// If this fails, the next wait for the lock leads here again.
	_ = db.query(ctx, nil, `
		SELECT pg_terminate_backend(a.pid) FROM pg_stat_activity a
		WHERE a.application_name = 'pipecrawl' AND a.datname = current_database() AND a.wait_event_type = 'Client'
		  AND a.query_start < clock_timestamp() - interval '1.5s'
		  AND EXISTS (SELECT FROM pg_locks l WHERE l.pid = a.pid AND
		              (l.locktype = 'advisory' OR l.relation IN (to_regclass('pipecrawl_crawls'), to_regclass('pipecrawl_hosts'))))`)
}
