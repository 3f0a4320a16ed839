package transport

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A head is the status line and header of an HTTP/1 response, rewritten so that
// net/http accepts what browsers do.
type head struct {
	text             []byte
	status           int
	isHTTP10         bool
	lengths, codings []string // the values of Content-Length and Transfer-Encoding
	folds            bool     // the last line was kept, so the next may continue it
}

// A framing is the length of a body, or says how it ends.
type framing int64

const (
	chunked framing = -1 - iota
	untilClosed
)

func (h *head) start(statusLine []byte) {
	*h = head{text: append(append(h.text[:0], statusLine...), "\r\n"...), lengths: h.lengths[:0], codings: h.codings[:0]}
	copy(h.text, "HTTP/") // in upper case
	version, rest, _ := bytes.Cut(h.text, []byte(" "))
	rest = bytes.TrimLeft(rest, " ")
	h.status, _ = strconv.Atoi(string(rest[:min(len(rest), len("200"))])) // net/http reports a bad one
	h.isHTTP10 = string(version) == "HTTP/1.0"
}

// add takes a line of the header, without its end. It drops one with no valid name.
func (h *head) add(line []byte) {
	if line[0] == ' ' || line[0] == '\t' {
		if h.folds {
			h.addValue(line)
		}
		return
	}
	name, value, found := bytes.Cut(line, []byte(":"))
	name, h.folds = bytes.TrimRight(name, " \t"), false
	switch {
	case !found || !httpguts.ValidHeaderFieldName(string(name)):
	case bytes.EqualFold(name, []byte("Content-Length")):
		h.lengths = appendList(h.lengths, value)
	case bytes.EqualFold(name, []byte("Transfer-Encoding")):
		h.codings = appendList(h.codings, value)
	default:
		h.text, h.folds = append(append(h.text, name...), ':'), true
		h.addValue(value)
	}
}

// addValue ends a line, with spaces for control characters.
func (h *head) addValue(value []byte) {
	start := len(h.text)
	h.text = append(h.text, value...)
	for i, c := range value {
		if c < ' ' || c == 0x7f {
			h.text[start+i] = ' '
		}
	}
	h.text = append(h.text, "\r\n"...)
}

func appendList(list []string, value []byte) []string {
	for item := range strings.SplitSeq(strings.ToLower(string(value)), ",") {
		list = append(list, strings.TrimSpace(item))
	}
	return list
}

// finish ends the text, and returns the framing that it declares. What leaves the
// body in doubt, such as two different lengths, stays for net/http to refuse.
func (h *head) finish() (body framing) {
	body, lengths := untilClosed, slices.Compact(h.lengths)
	compresses := func(coding string) bool {
		return strings.HasSuffix(coding, "gzip") || coding == "deflate" || coding == "compress"
	}
	switch {
	case !h.isHTTP10 && slices.ContainsFunc(h.codings, compresses):
		h.text = append(h.text, "Transfer-Encoding: compressed\r\n"...)
	case !h.isHTTP10 && slices.Contains(h.codings, "chunked"):
		h.text, body = append(h.text, "Transfer-Encoding: chunked\r\n"...), chunked
	case len(lengths) > 1:
		h.text = append(h.text, "Content-Length: ambiguous\r\n"...)
	case len(lengths) == 1:
		if n, err := strconv.ParseUint(lengths[0], 10, 63); err == nil {
			h.text, body = append(append(append(h.text, "Content-Length: "...), lengths[0]...), "\r\n"...), framing(n)
		}
	}
	h.text = append(h.text, "\r\n"...)
	return body
}
