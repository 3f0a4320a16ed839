package urlx

import (
	"net/netip"
	"slices"
	"strings"
)

// A Zone is where a response comes from. Zones combine with |, as the set of
// places that a request may go.
type Zone uint8

// The zones.
const (
	Public    Zone = 1 << iota // the internet
	Private                    // loopback, and networks that the internet does not route to
	LinkLocal                  // link-local addresses, where clouds keep their metadata services
	Folder                     // local files, served under a base URL

	Anywhere = Public | Private | LinkLocal | Folder
)

// String names the zones in z, such as "public" or "private|link-local", or is "none".
func (z Zone) String() string {
	var names []string
	for i, name := range []string{"public", "private", "link-local", "folder"} {
		if z&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "none"
	}
	return strings.Join(names, "|")
}

// Address ranges. They are never written again.
var (
	// Link-local ranges, and the metadata services that lie outside them.
	linkLocal = ranges(
		"169.254.0.0/16", "fe80::/10",
		"100.100.100.200/32",     // Alibaba
		"168.63.129.16/32",       // Azure
		"192.0.0.192/32",         // Oracle
		"fd00:c1::a9fe:a9fe/128", // Oracle
		"fd00:ec2::/32",          // AWS
		"fd20:ce::254/128",       // Google
	)
	// IPv6 needs few entries, since all outside globalIPv6 is private.
	private = ranges(
		"0.0.0.0/8", "10.0.0.0/8", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16",
		"100.64.0.0/10",                // carrier-grade NAT
		"192.0.0.0/24",                 // protocol assignments
		"198.18.0.0/15", "2001:2::/48", // benchmarking
		"224.0.0.0/3", // multicast, reserved and broadcast
		"2001::/32",   // Teredo tunnels
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

func ranges(prefixes ...string) (parsed []netip.Prefix) {
	for _, p := range prefixes {
		parsed = append(parsed, netip.MustParsePrefix(p))
	}
	return parsed
}

// ZoneOf returns Public, Private or LinkLocal for an address. An IPv4-mapped,
// NAT64 or 6to4 address has the zone of the IPv4 address in it. The ranges for
// documentation are Public, and the zero Addr is Private.
func ZoneOf(a netip.Addr) Zone {
	a = a.WithZone("").Unmap()
	switch b := a.As16(); {
	case nat64.Contains(a):
		a = netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(a):
		a = netip.AddrFrom4([4]byte(b[2:]))
	}
	has := func(p netip.Prefix) bool { return p.Contains(a) }
	switch {
	case slices.ContainsFunc(linkLocal, has):
		return LinkLocal
	case slices.ContainsFunc(private, has), !a.Is4() && !globalIPv6.Contains(a):
		return Private
	}
	return Public
}

// HostZone returns the zone that the text of u's host shows: that of an IP
// address, or Private for localhost and names under it. For any other name it
// returns 0, since only DNS can tell.
func HostZone(u string) Zone {
	name := strings.TrimSuffix(Hostname(u), ".")
	if a, ok := literal(name); ok {
		return ZoneOf(a)
	}
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return Private
	}
	return 0
}

// literal returns the address that hostname spells. It spares most names the
// error that netip allocates.
func literal(hostname string) (netip.Addr, bool) {
	if hostname == "" || !isDigit(hostname[len(hostname)-1]) && !strings.Contains(hostname, ":") {
		return netip.Addr{}, false
	}
	a, err := netip.ParseAddr(hostname)
	return a, err == nil
}
