//go:build unix

package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage/frontier/postgres"
)

const (
	clusterHosts = 6
	clusterPages = 20
	crawlDelay   = 300 * time.Millisecond
	// The sites see a request a little after it was sent, and not always equally late.
	jitter = 180 * time.Millisecond
)

// A cluster is a crawl in PostgreSQL, of sites that link to one another.
type cluster struct {
	t     *testing.T
	state []string
	sites []*sitetest.Site
	quick atomic.Bool // the sites ask for no delay
}

func newCluster(t *testing.T, db *pgtest.Cluster) *cluster {
	c := &cluster{t: t, state: []string{"--state", db.URL, "--crawl", t.Name()}, sites: make([]*sitetest.Site, clusterHosts)}
	ready := make(chan struct{})
	defer close(ready)
	for i := range c.sites {
		c.sites[i] = sitetest.Serve(t, sitetest.Routes{
			"/robots.txt": func(w http.ResponseWriter, r *http.Request) {
				if !c.quick.Load() {
					sitetest.Text(fmt.Sprintf("User-agent: *\nCrawl-delay: %v", crawlDelay.Seconds()))(w, r)
				}
			},
			"*": sitetest.Slow(10*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
				<-ready
				sitetest.Tree(clusterPages)(w, r)
				_, _ = fmt.Fprintf(w, `<a href="%s%s"></a><a href="http://outside.test/"></a>`, c.sites[(i+1)%clusterHosts].URL, r.URL.Path)
			}),
		})
	}
	return c
}

func (c *cluster) seeds() (urls []string) {
	for _, site := range c.sites {
		urls = append(urls, site.URL)
	}
	return urls
}

func (c *cluster) worker(args ...string) *process {
	return launch(c.t, slices.Concat(c.state, []string{"--per-host", "1"}, args)...)
}

func (c *cluster) command(args ...string) *process { return launch(c.t, append(args, c.state...)...) }

func (c *cluster) requests() (n int) {
	for _, site := range c.sites {
		n += len(site.Fetched())
	}
	return n
}

// awaitWork waits until each worker has committed pages.
func awaitWork(t *testing.T, workers ...*process) {
	for _, w := range workers {
		eventually(t, "a worker's records", func() bool { return strings.Count(w.stdout.String(), "\n") >= 3 })
	}
}

// verify holds the export to a crawl by one process, and the sites' logs to the limits.
func (c *cluster) verify(args ...string) []string {
	c.t.Helper()
	for _, site := range c.sites {
		times := site.Times()
		for i := range times {
			for j := range i {
				if took := times[i].Sub(times[j]); took < time.Duration(i-j)*crawlDelay-jitter {
					c.t.Errorf("%s had %d more requests within %v", site.URL, i-j, took)
				}
			}
		}
		if site.Peak() > 1 {
			c.t.Errorf("%s had %d requests at once", site.URL, site.Peak())
		}
	}
	c.quick.Store(true)
	got, want := c.command("export").exits(0).urls(), launch(c.t, append(c.seeds(), args...)...).exits(0).urls()
	if !slices.Equal(got, want) {
		c.t.Errorf("the export has %d records, and a crawl by one process %d:\n%v\n%v", len(got), len(want), got, want)
	}
	return got
}

func committed(workers ...*process) (urls []string) {
	for _, w := range workers {
		urls = append(urls, w.exits(0).urls()...)
	}
	slices.Sort(urls)
	return urls
}

