package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

const (
	dnsCacheSize = 16_384
	dnsCacheTime = time.Minute
)

// A resolver looks names up, one lookup at a time for each, and remembers
// addresses and missing names for a short time.
type resolver struct {
	life    context.Context
	timeout time.Duration
	lookup  func(ctx context.Context, host string) ([]netip.Addr, error)
	cache   *lru.Cache[string, answer]
	flights singleflight.Group
}

type answer struct {
	ips     []netip.Addr
	err     error
	expires time.Time
}

func newResolver(life context.Context, lookup func(context.Context, string) ([]netip.Addr, error), timeout time.Duration) *resolver {
	if lookup == nil {
		lookup = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	cache, _ := lru.New[string, answer](dnsCacheSize) // fails only for a size below 1
	return &resolver{life: life, timeout: timeout, lookup: lookup, cache: cache}
}

// resolve returns at least one address, or an error. The caller must not change the slice.
func (r *resolver) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip.Unmap()}, nil
	}
	if host == "localhost" || underLocalhost(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	flight := r.flights.DoChan(host, func() (any, error) {
		a, ok := r.cache.Get(host)
		if !ok || time.Now().After(a.expires) {
			a = r.ask(host)
		}
		return a.ips, a.err
	})
	select {
	case result := <-flight:
		return result.Val.([]netip.Addr), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ask makes a lookup. Several requests may wait for it, so it ends with none of them.
func (r *resolver) ask(host string) answer {
	ctx, cancel := context.WithTimeout(r.life, r.timeout)
	defer cancel()
	ips, err := r.lookup(ctx, host)
	a := answer{expires: time.Now().Add(dnsCacheTime)}
	dnsErr, _ := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil && len(ips) > 0:
		for _, ip := range ips {
			a.ips = append(a.ips, ip.Unmap())
		}
	case err == nil || dnsErr != nil && dnsErr.IsNotFound:
		a.err = &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	case ctx.Err() != nil:
		return answer{err: ctx.Err()}
	case dnsErr != nil:
		return answer{err: err}
	default:
		return answer{err: &net.DNSError{Name: host, Err: err.Error(), UnwrapErr: err}}
	}
	r.cache.Add(host, a)
	return a
}

// underLocalhost reports whether host is one of the names that RFC 6761 keeps for loopback.
func underLocalhost(host string) bool {
	return host == "localhost." || strings.HasSuffix(strings.TrimSuffix(host, "."), ".localhost")
}
