package engine

import (
	"context"
	"time"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// heartbeat is the longest that a worker of a shared crawl goes without a commit.
const heartbeat = 200 * time.Millisecond

// A ledger keeps the records and the store in step.
type ledger interface {
	// record sees to the record of a job that is in the batch.
	record(j *job) error
	// commit stores the batch. With flush, the outputs have its records by then.
	commit(ctx context.Context, flush bool) (frontier.Update, error)
	// due reports whether it is time for a commit, even of nothing.
	due() bool
}

// A soleLedger is that of a store which is this run's alone. The records reach the
// outputs first, and the batch says how far those have come.
type soleLedger struct{ *committer }

func (l soleLedger) record(j *job) error { return l.write(j) }

func (soleLedger) due() bool { return false }

func (l soleLedger) commit(ctx context.Context, flush bool) (_ frontier.Update, err error) {
	if flush || l.durable {
		if l.batch.Marks, err = l.outputs.marks(); err != nil {
			return frontier.Update{}, err
		}
		l.dirty = false
	}
	return l.Store.Commit(ctx, &l.batch)
}

// A sharedLedger commits the records with the batch, and writes them to the
// outputs only if the store has accepted them.
type sharedLedger struct {
	*committer
	unwritten []*job
	committed time.Time
}

func (l *sharedLedger) record(j *job) error {
	l.unwritten = append(l.unwritten, j)
	return nil
}

func (l *sharedLedger) due() bool { return time.Since(l.committed) > heartbeat }

func (l *sharedLedger) commit(ctx context.Context, _ bool) (frontier.Update, error) {
	share := l.scheduler.share()
	share.Seeding = l.seeds.open || l.scheduler.pending()
	for _, j := range l.unwritten {
		if !j.page.Dropped() {
			share.Records = append(share.Records, j.page.Line()...)
		}
	}
	l.batch.Share = share
	update, err := l.Store.Commit(ctx, &l.batch)
	if err != nil {
		return update, err
	}
	l.dirty, l.committed = false, time.Now()

	// Links may have been judged before another worker's seeds were known here.
	if l.seeds.addRoots(update.Lease.Roots) {
		for _, e := range l.batch.Found {
			if err := l.seeds.revive(ctx, e); err != nil {
				return update, err
			}
		}
	}
	jobs := l.unwritten
	if l.unwritten = nil; update.Lease.Lost {
		l.Logger.Warn("this worker was silent for too long; others have taken over its hosts")
		l.redirects.drop()
	}
	for _, j := range jobs {
		if update.Lease.Lost {
			j.page.Release()
		} else if err := l.write(j); err != nil {
			return update, err
		}
	}
	return update, l.outputs.flush()
}