func TestCluster(t *testing.T) {
	db := pgtest.ForTest(t)
	scenes := map[string]func(*testing.T, *cluster){
		"default pace": func(t *testing.T, c *cluster) {
			first, second := c.command(c.seeds()...), c.command()
			awaitWork(t, first, second)
			if said := c.worker().exits(exitFailed).stderr.String(); !strings.Contains(said, "--per-host") {
				t.Errorf("a worker with its own limit was told: %s", said)
			}
			if printed, want := committed(first, second), c.verify(); !slices.Equal(printed, want) {
				t.Errorf("the workers printed %d records of %d", len(printed), len(want))
			}
		},
		"late join": func(t *testing.T, c *cluster) {
			follower, early := c.command("export", "--follow"), c.worker()
			first := c.worker(c.seeds()...)
			awaitWork(t, first, early)
			late, differing := c.worker(), map[string]*process{} // all at once, while the crawl is sure to be running
			for _, flag := range []string{"--assets", "--max-pages=5", "--delay=1s"} {
				differing[flag] = c.worker(flag)
			}
			awaitWork(t, late)
			if status := c.command("status").exits(0).stdout.String(); !strings.Contains(status, "3 workers running") {
				t.Errorf("status:\n%s", status)
			}
			for flag, worker := range differing {
				if said := worker.exits(exitFailed).stderr.String(); !strings.Contains(said, strings.Split(flag, "=")[0]) {
					t.Errorf("a worker with %s was told: %s", flag, said)
				}
			}
			early.signal(syscall.SIGINT)
			printed := slices.Sorted(slices.Values(append(early.exits(exitInterrupted).urls(), committed(first, late)...)))
			requests := c.requests()
			if all := c.verify(); !slices.Equal(printed, all) || !slices.Equal(follower.exits(0).urls(), all) || requests != len(all) {
				t.Errorf("%d records, %d printed, %d followed, %d requests", len(all), len(printed), len(follower.urls()), requests)
			}
			c.worker().exits(0) // the crawl is over
		},
		"kill": func(t *testing.T, c *cluster) {
			killed, other := c.worker(c.seeds()...), c.worker(c.seeds()...)
			awaitWork(t, killed, other)
			killed.signal(syscall.SIGKILL)
			killed.exits(-1)
			other.exits(0)
			c.verify()
		},
		"freeze": func(t *testing.T, c *cluster) {
			frozen, other := c.worker(c.seeds()...), c.worker(c.seeds()...)
			awaitWork(t, frozen, other)
			frozen.signal(syscall.SIGSTOP)
			time.Sleep(postgres.DefaultLease)
			before := strings.Count(other.stdout.String(), "\n")
			eventually(t, "the takeover", func() bool { return strings.Count(other.stdout.String(), "\n") > before+5 })
			frozen.signal(syscall.SIGCONT)
			if printed := committed(frozen, other); !slices.Equal(printed, c.verify()) || !strings.Contains(frozen.stderr.String(), "taken over") {
				t.Errorf("the workers printed %d records; the frozen one said:\n%s", len(printed), &frozen.stderr)
			}
		},
		"depth": func(_ *testing.T, c *cluster) {
			args := append(c.seeds(), "--max-depth", "2", "--skips")
			committed(c.worker(args...), c.worker(args...), c.worker(args...))
			c.verify("--max-depth", "2", "--skips")
		},
		"pages": func(t *testing.T, c *cluster) {
			args := append(c.seeds(), "--max-pages", "77")
			printed := committed(c.worker(args...), c.worker(args...), c.worker(args...))
			if exported := c.command("export").exits(0).urls(); len(printed) != 77 || len(exported) != 77 || c.requests() != 77 {
				t.Errorf("%d printed, %d exported, %d requests", len(printed), len(exported), c.requests())
			}
			committed(c.worker(), c.worker()) // with the budget lifted
			c.verify()
		},
	}
	for name, scene := range scenes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scene(t, newCluster(t, db))
		})
	}
	t.Run("restart", func(t *testing.T) {
		t.Parallel()
		db := pgtest.ForTest(t)
		c := newCluster(t, db)
		one, two := c.worker(c.seeds()...), c.worker(c.seeds()...)
		awaitWork(t, one, two)
		if err := db.Crash(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the workers to notice", func() bool { return strings.Contains(one.stderr.String(), "waiting for PostgreSQL") })
		if err := db.Resume(); err != nil {
			t.Fatal(err)
		}
		if printed := committed(one, two); !slices.Equal(printed, c.verify()) {
			t.Errorf("the workers printed %d records", len(printed))
		}
	})
}
