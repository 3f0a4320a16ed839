package engine

import (
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

func TestBudget(t *testing.T) {
	equal(t, "no limit", (&budget{allowance: -5}).has(), true)

	b := budget{limit: 2, allowance: 1}
	equal(t, "the last page", b.has(), true)
	b.allowance--
	equal(t, "a refund that nobody waits for wakes hosts", b.add(1), false)
	b.allowance -= 2
	equal(t, "overdrawn", b.has(), false)
	equal(t, "three refunds wake hosts", []bool{b.add(1), b.add(1), b.add(1)}, []bool{false, true, false})
}

func TestFlights(t *testing.T) {
	start, h := time.Unix(1e9, 0), &host{activity: new(activity)}
	f := flights{limit: 2, all: map[*request]struct{}{}}
	slow, endless := &request{host: h, started: start, allowed: time.Second}, &request{host: h, started: start}
	f.add(slow)
	f.add(endless)
	for _, c := range []struct {
		after   time.Duration
		overdue int
		full    bool
	}{
		{time.Second - time.Millisecond, 0, true},
		{time.Second, 0, true}, // too soon after the last sweep
		{time.Second + sweepEvery, 1, false},
		{time.Hour, 0, false},
	} {
		equal(t, "newly overdue after "+c.after.String(), len(f.sweep(start.Add(c.after))), c.overdue)
		equal(t, "full after "+c.after.String(), f.full(), c.full)
	}
	equal(t, "overdue at the host", h.pace.overdue, 1)
	f.remove(slow)
	equal(t, "overdue in all and at the host", []int{f.overdue, h.pace.overdue}, []int{0, 0})

	for range maxOverdue + 1 {
		f.add(&request{host: h, started: start, allowed: time.Second})
	}
	equal(t, "the most that are overdue", len(f.sweep(start.Add(2*time.Hour))), maxOverdue)
	equal(t, "full then", f.full(), true)
}

func TestBacklog(t *testing.T) {
	for name, c := range map[string]struct {
		fetching, inSteps, finished, arrived, overdue int
		bytes                                         int64
		room                                          bool
	}{
		"empty":                         {room: true},
		"the window is full":            {fetching: 4, arrived: 6},
		"overdue requests widen it":     {fetching: 4, arrived: 6, overdue: 1, room: true},
		"each worker has a page":        {fetching: 4, inSteps: 2, room: true},
		"the steps are behind":          {inSteps: 3},
		"small pages wait for a commit": {finished: 5, bytes: backlogBytes - 1, room: true},
		"large pages wait for a commit": {finished: 5, bytes: backlogBytes},
	} {
		finished, jobs := make(chan *stage.Page, c.finished), map[*stage.Page]*job{}
		for range c.finished {
			finished <- nil
		}
		for range c.fetching + c.inSteps + c.finished {
			jobs[new(stage.Page)] = nil
		}
		b := backlog{window: 10, workers: 2, jobs: jobs, finished: finished, fetching: c.fetching, bytes: c.bytes, uncommitted: len(jobs) + c.arrived}
		equal(t, name, b.hasRoom(c.overdue), c.room)
	}
}

func TestHostsTakeTurns(t *testing.T) {
	table, now := hosts{byName: map[string]*host{}, ready: hostHeap{less: byLoad}, asleep: hostHeap{less: byWake}}, time.Unix(1e9, 0)
	a, b := table.named("a"), table.named("b")
	next := func() string {
		table.schedule(a, now, now)
		table.schedule(b, now, now)
		return table.ready.hosts[0].name
	}
	equal(t, "at first", next(), "a")
	table.toBack(a)
	equal(t, "after a's turn", next(), "b")
	table.touch(b)
	b.pace.active++
	equal(t, "while b has a request in flight", next(), "a")
	equal(t, "requests of a host that is untouched", a.pace.active, 0)

	table.touch(a)
	table.schedule(a, now.Add(time.Hour), now)
	table.schedule(b, now.Add(time.Minute), now)
	equal(t, "ready", table.ready.Len(), 0)
	equal(t, "the first to wake", table.asleep.hosts[0].name, "b")
	b.moveTo(nil)
	equal(t, "the next", table.asleep.hosts[0].name, "a")
}

func TestRetriesAreInOrder(t *testing.T) {
	h, now := &host{activity: new(activity)}, time.Unix(1e9, 0)
	for _, minutes := range []int{2, 3, 1} {
		h.retry(&job{attempts: minutes}, now.Add(time.Duration(minutes)*time.Minute))
	}
	equal(t, "order", []int{h.retries[0].attempts, h.retries[1].attempts, h.retries[2].attempts}, []int{1, 2, 3})
}

func TestLevels(t *testing.T) {
	const maxDepth = 2
	p := newProgress(maxDepth)
	equal(t, "while seeds may come", p.advance(1, maxDepth), false)
	p.seeding = false
	equal(t, "a seed is queued", p.advance(0, maxDepth), false)
	equal(t, "the seeds are done", p.advance(1, maxDepth), true)
	equal(t, "beyond the limit", p.advance(3, maxDepth), false)
	equal(t, "level", p.level, 1)
	equal(t, "with no limit, the level", newProgress(frontier.Unlimited).level, frontier.Unlimited)
}

func TestLease(t *testing.T) {
	var none *lease
	now := time.Unix(1e9, 0)
	l := &lease{until: now, epoch: 2}
	equal(t, "holds", []bool{none.holds(now), l.holds(now.Add(-1)), l.holds(now)}, []bool{true, true, false})
	equal(t, "epochs", []int{none.current(), l.current()}, []int{0, 2})
}

func TestGateRemembersByOrigin(t *testing.T) {
	var g gate
	*g.edit("http://a.test") = origin{name: "http://a.test", mapped: 1, refused: 2, err: new(stage.Error)}
	equal(t, "another origin has failed", g.find("https://a.test").err != nil, false)
	equal(t, "its own has", g.find("http://a.test").err != nil, true)
	g.forgetFailures()
	g.forgetSitemaps()
	equal(t, "only the refusal of its address stays", g.find("http://a.test") == origin{name: "http://a.test", refused: 2}, true)
}
