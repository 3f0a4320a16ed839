package pipecrawl_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// A node is one URL of a random web.
type node struct {
	status   int
	location string
	links    []string
	nofollow string
	gate     string           // where it sends a visitor who has not been there, to get a cookie
	fault    http.HandlerFunc // answers the first request
	latency  time.Duration
}

// A graph is a random web, whose robots.txt files forbid /3, and name it and /map as sitemaps.
type graph struct {
	seeds []string
	nodes map[string]*node

	mu     sync.Mutex
	served map[string]int // requests, faults aside
	bad    int            // faults and 404s
	found  int            // 302s
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newGraph(r *rand.Rand) *graph {
	g := &graph{seeds: numbered("http://h%d.test/0", 1+r.IntN(4)), nodes: map[string]*node{}, served: map[string]int{}}
	size := 4 + r.IntN(20)
	on := func(host int) string { return fmt.Sprintf("http://h%d.test/%d", host, r.IntN(size)) }
	for host := range g.seeds {
		g.nodes[fmt.Sprintf("http://h%d.test/map", host)] = &node{status: 200, links: []string{on(host), on(host)}}
		for _, url := range numbered(fmt.Sprintf("http://h%d.test/%%d", host), size) {
			n := &node{status: pick(r, 200, 200, 200, 200, 200, 301, 302, 302, 404), latency: pick(r, 0, time.Millisecond, time.Second)}
			g.nodes[url] = n
			if r.IntN(6) == 0 {
				n.fault = pick(r, Status(500), Status(503), Status(429, "Retry-After", "3"), Slow(time.Hour, nil), func(http.ResponseWriter, *http.Request) {})
			}
			switch n.status {
			case 301, 302:
				n.location = on(r.IntN(len(g.seeds)))
			case 200:
				for range r.IntN(6) {
					n.links = append(n.links, on(r.IntN(len(g.seeds))))
				}
				if n.nofollow = on(host); r.IntN(8) == 0 {
					n.gate = url + "-gate"
					g.nodes[n.gate] = &node{status: 302, location: url}
				}
			}
		}
	}
	return g
}

func (g *graph) serve(w http.ResponseWriter, r *http.Request) {
	url := "http://" + r.Host + r.URL.Path
	n := g.nodes[url]
	time.Sleep(n.latency)
	g.mu.Lock()
	fault, gated := n.fault, n.gate != "" && g.served[n.gate] == 0
	if n.fault = nil; fault == nil && !gated {
		g.served[url]++
	}
	if fault != nil || n.status == 404 {
		g.bad++
	} else if n.status == 302 {
		g.found++
	}
	g.mu.Unlock()
	switch {
	case fault != nil:
		fault(w, r)
	case gated:
		Status(302, "Location", n.gate)(w, r)
	case strings.HasSuffix(url, "-gate"):
		Status(n.status, "Location", n.location, "Set-Cookie", "seen=1")(w, r)
	case strings.HasSuffix(url, "/map"):
		Text(strings.Join(n.links, "\n"))(w, r)
	case n.status != 200:
		Status(n.status, "Location", n.location)(w, r)
	default:
		body := fmt.Sprintf("<title>%s</title><a rel=nofollow href=%q></a>", url, n.nofollow)
		for _, link := range n.links {
			body += fmt.Sprintf("<a href=%q></a>", link)
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte(body))
	}
}

// depths is the model: the least depth of each URL that a crawl must request.
func (g *graph) depths(maxDepth int, sitemaps bool) map[string]int {
	depths := map[string]int{}
	var visit func(url string, depth int)
	visit = func(url string, depth int) {
		if old, seen := depths[url]; url == "" || strings.HasSuffix(url, "/3") || depth > maxDepth || seen && old <= depth {
			return
		}
		depths[url] = depth
		n := g.nodes[url]
		visit(n.location, depth)
		visit(n.gate, depth)
		for _, link := range n.links {
			visit(link, depth+1)
		}
	}
	for _, seed := range g.seeds {
		if visit(seed, 0); sitemaps {
			visit(strings.TrimSuffix(seed, "0")+"map", 0)
		}
	}
	return depths
}

// trickle sends the seeds a second apart.
func trickle(seeds []string) <-chan string {
	c := make(chan string)
	go func() {
		defer close(c)
		for _, seed := range seeds {
			c <- seed
			time.Sleep(time.Second)
		}
	}()
	return c
}

func TestRandomWebs(t *testing.T) {
	for seed := range uint64(200) {
		onFakeClock(t, fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			mode := pick(r, "plain", "budget", "late seeds", "raised budget", "stopped")
			g := newGraph(r)
			w := newWeb(withRobots("User-agent: *\nDisallow: /3$\nSitemap: /3\nSitemap: /map", g.serve))
			cfg := pipecrawl.Config{
				Seeds: g.seeds, Transport: w, Store: frontier.NewMemory(), Concurrency: pick(r, 1, 3, 64), PerHost: pick(r, 1, 2, 4),
				Delay: pick(r, 0, 0, 300*time.Millisecond), MaxDepth: new(pick(r, 0, 1, 2, 4, frontier.Unlimited, frontier.Unlimited)),
				Sitemaps: r.IntN(3) == 0,
			}
			want := g.depths(*cfg.MaxDepth, cfg.Sitemaps)
			var earlier result
			resumed := mode == "raised budget" || mode == "stopped"
			if resumed {
				cfg.Store = durable{cfg.Store}
			}
			switch mode {
			case "budget":
				cfg.MaxPages = 1 + r.IntN(len(want)+1)
			case "late seeds":
				cfg.Seeds, cfg.MoreSeeds = nil, trickle(g.seeds)
			case "raised budget":
				first := cfg
				first.MaxPages = 1 + r.IntN(len(want))
				earlier = crawl(t, first)
			case "stopped":
				earlier = crawl(t, cfg, func(p *pipecrawl.Pipeline) error {
					time.AfterFunc(time.Duration(r.IntN(3000))*time.Millisecond, func() { p.Stats(); p.Stop() })
					return nil
				})
			}
			got := crawl(t, cfg)
			for url, p := range earlier.pages {
				equal(t, url+" is in both runs", got.pages[url] != nil, false)
				got.pages[url] = p
			}

			probes := 0
			if cfg.MaxPages > 0 && cfg.MaxPages < len(want) {
				equal(t, "pages", len(got.pages), cfg.MaxPages)
				equal(t, "end", got.stats.End, frontier.EndMaxPages)
			} else {
				equal(t, mode+": pages", got.urls(""), slices.Sorted(maps.Keys(want)))
				for url, p := range got.pages {
					if resumed && p.Location != "" && g.served[url] == 2 { // the first run ended while it waited for its target
						g.served[url]--
					}
					if p.Status == 200 && g.served[url] > 1 { // it was a witness
						probes, g.served[url] = probes+g.served[url]-1, 1
					}
					equal(t, "status and answers of "+url, []int{p.Status, g.served[url]}, []int{g.nodes[url].status, 1})
					if *cfg.MaxDepth != frontier.Unlimited {
						equal(t, "depth of "+url, p.Depth, want[url])
					}
				}
			}
			equal(t, "probes without three bad answers or two temporary redirects each", probes > g.bad/3+g.found/2, false)
			equal(t, "pages counted", got.stats.TotalPages(), len(got.pages))
			equal(t, "too many requests at once", w.peak[""] > cfg.Concurrency, false)
			for host, starts := range w.starts {
				if w.peak[host] > cfg.PerHost || len(starts) > 1 && slices.Min(gaps(starts)) < cfg.Delay {
					t.Errorf("%s had %d requests at once, and the gaps %v", host, w.peak[host], gaps(starts))
				}
			}
		})
	}
}
