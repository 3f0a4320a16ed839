package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A failure is an error that is already classified.
type failure struct {
	kind, message string
	retry         bool
}

func (f *failure) Error() string { return f.message }

// ErrUnarchived is the answer of an archive that lacks a request.
var ErrUnarchived error = &failure{kind: "unarchived", message: "it is not in the archive"}

var (
	errNotHTTP        = &failure{kind: "protocol", message: "the response is not valid HTTP"}
	errHeaderTooLarge = &failure{kind: "too_large", message: "the response's header is over 1 MiB"}
)

// Classify names a failure of Do or of reading a body. The message is one
// short line that holds no secret, and retry says whether another try may help.
// The kind is one of:
//
//	private    the target is out of the request's reach
//	action     the request may change something, and the client is logged in
//	unarchived see [ErrUnarchived]
//	dns        the name did not resolve
//	connect    the connection was refused, or the host is unreachable
//	tls        the handshake failed, or the certificate is bad
//	timeout    time ran out
//	reset      the connection or stream ended before the response did
//	proxy      the proxy is unreachable, or refused
//	too_large  the response's header is over the limit
//	protocol   the answer is not HTTP
//	file       a folder's file could not be read
//	network    anything else
func Classify(err error) (kind, message string, retry bool) {
	f := classify(err)
	return f.kind, plainLine(f.message), f.retry
}

// classify goes by the operation that failed, since error numbers differ among systems.
func classify(err error) failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return *f
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return classify(e.Err)
	}
	var op string
	if e, ok := errors.AsType[*net.OpError](err); ok {
		op = e.Op
		switch op {
		case "proxyconnect":
			f := classify(e.Err)
			return failure{"proxy", "cannot reach the proxy: " + f.message, f.retry}
		case "socks connect":
			refused := mentions(e.Err, "authentication", "not allowed", "protocol version")
			return failure{"proxy", "SOCKS proxy: " + strings.TrimPrefix(rootCause(e).Error(), "unknown error "), !refused}
		}
	}
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		return failure{"dns", "cannot resolve " + e.Name + ": " + e.Err, !e.IsNotFound}
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure{"tls", strings.TrimPrefix(e.Err.Error(), "x509: "), false}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return failure{"tls", "the server does not speak TLS", false}
	}
	// net/http gives most of its own errors no type.
	switch {
	case timedOut(err):
		return failure{"timeout", "timed out", true}
	case errors.Is(err, context.Canceled):
		return failure{"network", "cancelled", false}
	case op == "dial":
		return failure{"connect", rootCause(err).Error(), true}
	case mentions(err, "response headers exceeded", "header list larger", "informational responses too large"):
		return *errHeaderTooLarge
	case op == "remote error" || op == "local error" || mentions(err, "tls: "):
		return failure{"tls", strings.TrimPrefix(rootCause(err).Error(), "tls: "), mentions(err, "internal error", "bad record MAC")}
	case mentions(err, "invalid header field name \"", "invalid header field value for"):
		return failure{"protocol", "a header has an invalid name or value", false}
	case mentions(err, "malformed", "Content-Length", "transfer encoding", "chunk length", "chunked", "header line too long",
		"readLoopPeekFailLocked: %!w"): // the server spoke first
		// The error may quote the server's line, a Set-Cookie for one.
		return *errNotHTTP
	case mentions(err, "stream error"):
		return failure{"reset", "the server reset the stream", true}
	case op == "read" || op == "write" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe) ||
		mentions(err, "unexpected EOF", "GOAWAY", "closed idle connection", "connection error", "http2: client conn"):
		return failure{"reset", "the connection closed before the response was complete", true}
	}
	message, _, _ := strings.Cut(err.Error(), `"`)
	return failure{"network", strings.TrimRight(message, ": "), true}
}

// stale reports whether err is what a request meets on a connection that the
// server had already given up.
func stale(err error) bool {
	if mentions(err, "stream error") {
		return mentions(err, "REFUSED_STREAM")
	}
	return classify(err).kind == "reset"
}

func timedOut(err error) bool {
	e, ok := errors.AsType[net.Error](err)
	return ok && e.Timeout() || errors.Is(err, context.DeadlineExceeded) || mentions(err, "i/o timeout", "timed out")
}

// mentions looks for phrases in the text of err, up to any quotation in it:
// from there on a server may have chosen the words.
func mentions(err error, phrases ...string) bool {
	text := err.Error()
	if i := strings.IndexByte(text, '"'); i >= 0 {
		text = text[:i+1]
	}
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

var userinfo = regexp.MustCompile(`//\S*@`)

// plainLine makes s short, printable and free of a URL's credentials.
func plainLine(s string) string {
	const limit = 200
	line := []rune(userinfo.ReplaceAllString(s, "//"))
	if len(line) > limit {
		line = append(line[:limit-1], '…')
	}
	for i, r := range line {
		if !unicode.IsPrint(r) {
			line[i] = ' '
		}
	}
	return string(line)
}
