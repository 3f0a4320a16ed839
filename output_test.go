package pipecrawl_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A table is an output to something like a database, which outlives each run.
type table struct {
	rows    []string
	pending []string // lost when a run dies
	saved   int64
	ended   bool
}

func (*table) Name() string { return "the table" }

func (t *table) Open(saved *frontier.Saved) (bool, error) {
	t.saved, t.pending = saved.Marks[t.Name()].Size, nil
	if int64(len(t.rows)) < t.saved {
		return false, errors.New("rows are missing")
	}
	return true, nil
}

func (t *table) Rewind() error { t.rows = t.rows[:t.saved]; return nil }

func (t *table) Write(p *stage.Page) error { t.pending = append(t.pending, p.URL); return nil }

func (t *table) Flush() error { t.rows, t.pending = append(t.rows, t.pending...), nil; return nil }

func (t *table) Mark() (*frontier.Mark, error) { return &frontier.Mark{Size: int64(len(t.rows))}, nil }

func (t *table) Close(ended bool) error { t.ended = ended; return nil }

var errDied = errors.New("the process has died")

// A dying store fails from its nth commit on, when the outputs have that commit's records.
type dying struct {
	frontier.Store
	commits int
}

func (d *dying) Commit(ctx context.Context, b *frontier.Batch) (frontier.Update, error) {
	if d.commits--; d.commits < 0 {
		return frontier.Update{}, errDied
	}
	return d.Store.Commit(ctx, b)
}

func TestAResumableOutputOfYourOwn(t *testing.T) {
	const size = 60
	run := func(t *testing.T, store frontier.Store, commits int, outputs ...frontier.Output) error {
		cfg := tree(size)
		cfg.Store, cfg.Skips, cfg.Seeds = &dying{store, commits}, true, []string{origin, origin + "/no"}
		return mustNew(t, cfg).Run(t.Context(), outputs...)
	}
	want := sorted(append(numbered(origin+"/%d", size)[1:], origin+"/", origin+"/no")...)

	onFakeClock(t, "it has each record once, however often the run dies", func(t *testing.T) {
		store := durable{frontier.NewMemory()}
		out, deaths := new(table), 0
		for ; errors.Is(run(t, store, deaths, out), errDied); deaths++ {
			equal(t, "it is told of the end", out.ended, false)
		}
		equal(t, "some runs died", deaths > 3, true)
		equal(t, "rows", sorted(out.rows...), want)

		equal(t, "error of a run with nothing to add", run(t, store, 100, out), nil)
		equal(t, "rows after that", sorted(out.rows...), want)
		equal(t, "it is told of the end", out.ended, true)
	})
	onFakeClock(t, "a crawl goes on only with the outputs that it began with", func(t *testing.T) {
		with, without, out := durable{frontier.NewMemory()}, durable{frontier.NewMemory()}, new(table)
		equal(t, "error", errors.Join(run(t, with, 100, out), run(t, without, 100)), nil)
		rows := slices.Clone(out.rows)
		for message, err := range map[string]error{
			"started with the table":    run(t, with, 100),
			"started without the table": run(t, without, 100, out),
			"rows are missing":          run(t, with, 100, new(table)),
		} {
			if !strings.Contains(fmt.Sprint(err), message) {
				t.Errorf("error %v, want %q", err, message)
			}
		}
		equal(t, "rows", out.rows, rows)
	})
}
