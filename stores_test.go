package pipecrawl_test

import (
	"context"
	"iter"
	"sync"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/disk"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// An opener opens the store of a named crawl, as a new process would.
type opener func(crawl string) (store frontier.Store, close func() error, err error)

// storeKinds set up each kind of store for a test.
var storeKinds = map[string]func(t *testing.T) opener{
	"memory": func(*testing.T) opener {
		crawls := map[string]frontier.Store{}
		return func(crawl string) (frontier.Store, func() error, error) {
			if crawls[crawl] == nil {
				crawls[crawl] = frontier.NewMemory()
			}
			return crawls[crawl], func() error { return nil }, nil
		}
	},
	"disk": func(t *testing.T) opener {
		dirs := map[string]string{}
		return func(crawl string) (frontier.Store, func() error, error) {
			if dirs[crawl] == "" {
				dirs[crawl] = t.TempDir()
			}
			store, err := disk.Open(dirs[crawl])
			return store, func() error { return store.Close() }, err
		}
	},
}

// withEachStore runs test for each kind of store. Its subtests may be on a fake clock.
func withEachStore(t *testing.T, test func(t *testing.T, stores *stores)) {
	for kind, setUp := range storeKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := &stores{open: setUp(t), calls: make(chan func()), done: make(chan struct{})}
			defer close(s.calls)
			go func() {
				for call := range s.calls {
					call()
					s.done <- struct{}{}
				}
			}()
			test(t, s)
		})
	}
}

// stores work outside the fake clock's bubble, where files and sockets take real
// time. The fake clock stands still during each call.
type stores struct {
	open  opener
	mu    sync.Mutex
	calls chan func()
	done  chan struct{}
}

func (s *stores) do(call func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls <- call
	<-s.done
}

// use opens the store of t's crawl for the length of one run.
func (s *stores) use(t *testing.T, run func(frontier.Store)) {
	t.Helper()
	var (
		store      frontier.Store
		closeStore func() error
		err        error
	)
	if s.do(func() { store, closeStore, err = s.open(t.Name()) }); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if s.do(func() { err = closeStore() }); err != nil {
			t.Error(err)
		}
	}()
	run(outsideStore{s, store})
}

// An outsideStore passes on no context, as that belongs to the bubble.
type outsideStore struct {
	*stores
	store frontier.Store
}

func (s outsideStore) Load(context.Context) (saved frontier.Saved, err error) {
	s.do(func() { saved, err = s.store.Load(context.Background()) })
	return saved, err
}

func (s outsideStore) Take(_ context.Context, host string, maxDepth, n int) (entries []frontier.Entry, err error) {
	s.do(func() { entries, err = s.store.Take(context.Background(), host, maxDepth, n) })
	return entries, err
}

func (s outsideStore) Commit(_ context.Context, b *frontier.Batch) (update frontier.Update, err error) {
	s.do(func() { update, err = s.store.Commit(context.Background(), b) })
	return update, err
}

func (s outsideStore) Lookup(_ context.Context, keys []urlx.Key) (standings []frontier.Standing, err error) {
	s.do(func() { standings, err = s.store.Lookup(context.Background(), keys) })
	return standings, err
}

func (s outsideStore) Count(context.Context) (counts frontier.Counts, err error) {
	s.do(func() { counts, err = s.store.Count(context.Background()) })
	return counts, err
}

func (s outsideStore) Unfinished(context.Context) iter.Seq2[frontier.Entry, error] {
	return func(yield func(frontier.Entry, error) bool) {
		var entries []frontier.Entry
		var errs []error
		s.do(func() {
			for e, err := range s.store.Unfinished(context.Background()) {
				entries, errs = append(entries, e), append(errs, err)
			}
		})
		for i := range entries {
			if !yield(entries[i], errs[i]) {
				return
			}
		}
	}
}
