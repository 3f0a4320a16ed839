//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
)

func cluster(b *bench) {
	db := b.database()
	if db == nil {
		fmt.Println("\nPostgreSQL is not installed.")
		return
	}
	defer func() { check(db.Close()) }()

	const hosts, pages = 200, 60
	list := b.seeds(hosts, func(i int) string {
		return fmt.Sprintf("%s/tree/%d/0", strings.Replace(b.host(i), "//h", "//slow", 1), pages)
	})
	heading(1, "200 hosts of 60 pages at 50 ms, `-c 8`", "Wall s", "Pages a second", "Over one worker")
	var alone float64
	for _, workers := range []int{1, 2, 4} {
		took := b.together(db, fmt.Sprint("workers-", workers), workers, hosts*pages, "-c", "8", "-i", list)
		if workers == 1 {
			alone = took
		}
		row(fmt.Sprint(workers, " at once"), seconds(took), whole(hosts*pages/took), times(alone/took))
	}

	heading(1, "The database's cost, for each page", "Pages a second", "CPU µs", "Bytes kept", "Bytes of WAL")
	jdk := b.site("JDK")
	for _, c := range []struct {
		name  string
		pages int
		args  []string
	}{
		{"200 hosts of 1,000 tiny pages", 200_000, []string{"-i", b.seeds(200, func(i int) string { return b.host(i) + "/tree/1000/0" })}},
		{"the JDK site", 0, []string{"--per-host", "16", jdk.http}},
	} {
		before := b.usage(db)
		took := b.together(db, c.name, 1, c.pages, c.args...)
		after, n := b.usage(db), float64(b.exported(db, c.name))
		row(c.name, whole(n/took), whole((after.cpu-before.cpu)*1e6/n), whole((after.kept-before.kept)/n), whole((after.wal-before.wal)/n))
	}
}

// together starts workers at the same moment, and returns when the last has ended.
func (b *bench) together(db *pgtest.Cluster, crawl string, workers, pages int, args ...string) (seconds float64) {
	start := time.Now()
	var waits []func() error
	for range workers {
		cmd := b.command(b.pipecrawl, append([]string{"-q", "--state", db.URL, "--crawl", crawl}, args...)...)
		cmd.Stderr = os.Stderr
		check(cmd.Start())
		waits = append(waits, cmd.Wait)
	}
	for _, wait := range waits {
		check(wait())
	}
	seconds = time.Since(start).Seconds()
	if got := b.exported(db, crawl); pages > 0 && got != pages {
		failf("%s has %d records, not %d", crawl, got, pages)
	}
	return seconds
}

func (b *bench) exported(db *pgtest.Cluster, crawl string) int {
	return must(strconv.Atoi(strings.TrimSpace(b.shell(b.scratch, `"$1" export --state "$2" --crawl "$3" | wc -l`, b.pipecrawl, db.URL, crawl))))
}

type usage struct{ cpu, kept, wal float64 }

// usage returns the server's totals. Its CPU time is that of the sessions that have ended.
func (b *bench) usage(db *pgtest.Cluster) (u usage) {
	time.Sleep(200 * time.Millisecond)
	stat := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", must(db.PID()))))))
	for _, ticks := range stat[13:17] { // user and system time, its own and its children's
		u.cpu += must(strconv.ParseFloat(ticks, 64)) / 100
	}
	conn := must(pgx.Connect(b.ctx, db.URL))
	check(conn.QueryRow(b.ctx, `SELECT pg_database_size(current_database())::float, (pg_current_wal_lsn() - '0/0')::float`).Scan(&u.kept, &u.wal))
	check(conn.Close(b.ctx))
	return u
}
