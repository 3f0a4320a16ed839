package storetest

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A crawl does each thing to a store and to a model, and fails if they disagree.
type crawl struct {
	*testing.T
	next  func() frontier.Store
	store frontier.Store

	items map[urlx.Key]*item
	hosts map[string]frontier.Host
	saved frontier.Saved
	level int // nothing deeper has been taken in this run
	clock int
}

type item struct {
	frontier.Entry
	outcome  string // set once it is finished
	age      int
	taken    bool
	returned bool // an earlier run took it, so it may have lost its place in its level
}

func (it *item) standing() frontier.Standing {
	switch {
	case it == nil:
		return frontier.Standing{}
	case it.outcome != "":
		return frontier.Standing{State: frontier.Finished}
	}
	return it.Standing()
}

func (it *item) queued() bool { return it.standing().State == frontier.Queued }

func newCrawl(t *testing.T, next func() frontier.Store) *crawl {
	c := &crawl{T: t, next: next, items: map[urlx.Key]*item{}, hosts: map[string]frontier.Host{}}
	c.saved.Marks = map[string]frontier.Mark{}
	c.restart()
	return c
}

func (c *crawl) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func equal[T any](c *crawl, what string, got, want T) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func equalMaps[M ~map[K]V, K comparable, V any](c *crawl, what string, got, want M) {
	c.Helper()
	if len(got)+len(want) > 0 {
		equal(c, what, got, want)
	}
}

// restart begins a run.
func (c *crawl) restart() {
	c.Helper()
	c.store, c.level = c.next(), 0
	saved, err := c.store.Load(c.Context())
	c.must(err)
	equalMaps(c, "Load: Settings", saved.Settings, c.saved.Settings)
	equal(c, "Load: Roots", slices.Sorted(slices.Values(saved.Roots)), slices.Sorted(slices.Values(c.saved.Roots)))
	var hosts []string
	for _, it := range c.items {
		it.taken, it.returned = false, it.returned || it.taken
		if it.queued() || it.Skip == "" && !saved.Shared {
			hosts = append(hosts, urlx.Site(it.URL))
		}
	}
	if saved.Shared { // it keeps the records itself, and leases hosts only with a commit
		c.checkUpdate(saved.Update, nil)
		saved.Update, err = c.store.Commit(c.Context(), &frontier.Batch{})
		c.must(err)
	} else {
		equalMaps(c, "Load: Marks", saved.Marks, c.saved.Marks)
	}
	c.checkUpdate(saved.Update, hosts)
}

// checkUpdate wants the named hosts in u, which may have others too.
func (c *crawl) checkUpdate(u frontier.Update, names []string) {
	c.Helper()
	equal(c, "Lowest", u.Lowest, c.counts().Lowest())
	got := map[string]bool{}
	for _, h := range u.Hosts {
		if want := c.hosts[h.Name]; h.Pages != want.Pages || !h.NotBefore.Equal(want.NotBefore) {
			c.Fatalf("host %+v, want %+v", h, want)
		}
		got[h.Name] = true
	}
	for _, name := range names {
		if !got[name] {
			c.Fatalf("the hosts %v lack %s", u.Hosts, name)
		}
	}
}

func (c *crawl) find(found ...frontier.Entry) {
	c.Helper()
	c.commit(frontier.Batch{Found: found})
}

