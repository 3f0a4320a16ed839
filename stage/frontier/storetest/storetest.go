// Package storetest checks an implementation of [frontier.Store].
package storetest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// An Opener makes an empty crawl that lasts as long as the test. Each call of
// next ends the crawl's current run, if it has one, and returns the store of
// another. The suite calls Load on that store before anything else.
type Opener func(t *testing.T) (next func() frontier.Store)

// Run runs the conformance suite. Every answer of the store is compared with
// that of a plain model, in set scenes and in seeded random crawls.
func Run(t *testing.T, open Opener) {
	for name, scene := range map[string]func(*crawl){
		"Empty": empty, "Order": order, "Repeats": repeats, "Skips": skips, "MovesUp": movesUp,
		"Resume": resume, "OddEntries": oddEntries, "Large": large, "Concurrent": concurrent,
	} {
		t.Run(name, func(t *testing.T) { play(t, open, scene) })
	}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("Random", seed), func(t *testing.T) {
			play(t, open, func(c *crawl) { wander(c, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func play(t *testing.T, open Opener, scene func(*crawl)) {
	c := newCrawl(t, open(t))
	scene(c)
	c.audit()
	c.restart()
	c.audit()
}

const all = frontier.Unlimited

func entry(host, path string, depth int) frontier.Entry {
	url := "http://" + host + "/" + path
	key := urlx.Normalizer{Loose: len(url)%2 == 0}.Key(url) // not always the hash of the URL
	return frontier.Entry{Key: key, URL: url, Depth: depth, Reach: urlx.Public}
}

func skipped(e frontier.Entry, reason stage.Reason) frontier.Entry {
	e.Skip, e.Detail = reason, "because of "+string(reason)
	return e
}

func done(entries []frontier.Entry) (pages []frontier.Done) {
	for _, e := range entries {
		pages = append(pages, frontier.Done{Entry: e, Outcome: "200"})
	}
	return pages
}

func empty(c *crawl) {
	c.take("a.test", all, 1)
	c.commit(frontier.Batch{})
}

func order(c *crawl) {
	c.find(entry("a.test", "z", 300), entry("a.test", "y", 2), entry("a.test.test", "x", 0), entry("a.test", "w", 2))
	c.find(entry("a.test", "v", 2), entry("a.test", "u", 1))
	c.take("a.test", 0, 9)
	c.take("a.test", 2, 2)
	c.find(entry("a.test", "t", 1))
	c.take("a.test", 2, 9)
	c.take("a.test", all, 9)
	c.take("a.test", all, 9)
}

func repeats(c *crawl) {
	first, second := entry("a.test", "", 1), entry("a.test", "", 1)
	second.Referrer = "http://b.test/"
	c.find(first, second)
	c.find(second)
	taken := c.take("a.test", all, 9)
	c.find(second)
	c.take("a.test", all, 9)
	c.commit(frontier.Batch{Done: done(taken), Found: []frontier.Entry{second, skipped(second, stage.SkipScope)}})
	c.take("a.test", all, 9)
}

func skips(c *crawl) {
	a, b := entry("a.test", "a", 1), entry("a.test", "b", 1)
	c.find(skipped(a, stage.SkipNoFollow), skipped(a, stage.SkipScope), skipped(b, "a reason of one's own"))
	c.audit()
	c.find(a, skipped(a, stage.SkipScope))
	c.take("a.test", all, 9)
	c.commit(frontier.Batch{Done: []frontier.Done{{Entry: skipped(a, stage.SkipRobots)}}})
	c.audit()
	c.find(a)
	c.take("a.test", all, 9)
	c.commit(frontier.Batch{Done: []frontier.Done{{Entry: skipped(a, stage.SkipPrivate)}}, Found: []frontier.Entry{a}})
	c.take("a.test", all, 9)
}

func movesUp(c *crawl) {
	c.find(entry("a.test", "a", 1), entry("a.test", "b", 3), entry("a.test", "c", 3))
	c.take("a.test", 1, 9)
	twin := entry("b.a.test", "c", 1) // one key can stand for URLs on two hosts
	twin.Key = entry("a.test", "c", 3).Key
	c.find(entry("a.test", "a", 0), entry("a.test", "b", 2), entry("a.test", "b", 1), twin)
	c.audit()
	c.take("a.test", all, 9)
	c.take("b.a.test", all, 9)

	// What has moved up leaves nothing behind that could come back to life.
	c.commit(frontier.Batch{Done: []frontier.Done{{Entry: skipped(entry("a.test", "b", 1), stage.SkipBudget)}}})
	c.restart()
	c.find(entry("b.test", "d", 3))
	c.find(entry("b.test", "d", 2))
	c.take("b.test", 2, 1)
	c.commit(frontier.Batch{Done: []frontier.Done{{Entry: skipped(entry("b.test", "d", 2), stage.SkipBudget)}}})
	c.find(entry("b.test", "d", 3))
	c.audit()
	c.take("b.test", all, 9)
}

func resume(c *crawl) {
	c.commit(frontier.Batch{
		Found:    []frontier.Entry{entry("a.test", "a", 0), entry("a.test", "b", 0), entry("b.test", "", 0)},
		Settings: frontier.Settings{"--scope": "domain", "--assets": "true"},
		Roots:    []string{"http://a.test/"},
		Marks:    map[string]frontier.Mark{"--output": {Path: "/a b/crawl.ndjson"}, "--warc": {Size: 1 << 40, Hash: 1<<64 - 1, End: new(int64(1 << 41))}},
	})
	c.take("a.test", all, 1)
	c.commit(frontier.Batch{
		Done:   done(c.take("b.test", all, 1)),
		Roots:  []string{"http://b.test/"},
		Pauses: map[string]time.Time{"a.test": time.Now().Add(time.Hour).Truncate(time.Second)},
		Marks:  map[string]frontier.Mark{"--output": {Size: 7, Hash: 8, End: new(int64(0))}},
	})
	c.restart()
	c.take("a.test", all, 9)
	c.commit(frontier.Batch{Settings: frontier.Settings{"--scope": "any"}, Marks: map[string]frontier.Mark{"--warc": {Size: 9}}})
	c.restart()
	c.commit(frontier.Batch{Settings: frontier.Settings{}})
}

func oddEntries(c *crawl) {
	long := entry("[::1]:8080", strings.Repeat("x", bound.URLLength-20), all-1)
	long.Referrer, long.Reach = "http://a.test/'\"\\", urlx.Anywhere
	long.Chain = stage.Chain{Via: []string{"http://a.test/1", "http://b.test/2"}, Cookie: true, Revisit: true}
	invalid := frontier.Entry{Key: urlx.KeyOf("invalid"), URL: "\x00\xff: no URL", Skip: stage.SkipInvalid, Detail: "\x00\xfe"}
	posted, carrying := entry("[::1]:8080", "form", 1), entry("[::1]:8080", "item", 1)
	posted.Request = &stage.Request{Method: "POST", ContentType: "text/plain", Body: "\x00\xff", Safe: true}
	carrying.Request, carrying.Chain = &stage.Request{Data: []byte(`{"a":1}`)}, long.Chain
	long.Nesting, posted.Nesting = stage.MaxNesting, 1
	c.find(long, posted, carrying, invalid, skipped(frontier.Entry{URL: "mailto:a@a.test"}, stage.SkipScheme))
	c.restart()
	c.take("[::1]:8080", all, 3)

	// A request that may not be repeated is skipped while it is sent, and then finished.
	c.commit(frontier.Batch{Done: []frontier.Done{{Entry: skipped(posted, stage.SkipUnconfirmed)}}, Found: []frontier.Entry{posted}})
	c.audit()
	c.commit(frontier.Batch{Done: done([]frontier.Entry{posted})})
}

// large goes past the size of any page that a store may read in.
func large(c *crawl) {
	var found []frontier.Entry
	for i := range 2500 {
		found = append(found, entry("a.test", fmt.Sprint(i), 1), skipped(entry("b.test", fmt.Sprint(i), 1), stage.SkipScope))
	}
	c.find(found...)
	c.commit(frontier.Batch{Done: done(c.take("a.test", all, 1100))})
	c.take("a.test", all, 10)

	// A loop over Unfinished may use the store, and may stop early.
	for e, err := range c.store.Unfinished(c.Context()) {
		c.must(err)
		c.lookup(e.Key)
		break
	}
}

// concurrent takes and counts while batches are committed.
func concurrent(c *crawl) {
	const batches, size = 20, 10
	var (
		takers    sync.WaitGroup
		taken     [2][]frontier.Entry
		committed = make(chan struct{})
	)
	for i := range taken {
		takers.Go(func() {
			for more := true; more; {
				_, more = <-committed
				entries, err := c.store.Take(c.Context(), fmt.Sprintf("%d.test", i), all, batches*size)
				taken[i] = append(taken[i], entries...)
				if err == nil {
					_, err = c.store.Count(c.Context())
				}
				if err != nil {
					c.Error(err)
				}
			}
		})
	}
	func() {
		defer takers.Wait()
		defer close(committed)
		for batch := range batches {
			var found []frontier.Entry
			for i := range 2 * size {
				found = append(found, entry(fmt.Sprintf("%d.test", i%2), fmt.Sprint(batch, "/", i), 1))
			}
			committed <- struct{}{}
			c.find(found...)
		}
	}()
	for i := range taken {
		c.checkTaken(taken[i], fmt.Sprintf("%d.test", i), all, all)
	}
}

// wander does at random what a scheduler and a committer may do.
func wander(c *crawl, r *rand.Rand) {
	host := func() string { return fmt.Sprintf("h%d.test", r.IntN(4)) }
	var inFlight []frontier.Entry
	level := 0
	for step := range 120 {
		switch n := r.IntN(20); {
		case n == 0:
			c.restart()
			inFlight, level = nil, 0
		case n == 1:
			c.audit()
		case n == 2:
			level++
		case n < 10:
			inFlight = append(inFlight, c.take(host(), level, 1+r.IntN(5))...)
		default:
			var b frontier.Batch
			r.Shuffle(len(inFlight), func(i, j int) { inFlight[i], inFlight[j] = inFlight[j], inFlight[i] })
			for range r.IntN(len(inFlight) + 1) {
				d := frontier.Done{Entry: inFlight[0], Outcome: []string{"200", "404", "timeout", ""}[r.IntN(4)]}
				if inFlight = inFlight[1:]; d.Outcome == "" {
					d.Entry = skipped(d.Entry, stage.SkipRobots)
				}
				b.Done = append(b.Done, d)
			}
			for range r.IntN(12) {
				e := entry(host(), fmt.Sprint(r.IntN(40)), r.IntN(5))
				if e.Referrer = fmt.Sprint("http://from.test/", step); r.IntN(4) == 0 {
					e = skipped(e, []stage.Reason{stage.SkipScope, stage.SkipNoFollow}[r.IntN(2)])
				}
				b.Found = append(b.Found, e)
			}
			c.commit(b)
		}
	}
}
