package postgres

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A commit is one batch on its way into the database. It takes two round trips:
// one locks the crawl and reads what the batch touches, and one writes. So the
// rules of a store are the same Go code here as in the others.
type commit struct {
	*Store
	batch *frontier.Batch
	share *frontier.Share
	lines []byte // the records, compressed

	// What the last attempt read and decided.
	changes
	settings frontier.Settings
	limits   frontier.Limits
	self     *workerRow
	others   []workerRow
	expired  []int64
	recordID int64
	lease    frontier.Lease
}

type workerRow struct {
	ID       int64
	Commits  int64
	Seeding  bool
	Reserved int
	Expired  bool
}

// Commit implements [frontier.Store].
func (s *Store) Commit(ctx context.Context, b *frontier.Batch) (frontier.Update, error) {
	share := cmp.Or(b.Share, &frontier.Share{Limits: frontier.Limits{MaxDepth: frontier.Unlimited}})
	var lines []byte
	if len(share.Records) > 0 {
		lines = s.zstd.EncodeAll(share.Records, nil)
	}
	var c *commit
	since := s.clock
	err := s.retry(ctx, func(ctx context.Context) error {
		attempt := &commit{Store: s, batch: b, share: share, lines: lines}
		happened, err := attempt.run(ctx)
		if !happened && attempt.self != nil { // it may have got as far as COMMIT
			c = attempt
		}
		return err
	})
	if err != nil {
		return frontier.Update{}, err
	}
	s.commits, s.clock = c.self.Commits, c.changes.clock
	s.setCounts(c.changes.counts)
	s.forget(b, share, c.lease.Lost)

	update := frontier.Update{Lowest: c.changes.counts.Lowest(), Lease: &c.lease}
	if !c.lease.Lost { // the scheduler must drop its hosts before it gets any
		level := frontier.Unlimited - 1
		if share.Limits.MaxDepth != frontier.Unlimited {
			level = min(max(update.Lowest, b.Level), share.Limits.MaxDepth)
		}
		s.surplus = max(s.surplus-len(share.Released), 0)
		update.Hosts, err = s.news(ctx, since, level, len(b.Found) > 0)
		c.lease.Surplus = s.surplus
	}
	return update, err
}

// forget drops the entries that are no longer this worker's to finish.
func (s *Store) forget(b *frontier.Batch, share *frontier.Share, lost bool) {
	s.takenMu.Lock()
	defer s.takenMu.Unlock()
	if lost {
		clear(s.taken)
		s.live, s.surplus = 0, 0
	}
	for i := range b.Done {
		host := urlx.Site(b.Done[i].URL)
		if delete(s.taken[host], b.Done[i].Key); len(s.taken[host]) == 0 {
			delete(s.taken, host)
		}
	}
	for _, host := range share.Released {
		delete(s.taken, host)
	}
}

// run makes one attempt. It reports whether an earlier one, whose answer was
// lost, has happened after all.
func (c *commit) run(ctx context.Context) (happened bool, err error) {
	conn, err := c.pool.Acquire(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Release() // which closes a connection that is left in a transaction
	c.lease.Until = time.Now().Add(c.opts.Lease * 7 / 8)
	if err := conn.SendBatch(ctx, c.read()).Close(); err != nil {
		c.self = nil
		return false, err
	}
	if c.self != nil && c.self.Commits > c.commits {
		return true, nil
	}
	if err := c.decide(); err != nil {
		return false, err
	}
	return false, conn.SendBatch(ctx, c.write()).Close()
}

func (c *commit) read() *pgx.Batch {
	b := newTransaction()
	if c.lines != nil { // they are the bulk, so they go before the lock
		b.Queue(`INSERT INTO pipecrawl_records (crawl, lines) VALUES ($1, $2) RETURNING id`, c.id, c.lines).
			QueryRow(func(row pgx.Row) error { return row.Scan(&c.recordID) })
	}
	c.changes = changes{urls: map[urlx.Key]*urlRow{}, hosts: map[string]*hostChange{}}
	b.Queue(`SELECT settings, limits, counts, clock FROM pipecrawl_crawls WHERE id = $1 FOR UPDATE`, c.id).
		QueryRow(func(row pgx.Row) error {
			err := row.Scan(&c.settings, &c.limits, &c.changes.counts, &c.changes.clock)
			if errors.Is(err, pgx.ErrNoRows) {
				return errors.New("the crawl has been deleted from the database")
			}
			return err
		})
	// now() is from before the wait for the lock, during which others could not
	// renew. Nor could they while the server was down.
	b.Queue(`
		SELECT id, commits, seeding, reserved, greatest(seen, pg_postmaster_start_time()) < now() - $2::interval
		FROM pipecrawl_workers WHERE crawl = $1`, c.id, c.opts.Lease).
		Query(func(rows pgx.Rows) error {
			workers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[workerRow])
			for _, w := range workers {
				switch {
				case w.ID == c.worker:
					c.self = &w
				case w.Expired:
					c.expired = append(c.expired, w.ID)
				default:
					c.others = append(c.others, w)
				}
			}
			return err
		})
	b.Queue(`SELECT ARRAY(SELECT root FROM pipecrawl_roots WHERE crawl = $1 AND clock > $2)`, c.id, c.Store.clock).
		QueryRow(func(row pgx.Row) error { return row.Scan(&c.lease.Roots) })

	var keys [][16]byte
	for i := range c.batch.Done {
		keys = append(keys, c.batch.Done[i].Key)
	}
	for i := range c.batch.Found {
		keys = append(keys, c.batch.Found[i].Key)
	}
	if len(keys) > 0 {
		b.Queue(selectURLs, c.id, keys).Query(func(rows pgx.Rows) error { return scanURLs(rows, c.urls) })
	}
	return b
}