func (c *crawl) commit(b frontier.Batch) {
	c.Helper()
	b.Level = c.level
	for _, d := range b.Done {
		c.items[d.Key] = &item{Entry: d.Entry, outcome: d.Outcome}
		if name := urlx.Site(d.URL); d.Skip == "" {
			c.hosts[name] = frontier.Host{Pages: c.hosts[name].Pages + 1, NotBefore: c.hosts[name].NotBefore}
		}
	}
	var gained []string
	for _, e := range b.Found {
		if e.Replaces(c.items[e.Key].standing(), b.Level) {
			c.clock++
			if c.items[e.Key] = (&item{Entry: e, age: c.clock}); e.Skip == "" {
				gained = append(gained, urlx.Site(e.URL))
			}
		}
	}
	for name, until := range b.Pauses {
		c.hosts[name] = frontier.Host{Pages: c.hosts[name].Pages, NotBefore: until}
	}
	if b.Settings != nil {
		c.saved.Settings = b.Settings
	}
	c.saved.Roots = append(c.saved.Roots, b.Roots...)
	maps.Copy(c.saved.Marks, b.Marks)

	update, err := c.store.Commit(c.Context(), &b)
	c.must(err)
	c.checkUpdate(update, gained)
}

func (c *crawl) take(host string, maxDepth, n int) []frontier.Entry {
	c.Helper()
	got, err := c.store.Take(c.Context(), host, maxDepth, n)
	c.must(err)
	c.checkTaken(got, host, maxDepth, n)
	return got
}

func (c *crawl) checkTaken(got []frontier.Entry, host string, maxDepth, n int) {
	c.Helper()
	c.level = max(c.level, maxDepth)
	var queue []*item
	for _, it := range c.items {
		if it.queued() && !it.taken && it.Depth <= maxDepth && urlx.Site(it.URL) == host {
			queue = append(queue, it)
		}
	}
	slices.SortFunc(queue, func(a, b *item) int { return cmp.Or(a.Depth-b.Depth, a.age-b.age) })
	equal(c, "Take: number of entries", len(got), min(n, len(queue)))
	for _, e := range got {
		i := slices.Index(queue, c.items[e.Key])
		if i < 0 || e.Depth != queue[0].Depth ||
			!queue[i].returned && slices.ContainsFunc(queue[:i], func(it *item) bool { return !it.returned }) {
			c.Fatalf("Take:\n got %+v\nwant %+v", e, queue[0].Entry)
		}
		equal(c, "Take", e, queue[i].Entry)
		queue[i].taken = true
		queue = slices.Delete(queue, i, i+1)
	}
}

func (c *crawl) counts() frontier.Counts {
	counts := frontier.NewCounts()
	for _, it := range c.items {
		switch {
		case it.outcome != "":
			counts.Pages[it.outcome]++
		case it.Skip != "":
			counts.Skips[it.Skip]++
		default:
			counts.Queued[it.Depth]++
		}
	}
	return counts
}

func (c *crawl) lookup(keys ...urlx.Key) {
	c.Helper()
	got, err := c.store.Lookup(c.Context(), keys)
	c.must(err)
	equal(c, "Lookup: number of standings", len(got), len(keys))
	for i, key := range keys {
		equal(c, "Lookup", got[i], c.items[key].standing())
	}
}

// audit compares all that the store can tell without changing.
func (c *crawl) audit() {
	c.Helper()
	got, err := c.store.Count(c.Context())
	c.must(err)
	want := c.counts()
	equalMaps(c, "Count: Pages", got.Pages, want.Pages)
	equalMaps(c, "Count: Skips", got.Skips, want.Skips)
	equalMaps(c, "Count: Queued", got.Queued, want.Queued)

	keys := append(slices.Collect(maps.Keys(c.items)), urlx.KeyOf("unknown"))
	c.lookup(append(keys, keys[0])...)

	left := maps.Clone(c.items)
	maps.DeleteFunc(left, func(_ urlx.Key, it *item) bool { return it.outcome != "" })
	queued := false
	for e, err := range c.store.Unfinished(c.Context()) {
		c.must(err)
		if left[e.Key] == nil || queued && e.Skip != "" {
			c.Fatalf("Unfinished: %+v is finished, repeated or out of order", e)
		}
		equal(c, "Unfinished", e, left[e.Key].Entry)
		queued = e.Skip == ""
		delete(left, e.Key)
	}
	equal(c, "Unfinished: entries left out", len(left), 0)
}
