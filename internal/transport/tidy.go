package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
)

const maxHeaderBytes = 1 << 20

// A tidyConn lies between net/http and an HTTP/1 server. It rewrites each
// response's [head], and drops blank lines between responses. Bodies pass as they
// are; it follows their framing only to know where the next head begins.
type tidyConn struct {
	net.Conn
	in       *bufio.Reader
	bodiless atomic.Bool // the request is a HEAD

	// Read gives out ready, then so many bytes of in, and then calls next.
	ready []byte
	raw   int64
	next  func(*tidyConn) error

	head     head
	answered bool
}

func newTidyConn(c net.Conn) *tidyConn {
	return &tidyConn{Conn: c, in: bufio.NewReaderSize(c, 32<<10), next: (*tidyConn).readHead} // most pages in one read
}

func (c *tidyConn) Read(p []byte) (n int, err error) {
	for len(c.ready) == 0 && c.raw == 0 {
		if err := c.next(c); err != nil {
			c.next = func(*tidyConn) error { return err }
			return 0, err
		}
	}
	if len(c.ready) > 0 {
		n = copy(p, c.ready)
		c.ready = c.ready[n:]
		return n, nil
	}
	n, err = c.in.Read(p[:min(int64(len(p)), c.raw)])
	c.raw -= int64(n)
	return n, err
}

func (c *tidyConn) readHead() error {
	if err := c.findStatusLine(); err != nil {
		return err
	}
	for size := 0; ; {
		line, err := c.readLine(maxHeaderBytes - size)
		if err != nil {
			return err
		}
		text := bytes.TrimRight(line, "\r\n")
		switch {
		case size == 0:
			c.head.start(text)
		case len(text) > 0:
			c.head.add(text)
		default:
			c.expect(c.head.finish())
			c.ready, c.answered = c.head.text, true
			return nil
		}
		size += len(line)
	}
}

// findStatusLine passes over white space. Anything else after a response was
// part of it, and ends the connection as if the server had closed it.
func (c *tidyConn) findStatusLine() error {
	for range maxHeaderBytes {
		first, err := c.in.Peek(1)
		if err != nil {
			return err
		}
		if first[0] > ' ' {
			break
		}
		_, _ = c.in.Discard(1) // it is in the buffer
	}
	start, err := c.in.Peek(len("HTTP/"))
	switch {
	case bytes.EqualFold(start, []byte("HTTP/")):
		return nil
	case c.answered:
		return io.EOF
	case bytes.HasPrefix([]byte("HTTP/"), start):
		return err
	}
	return errNotHTTP
}

// expect prepares for the body that follows the head.
func (c *tidyConn) expect(body framing) {
	switch status := c.head.status; {
	case status == http.StatusSwitchingProtocols:
		c.raw = math.MaxInt64
	case status/100 == 1, status == http.StatusNoContent, status == http.StatusNotModified, c.bodiless.Load():
	case body == chunked:
		c.next = (*tidyConn).readChunkSize
	case body == untilClosed:
		c.raw = math.MaxInt64
	default:
		c.raw = int64(body)
	}
}

func (c *tidyConn) readChunkSize() (err error) {
	if c.ready, err = c.readLine(maxHeaderBytes); err != nil {
		return err
	}
	digits, _, _ := bytes.Cut(c.ready, []byte(";"))
	switch size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 62); {
	case err != nil:
		c.raw = math.MaxInt64 // net/http reports it
	case size == 0:
		c.next = (*tidyConn).readTrailer
	default:
		c.raw = int64(size) + int64(len("\r\n"))
	}
	return nil
}

// readTrailer drops the fields after the last chunk, which nothing reads.
func (c *tidyConn) readTrailer() error {
	for size := 0; ; {
		line, err := c.readLine(maxHeaderBytes - size)
		if err != nil {
			return err
		}
		if size += len(line); len(bytes.TrimSpace(line)) == 0 {
			c.ready, c.next = []byte("\r\n"), (*tidyConn).readHead
			return nil
		}
	}
}

// readLine returns a line with its end, which is valid until the next read.
func (c *tidyConn) readLine(limit int) ([]byte, error) {
	for long := []byte(nil); ; {
		line, err := c.in.ReadSlice('\n')
		if long != nil || errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, line...)
			line = long
		}
		switch {
		case len(line) > limit:
			return nil, errHeaderTooLarge
		case err == nil:
			return line, nil
		case errors.Is(err, io.EOF):
			return nil, io.ErrUnexpectedEOF
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}