// decide works out the state of the crawl after the batch.
func (c *commit) decide() error {
	if c.batch.Settings != nil {
		if !maps.Equal(c.settings, c.loaded) { // another worker began at the same moment
			if err := c.batch.Settings.Check(c.settings); err != nil {
				return err
			}
		}
		c.settings = c.batch.Settings
	}
	if c.self == nil {
		if len(c.others) > 0 {
			if err := c.share.Limits.Settings().Check(c.limits.Settings()); err != nil {
				return err
			}
		}
		// A worker whose row is gone has been taken for dead. Others may have
		// fetched its pages since, so it starts again as a new worker.
		c.self, c.lease.Lost = &workerRow{Commits: c.commits}, c.commits > 0
	}
	c.self.Commits++
	if !c.lease.Lost {
		c.self.Reserved = max(c.self.Reserved-c.finish(c.batch.Done)+min(c.share.Ask, 0), 0)
		for name, until := range c.batch.Pauses {
			c.host(name).notBefore = &until
		}
	}
	c.find(c.batch.Found, c.batch.Level)

	counts := c.changes.counts
	c.lease.Pages = counts.TotalPages()
	c.lease.Seeding = c.share.Seeding || c.lease.Pages+len(counts.Queued)+len(counts.Skips) == 0
	unreserved := c.share.Limits.MaxPages - c.lease.Pages - c.self.Reserved
	for _, w := range c.others {
		c.lease.Seeding = c.lease.Seeding || w.Seeding
		unreserved -= w.Reserved
	}
	if c.share.Ask > 0 && unreserved > 0 && !c.lease.Lost {
		c.lease.Granted = min(c.share.Ask, (unreserved+len(c.others))/(len(c.others)+1))
		c.self.Reserved += c.lease.Granted
	}
	return nil
}

func (c *commit) write() *pgx.Batch {
	b := new(pgx.Batch)
	if len(c.expired) > 0 { // which frees their hosts
		b.Queue(`DELETE FROM pipecrawl_workers WHERE id = ANY ($1)`, c.expired)
	}
	c.queue(b, c.id)
	if len(c.share.Released) > 0 {
		b.Queue(`UPDATE pipecrawl_hosts SET owner = NULL WHERE crawl = $1 AND name = ANY ($2) AND owner IS NOT DISTINCT FROM $3`, c.id, c.share.Released, c.worker)
	}
	if len(c.batch.Roots) > 0 {
		b.Queue(`INSERT INTO pipecrawl_roots SELECT $1, $2 + n, root FROM unnest($3::text[]) WITH ORDINALITY AS r(root, n)`, c.id, c.changes.clock, c.batch.Roots)
		c.changes.clock += int64(len(c.batch.Roots))
	}
	switch {
	case c.lines == nil:
	case c.lease.Lost:
		b.Queue(`DELETE FROM pipecrawl_records WHERE id = $1`, c.recordID)
	default:
		c.changes.clock++
		b.Queue(`UPDATE pipecrawl_records SET clock = $2 WHERE id = $1`, c.recordID, c.changes.clock)
	}
	counts := c.changes.counts
	b.Queue(`UPDATE pipecrawl_crawls SET settings = $2, limits = $3, counts = $4, clock = $5, ended = $6 WHERE id = $1`,
		c.id, c.settings, c.share.Limits, counts, c.changes.clock, c.share.Limits.End(c.lease.Pages, counts.Lowest(), c.lease.Seeding).Given(counts))
	b.Queue(`
		INSERT INTO pipecrawl_workers VALUES ($1, $2, $3, clock_timestamp(), $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, commits = $4, seeding = $5, reserved = $6`,
		c.worker, c.id, c.workerName, c.self.Commits, c.share.Seeding, c.self.Reserved)
	b.Queue(`COMMIT`)
	return b
}
