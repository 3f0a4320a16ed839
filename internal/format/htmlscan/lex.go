package htmlscan

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// class is a set of kinds of byte.
type class uint8

const (
	space class = 1 << iota
	letter
	digit
	slash
	equals
	greater

	endsName = space | slash | greater
)

const whitespace = " \t\n\f\r"

var classes = func() (t [256]class) {
	for c, members := range map[class]string{
		space:   whitespace,
		letter:  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
		digit:   "0123456789",
		slash:   "/",
		equals:  "=",
		greater: ">",
	} {
		for _, b := range []byte(members) {
			t[b] |= c
		}
	}
	return t
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

// The functions that search b from offset i return len(b) when they find nothing.

// while finds the first byte outside c.
func while(b []byte, i int, c class) int {
	for i < len(b) && is(b[i], c) {
		i++
	}
	return i
}

// until finds the first byte in c.
func until(b []byte, i int, c class) int {
	for i < len(b) && !is(b[i], c) {
		i++
	}
	return i
}

func index(b []byte, i int, c byte) int {
	if n := bytes.IndexByte(b[i:], c); n >= 0 {
		return i + n
	}
	return len(b)
}

func indexString(b []byte, i int, s string) int {
	if n := bytes.Index(b[i:], []byte(s)); n >= 0 {
		return i + n
	}
	return len(b)
}

func hasPrefix(b []byte, s string) bool { return len(b) >= len(s) && string(b[:len(s)]) == s }

func lower(b byte) byte {
	if is(b, letter) {
		return b | 0x20
	}
	return b
}

// equalFold reports whether b is s in any ASCII case.
func equalFold[T string | []byte](b []byte, s T) bool {
	if len(b) != len(s) {
		return false
	}
	for i, c := range b {
		if c != s[i] && lower(c) != lower(s[i]) {
			return false
		}
	}
	return true
}

// commentEnd returns the offset after the comment that opens at start.
func commentEnd(b []byte, start int) int {
	body := start + len("<!--")
	for i := index(b, body, '>'); i < len(b); i = index(b, i+1, '>') {
		// The opening dashes count for "-->", but not for "--!>".
		if hasPrefix(b[i-2:], "--") || i-3 >= body && hasPrefix(b[i-3:], "--!") {
			return i + 1
		}
	}
	return len(b)
}

// rawTextEnd returns where the content of an HTML element, starting at i,
// stops being plain text. For most elements that is i.
func rawTextEnd(b []byte, i int, element atom.Atom) int {
	switch element {
	case atom.Script:
		return scriptEnd(b, i)
	case atom.Plaintext:
		return len(b)
	case atom.Iframe, atom.Noembed, atom.Noframes, atom.Style, atom.Textarea, atom.Title, atom.Xmp:
		for i = indexString(b, i, "</"); i < len(b) && !hasName(b[i+2:], element.String()); {
			i = indexString(b, i+2, "</")
		}
	}
	return i
}

// scriptEnd finds the end tag of a script. Between "<!--" and "-->", an inner
// <script> takes the next </script> for itself.
func scriptEnd(b []byte, i int) int {
	escapedTo, inner := 0, false
	for i = index(b, i, '<'); i < len(b); i = index(b, i+1, '<') {
		escaped := i < escapedTo
		inner = inner && escaped
		switch rest := b[i+1:]; {
		case hasPrefix(rest, "/") && hasName(rest[1:], "script"):
			if !inner {
				return i
			}
			inner = false
		case escaped:
			inner = inner || hasName(rest, "script")
		case hasPrefix(rest, "!--"):
			escapedTo = indexString(b, i+len("<!"), "-->")
		}
	}
	return i
}

// hasName reports whether b starts with the whole tag name.
func hasName(b []byte, name string) bool {
	return len(b) > len(name) && equalFold(b[:len(name)], name) && is(b[len(name)], endsName)
}
