package transport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/net/html/charset"
)

const (
	maxCodings    = 4       // each holds a window
	maxZstdWindow = 8 << 20 // RFC 9659
	maxPadding    = 4 << 10 // bytes read past a stream's end, in search of the body's
)

// Decode undoes a Content-Encoding: gzip, deflate, br, zstd or a list of them.
// A cut or corrupt stream is an error from Read, and an empty body is empty.
// Close frees the decoders and leaves r open.
func Decode(r io.Reader, contentEncoding string) (io.ReadCloser, error) {
	var codings []string
	for coding := range strings.SplitSeq(strings.ToLower(contentEncoding), ",") {
		switch coding = strings.TrimSpace(coding); coding {
		case "gzip", "x-gzip", "deflate", "br", "zstd":
			codings = append(codings, coding)
		default:
			if !meansIdentity(coding) {
				return nil, fmt.Errorf("unknown Content-Encoding %.40q", coding)
			}
		}
	}
	if len(codings) > maxCodings {
		return nil, fmt.Errorf("more than %d codings in Content-Encoding", maxCodings)
	}
	body := io.NopCloser(r)
	for i := len(codings) - 1; i >= 0; i-- {
		body = &layer{coding: codings[i], source: body}
	}
	return body, nil
}

// meansIdentity knows what servers put in Content-Encoding for a plain body:
// ways to say no, transfer encodings, media types and charsets.
func meansIdentity(coding string) bool {
	switch coding {
	case "", "identity", "none", "null", "false", "raw", "plain", "text", "binary", "7bit", "8bit", "chunked", "aws-chunked":
		return true
	}
	encoding, _ := charset.Lookup(strings.TrimPrefix(coding, "charset="))
	return encoding != nil || strings.Contains(coding, "/")
}

// A layer undoes one coding. It starts at the first Read, so Decode never blocks.
type layer struct {
	coding string
	source io.ReadCloser
	kit    *kit
	stream io.Reader
	err    error
}

func (l *layer) Read(p []byte) (n int, err error) {
	for n == 0 && l.err == nil && len(p) > 0 {
		if l.stream == nil {
			l.err = l.begin()
		} else if n, l.err = l.stream.Read(p); l.err == io.EOF { //nolint:errorlint // io.Reader promises EOF itself
			l.err = l.end()
		}
		if l.err != nil && l.err != io.EOF { //nolint:errorlint // as above
			l.err = fmt.Errorf("cannot decode %s: %w", l.coding, l.err)
		}
	}
	return n, l.err
}

func (l *layer) begin() error {
	if l.kit == nil {
		l.kit = kits.Get().(*kit)
		l.kit.in.Reset(l.source)
	}
	if _, err := l.kit.in.Peek(1); err != nil {
		return err
	}
	var err error
	if l.stream, err = l.kit.start(l.coding); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// end looks past a finished stream. Another gzip member continues the body, and
// other bytes are ignored, as in browsers. Reading on to the source's end shows
// whether the response was whole, and lets its connection be reused.
func (l *layer) end() error {
	next, err := l.kit.in.Peek(1)
	if err != nil {
		return err
	}
	if l.stream == &l.kit.gzip && next[0] == 0x1f {
		l.stream = nil
		return nil
	}
	if _, err := l.kit.in.Discard(maxPadding); err != nil {
		return err
	}
	return io.EOF
}

func (l *layer) Close() error {
	if l.kit != nil {
		l.kit.in.Reset(nil)
		kits.Put(l.kit)
	}
	l.kit, l.stream, l.err = nil, nil, errors.New("read of a closed body")
	return l.source.Close()
}

// A kit holds a decoder for each coding that it has met, all reading from in.
type kit struct {
	in     *bufio.Reader
	gzip   gzip.Reader
	zlib   io.ReadCloser
	flate  io.ReadCloser
	brotli *brotli.Reader
	zstd   *zstd.Decoder
}

var kits = sync.Pool{New: func() any { return &kit{in: bufio.NewReaderSize(nil, 32<<10)} }}

func (k *kit) start(coding string) (stream io.Reader, err error) {
	switch coding {
	case "deflate":
		return k.startDeflate()
	case "br":
		if k.brotli == nil {
			k.brotli = brotli.NewReader(nil)
		}
		return k.brotli, k.brotli.Reset(k.in)
	case "zstd":
		if k.zstd == nil {
			// With a concurrency of 1 it starts no goroutine, and needs no Close.
			k.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			if err != nil {
				return nil, err
			}
		}
		return k.zstd, k.zstd.Reset(k.in)
	}
	err = k.gzip.Reset(k.in)
	k.gzip.Multistream(false)
	return &k.gzip, err
}

// startDeflate takes a stream with or without the zlib wrapper that RFC 9110 asks for.
func (k *kit) startDeflate() (stream io.Reader, err error) {
	head, err := k.in.Peek(2)
	if err != nil {
		return nil, err
	}
	if wrapped := head[0]&0x8f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0; !wrapped {
		if k.flate == nil {
			k.flate = flate.NewReader(k.in)
		}
		return k.flate, k.flate.(flate.Resetter).Reset(k.in, nil)
	}
	if k.zlib == nil {
		k.zlib, err = zlib.NewReader(k.in)
		return k.zlib, err
	}
	return k.zlib, k.zlib.(zlib.Resetter).Reset(k.in, nil)
}
