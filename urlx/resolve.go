package urlx

import (
	"bytes"
	"errors"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"

	"github.com/pipecrawl/pipecrawl/internal/eight"
)

// ErrAboveRoot is the error for a reference that [Base.SkipAboveRoot] refuses.
var ErrAboveRoot = errors.New(`".." climbs above the root`)

// A Base resolves references against one URL, as the WHATWG URL standard does.
// It is not safe for concurrent use. The zero Base resolves absolute URLs only.
type Base struct {
	// Query is the charset of the page, in which browsers encode the query of
	// an http(s) link. Nil means UTF-8. Paths and fragments are always UTF-8.
	Query encoding.Encoding
	// SkipAboveRoot makes an http(s) reference whose ".." climbs above the
	// root fail with ErrAboveRoot. Browsers stop at the root.
	SkipAboveRoot bool

	url string // with no fragment, if it is http(s)

	// Prefixes of url, set only if it is http(s). Each ends after the part that it is named for.
	scheme, authority, directory, path string

	parsed *whatwg.Url // of a base that is not http(s), once a reference has needed it
}

// NewBase returns the Base for a serialised URL.
func NewBase(url string) Base {
	b := Base{url: url} // without its fragment, an opaque path could end in a space and lose that
	if _, _, end := authority(b.url); IsHTTP(b.url) && strings.HasPrefix(b.url[end:], "/") {
		b.url = before(url, '#')
		b.scheme, b.authority, b.path = before(b.url, ':'), b.url[:end], before(b.url, '?')
		b.directory = directory(b.path)
	}
	return b
}

// Resolve returns the serialised URL that ref stands for, with its fragment.
// The result shares no memory with ref. An error says what is wrong, and does
// not repeat ref.
//
// Unlike the standard, it refuses more than 2 KiB of host and userinfo, or
// before the query of a URL such as ftp://, whose path is not http(s) or opaque.
func (b *Base) Resolve(ref string) (string, error) {
	var buf [256]byte
	u, err := b.AppendResolve(buf[:0], ref)
	return string(u), err
}

// AppendResolve is like [Base.Resolve], but appends the URL to dst. It does not
// allocate for ordinary references. On error it returns dst as it was.
func (b *Base) AppendResolve(dst []byte, ref string) ([]byte, error) {
	out, err := b.resolve(dst, tidy(ref))
	if err != nil {
		return dst, err
	}
	return out, nil
}

// resolve is a shortcut past the full parser, which takes microseconds and is
// quadratic in a path's segments. It leaves odd hosts and rare schemes to that
// parser, and tests hold the two equal.
func (b *Base) resolve(dst []byte, ref string) ([]byte, error) {
	n := schemeLen(ref)
	if n == 0 {
		if b.scheme == "" {
			return b.appendParsed(dst, ref)
		}
		return b.appendRelative(dst, ref)
	}
	scheme, rest := strings.ToLower(ref[:n]), ref[n+1:]
	switch scheme {
	case b.scheme:
		return b.appendRelative(dst, rest)
	case "http", "https":
		return b.appendAbsolute(dst, scheme, rest)
	case "file", "ftp", "ws", "wss":
		return b.appendParsed(dst, ref)
	}
	if strings.HasPrefix(rest, "/") {
		return b.appendParsed(dst, ref)
	}
	return appendOpaque(append(append(dst, scheme...), ':'), rest), nil
}

// tidy removes controls and spaces from the ends of s, and tabs and newlines from all of it.
func tidy(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	if eight.Plain(s, 0, 0) || span(s, ignored) == len(s) {
		return s
	}
	kept := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		if classes[c]&ignored == 0 {
			kept = append(kept, c)
		}
	}
	return string(kept)
}

func isSlash(c byte) bool { return c == '/' || c == '\\' }

// appendRelative resolves a reference with no scheme against an http(s) base.
func (b *Base) appendRelative(dst []byte, ref string) ([]byte, error) {
	root := len(dst) + len(b.authority)
	switch {
	case ref == "" || ref[0] == '#':
		return b.appendTail(append(dst, b.url...), ref), nil
	case ref[0] == '?':
		return b.appendTail(append(dst, b.path...), ref), nil
	case !isSlash(ref[0]):
		dir := b.directory
		for ; strings.HasPrefix(ref, "../") && len(dir) > len(b.authority)+len("/"); ref = ref[len("../"):] {
			dir = directory(dir[:len(dir)-1])
		}
		return b.appendPath(append(dst, dir...), root, ref)
	case len(ref) > 1 && isSlash(ref[1]):
		return b.appendAbsolute(dst, b.scheme, ref)
	}
	return b.appendPath(append(append(dst, b.authority...), '/'), root, ref[1:])
}

// appendAbsolute resolves an http(s) URL, given what follows its scheme.
func (b *Base) appendAbsolute(dst []byte, scheme, rest string) ([]byte, error) {
	for rest != "" && isSlash(rest[0]) {
		rest = rest[1:]
	}
	n := span(rest, endsSegment)
	dst, err := appendRoot(dst, scheme, rest[:n])
	if err != nil {
		return nil, err
	}
	if n < len(rest) && isSlash(rest[n]) {
		n++
	}
	return b.appendPath(dst, len(dst)-1, rest[n:])
}

// appendPath appends a relative path and what follows it to dst, which ends in
// a slash, and whose path starts at root.
func (b *Base) appendPath(dst []byte, root int, ref string) ([]byte, error) {
	for {
		n := span(ref, endsSegment|escPath)
		plain := n == len(ref) || classes[ref[n]]&endsSegment != 0
		if !plain {
			n += span(ref[n:], endsSegment)
		}
		segment, more := ref[:n], n < len(ref) && isSlash(ref[n])
		switch dots(segment) {
		case 1:
		case 2:
			if len(dst)-1 > root {
				dst = dst[:bytes.LastIndexByte(dst[:len(dst)-1], '/')+1]
			} else if b.SkipAboveRoot {
				return nil, ErrAboveRoot
			}
		default:
			if plain {
				dst = append(dst, segment...)
			} else {
				dst = appendEscaped(dst, segment, escPath)
			}
			if more {
				dst = append(dst, '/')
			}
		}
		if !more {
			return b.appendTail(dst, ref[n:]), nil
		}
		ref = ref[n+1:]
	}
}

// dots returns how many dots, escaped or not, make up segment, or 0 if it has more than dots.
func dots(segment string) (n int) {
	for ; segment != ""; n++ {
		switch {
		case segment[0] == '.':
			segment = segment[1:]
		case len(segment) > 2 && segment[:2] == "%2" && segment[2]|0x20 == 'e':
			segment = segment[3:]
		default:
			return 0
		}
	}
	return n
}

// appendTail appends what follows an http(s) path: a query, a fragment, both or neither.
func (b *Base) appendTail(dst []byte, tail string) []byte {
	if strings.HasPrefix(tail, "?") {
		query := before(tail, '#')
		dst, tail = appendQueryIn(dst, query, b.Query), tail[len(query):]
	}
	return appendEscaped(dst, tail, escFragment)
}

// appendOpaque appends what follows a scheme such as mailto.
func appendOpaque(dst []byte, rest string) []byte {
	target := before(rest, '#')
	path := before(target, '?')
	dst = appendEscaped(dst, path, escOpaque)
	dst = appendEscaped(dst, target[len(path):], escOtherQuery)
	return appendEscaped(dst, rest[len(target):], escFragment)
}
