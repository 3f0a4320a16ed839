package urlx

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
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

// explain rewords an error of the full parser, whose own text is long and
// repeats the URL with its password.
func explain(err error) error {
	switch kind := whatwgerrors.Type(err); {
	case kind == whatwgerrors.MissingSchemeNonRelativeURL:
		return errors.New("no scheme, and no base to take one from")
	case kind == whatwgerrors.HostMissing, kind == whatwgerrors.InvalidCredentials:
		return errors.New("no host")
	case kind == whatwgerrors.PortInvalid, kind == whatwgerrors.PortOutOfRange:
		return errors.New("the port is not a number from 0 to 65535")
	case kind == whatwgerrors.DomainInvalidCodePoint, kind == whatwgerrors.HostInvalidCodePoint:
		return errors.New("the host has a space or another character that no host may have")
	case strings.Contains(string(kind), "IPv6"):
		return errors.New("the host is not a valid IPv6 address")
	case strings.Contains(string(kind), "IPv4"):
		return errors.New("the host ends in a number but is not a valid IPv4 address")
	}
	return errors.New("the host is not a valid domain name")
}
