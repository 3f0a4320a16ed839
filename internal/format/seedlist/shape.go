package seedlist

import (
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isURL reports whether s is meant as a URL, valid or not: it has a scheme, or
// starts with what can only be a host. Words, numbers, dates, times and e-mail
// addresses are not, though a URL parser would make hosts of them.
func isURL(s string) bool {
	if hasScheme(s) {
		return true
	}
	host := authority(strings.TrimPrefix(s, "//"))
	if i := strings.LastIndexByte(host, '@'); i >= 0 {
		user, _, ok := strings.Cut(host[:i], ":")
		if !ok || strings.EqualFold(user, "mailto") || strings.ContainsFunc(host, isBlank) {
			return false
		}
		host = host[i+1:]
	}
	if strings.HasPrefix(host, "[") {
		address, _, _ := strings.Cut(host[1:], "]")
		return isAddress(address)
	}
	name, port, hasPort := strings.Cut(host, ":")
	if hasPort && (port == "" || strings.Trim(port, "0123456789") != "") || strings.ContainsFunc(name, notInName) {
		return false
	}
	name = strings.TrimSuffix(name, ".")
	dot := strings.LastIndexByte(name, '.')
	if c, size := utf8.DecodeRuneInString(name[dot+1:]); !unicode.IsLetter(c) {
		return isAddress(name)
	} else if dot > 0 && len(name[dot+1:]) > size {
		return true
	}
	return hasPort || strings.EqualFold(name, "localhost")
}

func isAddress(s string) bool {
	_, err := netip.ParseAddr(s)
	return err == nil
}

func notInName(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !unicode.IsMark(c) && c != '.' && c != '-' && c != '_'
}

func hasScheme(s string) bool { return len(afterScheme(s)) < len(s) }

// afterScheme returns s without its "scheme://", if it has one.
func afterScheme(s string) string {
	scheme, rest, ok := strings.Cut(s, "://")
	if !ok || scheme == "" || strings.ContainsFunc(scheme, func(c rune) bool { return !unicode.IsLetter(c) }) {
		return s
	}
	return rest
}

// authority returns s up to its path, query or fragment.
func authority(s string) string {
	if i := strings.IndexAny(s, "/?#"); i >= 0 {
		return s[:i]
	}
	return s
}
