package postgres

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const selectURLs = `SELECT key, state, depth, skip, host FROM pipecrawl_urls WHERE crawl = $1 AND key = ANY ($2)`

// A urlRow is a row of pipecrawl_urls.
type urlRow struct {
	frontier.Standing
	host  string
	entry []byte // set if the row is to be written
	clock int64
}

func scanURLs(rows pgx.Rows, into map[urlx.Key]*urlRow) error {
	var key [16]byte
	var row urlRow
	_, err := pgx.ForEachRow(rows, []any{&key, &row.State, &row.Depth, &row.Skip, &row.host}, func() error {
		into[key] = new(row)
		return nil
	})
	return err
}

// hostChange is what a commit does to a row of pipecrawl_hosts.
type hostChange struct {
	pages, queued int
	gained        int64
	notBefore     *time.Time
}

// changes are what a batch does to the URLs and hosts of a crawl.
type changes struct {
	urls   map[urlx.Key]*urlRow // as they were, until they are changed
	hosts  map[string]*hostChange
	counts frontier.Counts
	clock  int64
}

// finish applies entries that are done, and returns how many were pages.
func (c *changes) finish(done []frontier.Done) (pages int) {
	for i := range done {
		d := &done[i]
		if c.move(&d.Entry, d.Standing(), d.Outcome); d.Skip == "" {
			c.host(urlx.Site(d.URL)).pages++
			pages++
		}
	}
	return pages
}

func (c *changes) find(found []frontier.Entry, level int) {
	for i := range found {
		if e := &found[i]; e.Replaces(c.url(e.Key).Standing, level) {
			c.move(e, e.Standing(), "")
		}
	}
}

func (c *changes) move(e *frontier.Entry, to frontier.Standing, outcome string) {
	row := c.url(e.Key)
	c.counts.Move(row.Standing, to, outcome)
	if row.State == frontier.Queued {
		c.host(row.host).queued--
	}
	c.clock++
	*row = urlRow{Standing: to, entry: []byte{}, clock: c.clock}
	if to.State != frontier.Finished {
		row.entry = e.Append(nil, &frontier.Entry{})
	}
	if to.State == frontier.Queued {
		row.host = urlx.Site(e.URL)
		h := c.host(row.host)
		h.queued, h.gained = h.queued+1, c.clock
	}
}

func (c *changes) url(key urlx.Key) *urlRow { return ensure(c.urls, key) }

func (c *changes) host(name string) *hostChange { return ensure(c.hosts, name) }

func ensure[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

// queue adds the statements that write the changes.
func (c *changes) queue(b *pgx.Batch, crawl int32) {
	var (
		keys         [][16]byte
		clocks       []int64
		depths       []int32
		states       []int16
		hosts, skips []string
		entries      [][]byte
	)
	for key, row := range c.urls {
		if row.entry != nil {
			keys, clocks, depths, states = append(keys, key), append(clocks, row.clock), append(depths, int32(row.Depth)), append(states, int16(row.State))
			hosts, skips, entries = append(hosts, row.host), append(skips, string(row.Skip)), append(entries, row.entry)
		}
	}
	if len(keys) > 0 {
		b.Queue(`
			INSERT INTO pipecrawl_urls (crawl, key, clock, depth, state, host, skip, entry)
			SELECT $1, * FROM unnest($2::uuid[], $3::bigint[], $4::int[], $5::smallint[], $6::text[], $7::text[], $8::bytea[])
			ON CONFLICT (crawl, key) DO UPDATE SET clock = excluded.clock, depth = excluded.depth, state = excluded.state,
				host = excluded.host, skip = excluded.skip, entry = excluded.entry`,
			crawl, keys, clocks, depths, states, hosts, skips, entries)
	}

	var (
		names                 []string
		pages, queued, gained []int64
		notBefore             []*time.Time
	)
	for name, h := range c.hosts {
		names, pages, queued = append(names, name), append(pages, int64(h.pages)), append(queued, int64(h.queued))
		gained, notBefore = append(gained, h.gained), append(notBefore, h.notBefore)
	}
	if len(names) > 0 {
		b.Queue(`
			INSERT INTO pipecrawl_hosts AS h (crawl, name, pages, queued, gained, not_before, lowest)
			SELECT $1, n.*, coalesce((SELECT min(depth) FROM pipecrawl_urls WHERE crawl = $1 AND host = n.name AND state = 2), $7)
			FROM unnest($2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::timestamptz[]) AS n(name)
			ON CONFLICT (crawl, name) DO UPDATE SET pages = h.pages + excluded.pages, queued = h.queued + excluded.queued,
				gained = greatest(h.gained, excluded.gained), not_before = coalesce(excluded.not_before, h.not_before), lowest = excluded.lowest`,
			crawl, names, pages, queued, gained, notBefore, frontier.Unlimited)
	}
}
