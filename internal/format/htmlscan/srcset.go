package htmlscan

import "bytes"

// Srcset returns the URLs in the decoded value of a srcset attribute, with their offsets.
func Srcset(value []byte) []Link { return appendSrcset(nil, value, "") }

// appendSrcset appends the URL of each image candidate. A URL may hold commas:
// only whitespace ends it. Descriptors are passed over, not checked.
func appendSrcset(links []Link, b []byte, tag string) []Link {
	for i := 0; i < len(b); i++ {
		if b[i] == ',' || is(b[i], space) {
			continue
		}
		start := i
		i = until(b, i, space)
		end := start + len(bytes.TrimRight(b[start:i], ","))
		links = append(links, Link{Href: b[start:end:end], Tag: tag, Offset: start})
		if end < i {
			continue
		}
		for ; i < len(b) && b[i] != ','; i++ {
			if b[i] == '(' {
				i = index(b, i, ')')
			}
		}
	}
	return links
}
