package pipecrawl

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// statsTimeout bounds the wait for a store's counts.
const statsTimeout = 2 * time.Second

// Stats are a crawl's counts at one moment.
type Stats struct {
	frontier.Stats
	Steps []StepStats
}

// StepStats show where pages wait.
type StepStats struct {
	Name    string
	Workers int
	Queue   int           // pages waiting for a worker
	Pages   int           // pages processed
	Busy    time.Duration // all the workers' time on those
}

// Stats returns the counts so far. It may be called at any time, from any
// goroutine. Those of the whole crawl are empty while the store cannot be reached.
func (p *Pipeline) Stats() Stats {
	p.mu.Lock()
	e, meters := p.engine, p.meters
	p.mu.Unlock()
	var stats Stats
	if e != nil {
		ctx, cancel := context.WithTimeout(context.Background(), statsTimeout)
		defer cancel()
		stats.Stats, _ = e.Stats(ctx)
	}
	for _, m := range meters {
		stats.Steps = append(stats.Steps, StepStats{
			Name: m.step.Name, Workers: max(m.workers, 1), Queue: len(m.in),
			Pages: int(m.pages.Load()), Busy: time.Duration(m.busy.Load()),
		})
	}
	return stats
}

// A meter is a stage that counts the work of another.
type meter struct {
	step        stage.Step
	workers     int
	in          <-chan *stage.Page
	epoch       time.Time
	pages, busy atomic.Int64
}

func (p *Pipeline) metered(step stage.Step, workers int, in <-chan *stage.Page) stage.Step {
	m := &meter{step: step, workers: workers, in: in, epoch: time.Now()}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meters = append(p.meters, m)
	step.Stage = m
	return step
}

func (m *meter) Process(ctx context.Context, p *stage.Page) error {
	start := time.Since(m.epoch) // one reading of the clock, where Now takes two
	defer func() {
		m.busy.Add(int64(time.Since(m.epoch) - start))
		m.pages.Add(1)
	}()
	return m.step.Stage.Process(ctx, p)
}
