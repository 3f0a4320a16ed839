package urlx

import (
	"net/netip"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// appendRoot appends the serialised form of scheme://authority/.
func appendRoot(dst []byte, scheme, authority string) ([]byte, error) {
	name, port, hasPort := strings.Cut(authority, ":")
	if !isPlainHost(name) || hasPort && !isPlainPort(port) {
		return appendHref(dst, whatwg.Parse, scheme+"://"+authority+"/")
	}
	dst = append(append(dst, scheme...), "://"...)
	return append(append(dst, authority...), '/'), nil
}

// isPlainHost reports whether name is sure to be valid and serialised already.
func isPlainHost(name string) bool {
	last := 0 // where the last label starts
	for i := range len(name) {
		switch c := name[i]; {
		case c-'a' < 26 || isDigit(c):
		case c == '.':
			last = i + 1
		case c != '-' || strings.HasSuffix(name[:i], "xn-"):
			return false
		}
	}
	if last == len(name) {
		return false
	}
	if isLetter(name[last]) {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

// isPlainPort reports whether port is valid, serialised already, and no scheme's default.
func isPlainPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0' && port != "80" && port != "443"
}
