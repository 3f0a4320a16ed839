package postgres

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

const (
	balanceEvery = 400 * time.Millisecond
	// A worker with fewer hosts than this looks for more with each commit that finds links.
	fewHosts = 8
	// A worker claims no more hosts with work than this, which bounds the cost of balancing.
	mostHosts = 10_000
)

const hostColumns = `name, pages, not_before`

// news returns the worker's hosts that have gained entries since a time of the
// crawl's clock, and those that it claims now. A host has work if it has entries
// no deeper than level.
func (s *Store) news(ctx context.Context, since int64, level int, found bool) (hosts []frontier.Host, err error) {
	due := time.Since(s.balanced) > balanceEvery || s.live < fewHosts && found || s.live == 0
	err = s.retry(ctx, func(ctx context.Context) (err error) {
		var claimed []frontier.Host
		if due {
			claimed, err = s.balance(ctx, level)
		}
		if err == nil {
			err = s.query(ctx, collect(&hosts, scanHost), `SELECT `+hostColumns+` FROM pipecrawl_hosts WHERE owner = $1 AND gained > $2`, s.worker, since)
		}
		if err != nil {
			since = 0 // a claim may have happened unheard, so the next attempt reads all
		}
		hosts = append(hosts, claimed...)
		return err
	})
	return hosts, err
}

type load struct {
	Worker int64
	Hosts  int
}

// balance claims hosts up to the worker's share, or notes how many it has beyond that.
func (s *Store) balance(ctx context.Context, level int) ([]frontier.Host, error) {
	var loads []load
	err := s.query(ctx, collect(&loads, pgx.RowToStructByPos[load]), `
		SELECT w.id, (SELECT count(*) FROM pipecrawl_hosts WHERE crawl = $1 AND owner = w.id AND lowest <= $2)
		FROM pipecrawl_workers w WHERE crawl = $1
		UNION ALL
		SELECT 0, count(*) FROM (SELECT FROM pipecrawl_hosts WHERE crawl = $1 AND owner IS NULL AND lowest <= $2 LIMIT $3) free`,
		s.id, level, mostHosts)
	if err != nil {
		return nil, err
	}
	var want int
	s.live, want = shareOf(s.worker, loads)
	s.balanced, s.surplus = time.Now(), max(s.live-want, 0)
	if want = min(want, mostHosts); s.live >= want {
		return nil, nil
	}
	var claimed []frontier.Host
	err = s.query(ctx, collect(&claimed, scanHost), `
		UPDATE pipecrawl_hosts SET owner = $3 WHERE crawl = $1 AND name = ANY (ARRAY(
			SELECT name FROM pipecrawl_hosts WHERE crawl = $1 AND owner IS NULL AND lowest <= $2
			LIMIT $4 FOR UPDATE SKIP LOCKED))
		AND EXISTS (SELECT FROM pipecrawl_workers WHERE id = $3 FOR KEY SHARE)
		RETURNING `+hostColumns, s.id, level, s.worker, want-s.live)
	s.live += len(claimed)
	return claimed, err
}

// shareOf returns how many hosts a worker has, and how many it should have. The
// load of worker 0 is the hosts that have no owner. Where they do not divide
// evenly, the workers that have most keep the odd ones, so that fewest move.
func shareOf(worker int64, loads []load) (has, want int) {
	total := 0
	for _, l := range loads {
		total += l.Hosts
	}
	loads = slices.DeleteFunc(loads, func(l load) bool { return l.Worker == 0 })
	slices.SortFunc(loads, func(a, b load) int { return cmp.Or(b.Hosts-a.Hosts, cmp.Compare(a.Worker, b.Worker)) })
	rank := slices.IndexFunc(loads, func(l load) bool { return l.Worker == worker })
	if rank < 0 { // it has just been taken for dead
		return 0, 0
	}
	return loads[rank].Hosts, (total + len(loads) - 1 - rank) / len(loads)
}

func scanHost(row pgx.CollectableRow) (h frontier.Host, err error) {
	var notBefore *time.Time
	if err = row.Scan(&h.Name, &h.Pages, &notBefore); notBefore != nil {
		h.NotBefore = *notBefore
	}
	return h, err
}
