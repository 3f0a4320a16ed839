package transport

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// A host's addresses are tried in turn, each with a head start on the next (RFC 8305).
const (
	maxAttempts = 6
	headStart   = 250 * time.Millisecond
)

// attemptOrder picks the addresses within reach, alternating between IPv6 and
// IPv4 and starting as the resolver did.
func attemptOrder(all []netip.Addr, reach urlx.Zone) []netip.Addr {
	var first, second, order []netip.Addr
	for _, ip := range all {
		switch {
		case urlx.ZoneOf(ip)&reach == 0:
		case ip.Is4() == all[0].Is4():
			first = append(first, ip)
		default:
			second = append(second, ip)
		}
	}
	for len(first)+len(second) > 0 && len(order) < maxAttempts {
		if len(first) > 0 {
			order, first = append(order, first[0]), first[1:]
		}
		first, second = second, first
	}
	return order
}

// race returns the first connection that any of ips accepts, or else the first one's error.
func (d *dialer) race(ctx context.Context, ips []netip.Addr, port string) (net.Conn, netip.Addr, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		ip   netip.Addr
		conn net.Conn
		err  error
	}
	ended := make(chan attempt)
	try := func(ip netip.Addr) {
		c, err := d.dial(ctx, "tcp", net.JoinHostPort(ip.String(), port))
		select {
		case ended <- attempt{ip, c, err}:
		case <-ctx.Done():
			if err == nil {
				_ = c.Close()
			}
		}
	}
	var firstErr error
	for started, failed := 0, 0; failed < len(ips); {
		var next <-chan time.Time
		if started < len(ips) {
			go try(ips[started])
			started++
			next = time.After(headStart)
		}
		select {
		case a := <-ended:
			if a.err == nil {
				return a.conn, a.ip, nil
			}
			if failed++; a.ip == ips[0] {
				firstErr = a.err
			}
		case <-next:
		case <-ctx.Done():
			return nil, netip.Addr{}, ctx.Err()
		}
	}
	return nil, netip.Addr{}, &net.OpError{Op: "dial", Net: "tcp", Err: firstErr}
}
