//go:build unix

package postgres_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/postgres"
	"github.com/pipecrawl/pipecrawl/stage/frontier/storetest"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestStore(t *testing.T) {
	db := pgtest.ForTest(t).URL
	for _, test := range []struct {
		name string
		run  func(*testing.T, string)
	}{
		{"StartTogether", startTogether}, // first, while the database is empty
		{"Conformance", conformance},
		{"HostsSpread", hostsSpread},
		{"LateBatchIsRejected", lateBatchIsRejected},
		{"LostAnswer", lostAnswer},
		{"FrozenInCommit", frozenInCommit},
		{"Disagreements", disagreements},
		{"ConnectionErrors", connectionErrors},
		{"NewerFormat", newerFormat}, // last, as it spoils the database
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, db) })
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A worker drives a store by hand.
type worker struct {
	*postgres.Store
	t *testing.T
}

func join(t *testing.T, db string, lease time.Duration) worker {
	s := must(postgres.Open(t.Context(), db, postgres.Options{Crawl: t.Name(), Lease: lease}))
	t.Cleanup(func() { _ = s.Close() })
	must(s.Load(t.Context()))
	return worker{s, t}
}

func (w worker) commit(b frontier.Batch, share frontier.Share) frontier.Update {
	share.Limits.MaxDepth = frontier.Unlimited
	b.Share = &share
	return must(w.Commit(w.t.Context(), &b))
}

func (w worker) beat() frontier.Update { return w.commit(frontier.Batch{}, frontier.Share{}) }

// finish commits the host's entry, with a record.
func (w worker) finish(e frontier.Entry, record string) frontier.Update {
	return w.commit(frontier.Batch{Done: []frontier.Done{{Entry: e, Outcome: "200"}}}, frontier.Share{Records: []byte(record)})
}

func seeds(hosts int) (b frontier.Batch) {
	for i := range hosts {
		url := fmt.Sprintf("http://h%d.test/", i)
		b.Found = append(b.Found, frontier.Entry{Key: urlx.KeyOf(url), URL: url})
	}
	return b
}

func export(t *testing.T, db string) string {
	r := must(postgres.OpenReader(t.Context(), db, postgres.Options{Crawl: t.Name()}))
	defer func() { _ = r.Close() }()
	var out strings.Builder
	must(r.Export(t.Context(), &out, postgres.ExportOptions{}))
	return out.String()
}

func startTogether(t *testing.T, db string) {
	r := must(postgres.OpenReader(t.Context(), db, postgres.Options{}))
	defer func() { _ = r.Close() }()
	if _, err := r.Status(t.Context()); !errors.Is(err, postgres.ErrNoCrawl) {
		t.Errorf("the status of an empty database: %v", err)
	}
	var wg sync.WaitGroup
	var hosts atomic.Int64
	for range 6 {
		wg.Go(func() { hosts.Add(int64(len(join(t, db, 0).commit(seeds(1), frontier.Share{}).Hosts))) })
	}
	if wg.Wait(); hosts.Load() > 2 { // one worker may hear of it twice
		t.Errorf("one host was given out %d times", hosts.Load())
	}
	if _, err := r.Status(t.Context()); err == nil || !strings.Contains(err.Error(), t.Name()) {
		t.Errorf("the error for a wrong name does not list the crawls: %v", err)
	}
}

func conformance(t *testing.T, db string) {
	storetest.Run(t, func(t *testing.T) func() frontier.Store {
		var s *postgres.Store
		t.Cleanup(func() { _ = s.Close() })
		return func() frontier.Store {
			if s != nil {
				_ = s.Close()
			}
			s = must(postgres.Open(t.Context(), db, postgres.Options{Crawl: t.Name()}))
			return s
		}
	})
}

func hostsSpread(t *testing.T, db string) {
	first, second := join(t, db, 0), join(t, db, 0)
	hosts := first.commit(seeds(7), frontier.Share{}).Hosts
	if got := second.beat().Hosts; len(got) != 0 {
		t.Fatalf("the second worker got %v, which the first has not released", got)
	}
	if taken := must(second.Take(t.Context(), "h0.test", 9, 9)); len(taken) != 0 {
		t.Fatalf("the second worker took %v from the first one's host", taken)
	}
	time.Sleep(500 * time.Millisecond)
	if surplus := first.beat().Lease.Surplus; surplus != 3 {
		t.Fatalf("of 7 hosts the first worker is to release %d, want 3", surplus)
	}
	first.commit(frontier.Batch{}, frontier.Share{Released: []string{hosts[0].Name, hosts[1].Name, hosts[2].Name}})
	if got := second.beat().Hosts; len(got) != 3 {
		t.Fatalf("the second worker got %v, want 3 hosts", got)
	}
}

