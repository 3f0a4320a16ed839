package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestGuard(t *testing.T) {
	const public, private, linkLocal = urlx.Public, urlx.Private, urlx.LinkLocal
	names := map[string]string{
		"public.test": "203.0.113.1", "private.test": "10.0.0.1", "mapped.test": "::ffff:10.0.0.1",
		"link.test": "169.254.1.1", "mixed.test": "10.0.0.1 203.0.113.1",
	}
	for _, tc := range []struct {
		host        string
		reach, from urlx.Zone
		dialled     string // empty: refused
	}{
		{"public.test", public, public, "203.0.113.1:80"},
		{"public.test", urlx.Folder, 0, ""},
		{"private.test", public, 0, ""},
		{"private.test:81", public | private, private, "10.0.0.1:81"},
		{"mapped.test", public, 0, ""},
		{"mixed.test", public, public, "203.0.113.1:80"},
		{"mixed.test", public | private, private, "10.0.0.1:80"},
		{"link.test", public | private, 0, ""},
		{"169.254.1.1", linkLocal, linkLocal, "169.254.1.1:80"},
		{"127.0.0.1", public, 0, ""},
		{"0.0.0.0", public, 0, ""},
		{"[::1]", public, 0, ""},
		{"[::ffff:7f00:1]", public, 0, ""},
		{"[2001:db8::1]", public, public, "[2001:db8::1]:80"},
		{"localhost.", public, 0, ""},
		{"app.localhost", public, 0, ""},
		{"app.localhost", private, private, "127.0.0.1:80"},
	} {
		n := &pipeNet{names: names}
		r := exchange(t.Context(), newClient(t, n.options()), Request{URL: "http://" + tc.host + "/", Reach: tc.reach})
		if r.body != tc.dialled || r.from != tc.from || tc.dialled == "" && (r.kind() != "private" || n.dials != nil) {
			t.Errorf("%+v: got zone %d, dials %v, error %v", tc, r.from, n.dials, r.err)
		}
	}
}

func TestGuardJudgesReusedConnections(t *testing.T) {
	n := &pipeNet{names: map[string]string{"private.test": "10.0.0.1", "mixed.test": "10.0.0.1 203.0.113.1"}}
	c := newClient(t, n.options())
	get(t, c, "http://private.test/")
	get(t, c, "http://mixed.test/")
	if r := exchange(t.Context(), c, Request{URL: "http://private.test/", Reach: urlx.Public}); r.kind() != "private" {
		t.Errorf("a private connection was reused: %v", r.err)
	}
	for range 2 {
		if r := exchange(t.Context(), c, Request{URL: "http://mixed.test/", Reach: urlx.Public}); r.body != "203.0.113.1:80" || r.from != urlx.Public {
			t.Errorf("answered by %q in zone %d: %v", r.body, r.from, r.err)
		}
	}
	if r := get(t, c, "http://private.test/"); r.from != urlx.Private || len(n.dials) != 3 {
		t.Errorf("zone %d after dials %v", r.from, n.dials)
	}
}

func TestGuardWithBase(t *testing.T) {
	c := newClient(t, Options{Base: alwaysOK})
	for host, want := range map[string]urlx.Zone{"a.test": urlx.Public, "10.0.0.1": 0, "a.localhost": 0} {
		r := exchange(t.Context(), c, Request{URL: "http://" + host + "/", Reach: urlx.Public})
		if r.from != want || (r.kind() == "private") != (want == 0) {
			t.Errorf("%s: zone %d, error %v", host, r.from, r.err)
		}
	}
}

func TestDeadAddressesCostLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &pipeNet{names: map[string]string{"a.test": "2001:db8::1 2001:db8::2 203.0.113.1 203.0.113.2"}}
		n.hook = func(ctx context.Context, addr string) error {
			if addr[0] == '[' {
				<-ctx.Done()
				return ctx.Err()
			}
			if addr == "203.0.113.1:80" {
				return errors.New("refused")
			}
			return nil
		}
		start := time.Now()
		r := get(t, newClient(t, n.options()), "http://a.test/")
		if r.body != "203.0.113.2:80" || time.Since(start) != 2*headStart {
			t.Errorf("reached %s after %v", r.body, time.Since(start))
		}
	})
}

func TestLookupsAreSharedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &pipeNet{names: map[string]string{"a.test": "203.0.113.1"}}
		r := newResolver(t.Context(), func(ctx context.Context, host string) ([]netip.Addr, error) {
			time.Sleep(time.Second)
			ips, err := n.lookup(ctx, host)
			if host == "flaky.test" {
				err = errors.New("server failure")
			}
			return ips, err
		}, time.Minute)
		round := func(want ...string) {
			t.Helper()
			n.asked = nil
			var wg sync.WaitGroup
			for _, host := range slices.Repeat([]string{"a.test", "flaky.test", "missing.test", "x.localhost"}, 5) {
				wg.Go(func() { _, _ = r.resolve(t.Context(), host) })
			}
			wg.Wait()
			if slices.Sort(n.asked); !slices.Equal(n.asked, want) {
				t.Errorf("looked up %v, want %v", n.asked, want)
			}
		}
		round("a.test", "flaky.test", "missing.test")
		round("flaky.test")
		time.Sleep(dnsCacheTime)
		round("a.test", "flaky.test", "missing.test")
	})
}

// The bubble also fails the test if any goroutine is left.
func TestStalledConnectingEnds(t *testing.T) {
	for _, u := range []string{"http://lookup.test/", "http://203.0.113.1/", "https://203.0.113.2/"} {
		for _, closing := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				c := newClient(t, Options{
					Timeout: 5 * time.Second,
					Lookup: func(ctx context.Context, _ string) ([]netip.Addr, error) {
						<-ctx.Done()
						return nil, ctx.Err()
					},
					Dial: func(ctx context.Context, _, addr string) (net.Conn, error) {
						if strings.HasSuffix(addr, ":443") {
							silent, _ := net.Pipe()
							return silent, nil
						}
						<-ctx.Done()
						return nil, ctx.Err()
					},
				})
				start, wait, kind := time.Now(), 5*time.Second, "timeout"
				if closing {
					wait, kind = time.Second, "network"
					time.AfterFunc(wait, c.Close)
				}
				r := exchange(t.Context(), c, Request{URL: u, Reach: urlx.Public})
				if r.kind() != kind || time.Since(start) != wait {
					t.Errorf("%s, closing %v: %v after %v", u, closing, r.err, time.Since(start))
				}
			})
		}
	}
}
