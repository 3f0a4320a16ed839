package urlx

import (
	"net/netip"
	"strings"
	"testing"
)

func TestZoneOf(t *testing.T) {
	for want, addresses := range map[Zone]string{
		Public: `1.2.3.4 172.32.0.1 100.128.0.1 192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 2600::1
			::ffff:1.2.3.4 64:ff9b::1.2.3.4 2002:102:304::1`,
		Private: `0.0.0.0 0.1.2.3 127.9.9.9 10.0.0.1 172.31.0.1 192.168.0.1 100.64.0.1 198.19.0.1 224.0.0.1 240.0.0.1
			255.255.255.255 :: ::1 fd12::1 fec0::1 ff02::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::127.0.0.1 64:ff9b:1::1
			2002:c0a8:1::1 2001::1`,
		LinkLocal: `169.254.169.254 fe80::1 fe80::1%eth0 ::ffff:169.254.0.1 64:ff9b::169.254.0.1 2002:a9fe:1::
			100.100.100.200 168.63.129.16 fd00:ec2::254`,
	} {
		for a := range strings.FieldsSeq(addresses) {
			if got := ZoneOf(netip.MustParseAddr(a)); got != want {
				t.Errorf("ZoneOf(%s) = %v, want %v", a, got, want)
			}
		}
	}
	if got := ZoneOf(netip.Addr{}); got != Private {
		t.Errorf("the zero address is %v", got)
	}
}

func TestHostZone(t *testing.T) {
	for want, hosts := range map[Zone]string{
		0:         "a.test localhost.test notlocalhost 127.0.0.1.test node1 127.0.0.1@a.test",
		Public:    "192.0.2.1 [2001:db8::a]:81",
		Private:   "LOCALHOST:81 localhost. a.localhost 2130706433 0x7f.1 127.0.0.1. 0 [::] [::ffff:10.0.0.10] a.test@10.0.0.1",
		LinkLocal: "169.254.0.1 [fe80::a]",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if got := HostZone(mustParse(t, "http://"+host)); got != want {
				t.Errorf("HostZone of %s = %v, want %v", host, got, want)
			}
		}
	}
}

func TestZoneString(t *testing.T) {
	for z, want := range map[Zone]string{0: "none", Private: "private", Anywhere: "public|private|link-local|folder"} {
		if got := z.String(); got != want {
			t.Errorf("String = %q, want %q", got, want)
		}
	}
}