func lateBatchIsRejected(t *testing.T, db string) {
	const lease = 300 * time.Millisecond
	frozen, other := join(t, db, lease), join(t, db, lease)
	frozen.commit(seeds(1), frontier.Share{})
	e := must(frozen.Take(t.Context(), "h0.test", 9, 9))[0]
	time.Sleep(2 * lease)
	if hosts := other.beat().Hosts; len(hosts) == 0 {
		t.Fatal("the host did not move")
	}
	if !frozen.finish(e, "late\n").Lease.Lost {
		t.Error("the late batch was accepted")
	}
	other.finish(must(other.Take(t.Context(), "h0.test", 9, 9))[0], "in time\n")
	if frozen.beat().Lease.Lost {
		t.Error("the woken worker cannot go on")
	}
	if got := export(t, db); got != "in time\n" {
		t.Errorf("export = %q", got)
	}
}

// relay passes connections on to the database. It gives each read from the
// client, and from the server, to a function that says whether to go on.
func relay(t *testing.T, db string, pass func(data []byte, fromServer bool) bool) string {
	u := must(url.Parse(db))
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), u.Host
	t.Cleanup(func() { _ = listener.Close() })
	pump := func(to, from net.Conn, fromServer bool) {
		defer func() { _ = to.Close() }()
		for buf := make([]byte, 1<<16); ; {
			n, err := from.Read(buf)
			if err != nil || !pass(buf[:n], fromServer) {
				return
			}
			_, _ = io.Copy(to, bytes.NewReader(buf[:n]))
		}
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream := must(net.Dial("tcp", server))
			go pump(upstream, client, false)
			go pump(client, upstream, true)
		}
	}()
	u.Host = listener.Addr().String()
	return u.String()
}

// A commit whose answer never arrives is not made twice.
func lostAnswer(t *testing.T, db string) {
	var armed atomic.Bool
	w := join(t, relay(t, db, func(data []byte, fromServer bool) bool {
		return !fromServer || !bytes.Contains(data, []byte("COMMIT\x00")) || !armed.Swap(false)
	}), 0)
	w.commit(seeds(1), frontier.Share{})
	e := must(w.Take(t.Context(), "h0.test", 9, 9))[0]
	armed.Store(true)
	update := w.finish(e, "once\n")
	if armed.Load() || update.Lease.Lost || update.Lease.Pages != 1 || export(t, db) != "once\n" {
		t.Errorf("still armed: %v, lease %+v, export %q", armed.Load(), update.Lease, export(t, db))
	}
}

// A worker that stops while it holds the crawl's lock does not stop the others.
func frozenInCommit(t *testing.T, db string) {
	var armed atomic.Bool
	holding, thaw := make(chan struct{}), make(chan struct{})
	frozen := join(t, relay(t, db, func(data []byte, fromServer bool) bool {
		if fromServer && bytes.Contains(data, []byte("BEGIN\x00")) && armed.Swap(false) {
			close(holding)
			<-thaw
		}
		return true
	}), 0)
	other := join(t, db, 0)
	frozen.commit(seeds(1), frontier.Share{})
	e := must(frozen.Take(t.Context(), "h0.test", 9, 9))[0]
	armed.Store(true)
	var wg sync.WaitGroup
	wg.Go(func() { frozen.finish(e, "once\n") })
	<-holding
	other.beat()
	close(thaw)
	if wg.Wait(); export(t, db) != "once\n" {
		t.Errorf("export = %q", export(t, db))
	}
}

func disagreements(t *testing.T, db string) {
	first, second := join(t, db, 0), join(t, db, 0)
	limits := frontier.Limits{MaxDepth: frontier.Unlimited, MaxPages: 10}
	first.commit(frontier.Batch{Settings: frontier.Settings{"--scope": "any"}}, frontier.Share{Limits: limits})
	for flag, b := range map[string]frontier.Batch{
		"--scope":     {Settings: frontier.Settings{}, Share: &frontier.Share{Limits: limits}},
		"--max-pages": {Settings: frontier.Settings{"--scope": "any"}},
	} {
		if _, err := second.Commit(t.Context(), &b); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("a worker with another %s: %v", flag, err)
		}
	}
}

func connectionErrors(t *testing.T, db string) {
	closed := must(net.Listen("tcp", "127.0.0.1:0"))
	_ = closed.Close()
	for url, want := range map[string]string{
		strings.Replace(db, pgtest.Password, "s3cret", 1):           "password authentication failed",
		strings.Replace(db, "/postgres?", "/absent?", 1):            `"absent" does not exist`,
		"postgres://u:s3cret@" + closed.Addr().String() + "/crawls": "refused",
		"postgres://u:s3cret/x@127.0.0.1/crawls":                    "percent-encode",
	} {
		_, err := postgres.Open(t.Context(), url, postgres.Options{})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "s3cret") ||
			strings.Contains(text, pgtest.Password) || strings.Contains(text, "\n") {
			t.Errorf("error %q, want one line with %q and no password", text, want)
		}
	}
}

func newerFormat(t *testing.T, db string) {
	conn := must(pgx.Connect(t.Context(), db))
	defer func() { _ = conn.Close(t.Context()) }()
	must(conn.Exec(t.Context(), `UPDATE pipecrawl_format SET version = version + 1`))
	if _, err := postgres.Open(t.Context(), db, postgres.Options{}); err == nil || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("error %v, want one that names format 3", err)
	}
}
