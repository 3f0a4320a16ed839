package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Nothing here outlasts a transaction, since a pooler such as PgBouncer lends the
// session to another client in between. Nor does anything rest on the server's
// defaults. So every statement runs in a transaction that begins with these.
const (
	beginWrite    = `BEGIN ISOLATION LEVEL READ COMMITTED`
	beginSnapshot = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`

	// Every query goes by an index. Statistics from when the tables were small
	// would otherwise have them scanned.
	setLocal = `SELECT set_config('application_name', 'pipecrawl', true), set_config('lock_timeout', '2s', true),
		set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true)`
)

// newTransaction returns a batch that begins a transaction, and leaves it open.
func newTransaction() *pgx.Batch {
	b := new(pgx.Batch)
	b.Queue(beginWrite)
	b.Queue(setLocal)
	return b
}

// transact runs do in a transaction that begins with the given statement.
func (db *database) transact(ctx context.Context, begin string, do func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, db.pool, pgx.TxOptions{BeginQuery: begin + "; " + setLocal}, do)
}

// query runs one statement as a transaction, in one round trip. read may be nil.
func (db *database) query(ctx context.Context, read func(pgx.Rows) error, sql string, args ...any) error {
	b := newTransaction()
	if statement := b.Queue(sql, args...); read != nil {
		statement.Query(read)
	}
	b.Queue(`COMMIT`)
	return db.pool.SendBatch(ctx, b).Close()
}

func collect[T any](into *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, scan)
		return err
	}
}

func scanRow(into ...any) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		_, err := pgx.CollectOneRow(rows, func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(into...) })
		return err
	}
}
