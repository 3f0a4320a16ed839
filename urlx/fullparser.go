package urlx

import (
	"errors"
	"strings"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// maxParsed bounds what the full parser reads before a query or fragment. It is
// quadratic there: 8 KiB take it 5 ms and 50 MB.
const maxParsed = 2 << 10

var errTooLong = errors.New("over 2 KiB in the host and userinfo, or in a path that is not http(s)")

func tooLong(s string) bool { return len(before(before(s, '#'), '?')) > maxParsed }

// appendParsed resolves ref with the full parser.
func (b *Base) appendParsed(dst []byte, ref string) ([]byte, error) {
	// An http(s) base gets here only with another scheme, on which it has no bearing.
	if b.scheme != "" || b.url == "" {
		return appendHref(dst, whatwg.Parse, ref)
	}
	if b.parsed == nil {
		if tooLong(b.url) {
			return nil, errTooLong
		}
		parsed, err := whatwg.Parse(b.url)
		if err != nil {
			return nil, explain(err)
		}
		b.parsed = parsed
	}
	return appendHref(dst, b.parsed.Parse, ref)
}

func appendHref(dst []byte, parse func(string) (*whatwg.Url, error), ref string) ([]byte, error) {
	if tooLong(ref) {
		return nil, errTooLong
	}
	u, err := parse(ref)
	if err != nil {
		return nil, explain(err)
	}
	return append(dst, u.Href(false)...), nil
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
