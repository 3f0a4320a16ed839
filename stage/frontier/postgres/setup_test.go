//go:build unix

package postgres_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
)

// TestSetups runs workers on databases as administrators set them up.
func TestSetups(t *testing.T) {
	cluster := pgtest.ForTest(t)
	admin := must(pgx.Connect(t.Context(), cluster.URL))
	defer func() { _ = admin.Close(t.Context()) }()
	// Each has an empty schema, whose name needs quotes.
	work := func(t *testing.T, db func() string, schema, isolation string) {
		name := pgx.Identifier{schema}.Sanitize()
		must(admin.Exec(t.Context(), `CREATE SCHEMA `+name+`; ALTER ROLE crawler SET search_path = `+name+
			`; ALTER ROLE crawler SET default_transaction_isolation = '`+isolation+`'`))
		url := db()
		t.Run("StartTogether", func(t *testing.T) { startTogether(t, url) })
		t.Run("LateBatchIsRejected", func(t *testing.T) { lateBatchIsRejected(t, url) })
	}
	direct := func() string { return cluster.URL }
	t.Run("repeatable read", func(t *testing.T) { work(t, direct, "Crawl", "repeatable read") })
	t.Run("serializable", func(t *testing.T) { work(t, direct, `our "crawls".v2`, "serializable") })

	t.Run("PgBouncer", func(t *testing.T) {
		const sessions = 3
		var pooled string
		work(t, func() string { pooled = cluster.Pooled(t, sessions); return pooled }, "pooled", "read committed")
		t.Run("FrozenInCommit", func(t *testing.T) { frozenInCommit(t, pooled) })

		for range sessions { // each transaction stays open, so that the next gets another session
			other := must(pgx.Connect(t.Context(), pooled+"&default_query_exec_mode=simple_protocol"))
			defer func() { _ = other.Close(t.Context()) }()
			var left string
			err := must(other.Begin(t.Context())).QueryRow(t.Context(), `
				SELECT concat((SELECT string_agg(name || '=' || setting, ' ') FROM pg_settings WHERE source = 'session'),
				              (SELECT string_agg(name, ' ') FROM pg_prepared_statements))`).Scan(&left)
			if err != nil || left != "" {
				t.Errorf("another client of the pool finds %q (%v)", left, err)
			}
		}
	})
}
