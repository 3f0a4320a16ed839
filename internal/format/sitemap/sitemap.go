// Package sitemap streams the URLs out of sitemaps, sitemap indexes, RSS and
// Atom feeds and plain-text lists, gzipped or not. It does no network I/O.
package sitemap

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of the sitemap protocol for one file.
const (
	MaxBytes = 50 << 20 // after gzip is undone
	MaxURLs  = 50_000
)

const (
	// maxPiece bounds one tag, text or line, and so the memory of a reader.
	maxPiece = 1 << 20
	// sniffBytes is how much Sniff unpacks.
	sniffBytes = 32 << 10
)

// ErrTooLarge is wrapped by the error for a sitemap that is over a limit.
var ErrTooLarge = errors.New("sitemap is too large")

// An Entry is one URL of a sitemap.
type Entry struct {
	URL   string // absolute, or as written if it is invalid
	Index bool   // whether it names another sitemap
}

// Sniff reports whether a body that starts with head is a sitemap. The first
// 4 KiB are enough.
func Sniff(head []byte) bool {
	src, err := open(bytes.NewReader(head), sniffBytes)
	if err != nil {
		return false
	}
	if !src.isXML {
		return sniffText(src)
	}
	_, err = readRoot(newDecoder(src))
	return err == nil
}

// Read yields the entries of the sitemap at url as it reads them. If it meets a
// fault, it yields the error last.
func Read(r io.Reader, url string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		src, err := open(r, MaxBytes)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		n := 0
		emit := func(e Entry) error {
			if n++; n > MaxURLs {
				return fmt.Errorf("%w: more than %d URLs", ErrTooLarge, MaxURLs)
			}
			if !yield(e, nil) {
				return errStopped
			}
			return nil
		}
		if src.isXML {
			err = readXML(src, url, emit)
		} else {
			err = readText(src, emit)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Entry{}, err)
		}
	}
}

var errStopped = errors.New("the caller wants no more entries")

// A source is a sitemap's text, from its first byte that is not white space.
type source struct {
	*bufio.Reader
	piece *limiter
	isXML bool
}

func open(r io.Reader, maxBytes int) (*source, error) {
	raw := bufio.NewReader(r)
	magic, err := raw.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = raw
	if string(magic) == "\x1f\x8b" {
		if r, err = gzip.NewReader(raw); err != nil {
			return nil, err
		}
	}
	r = &limiter{r, maxBytes, fmt.Errorf("%w: more than %d MiB", ErrTooLarge, MaxBytes>>20)}
	r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	piece := &limiter{r, maxPiece, fmt.Errorf("%w: a tag, text or line of more than %d MiB", ErrTooLarge, maxPiece>>20)}
	src := &source{Reader: bufio.NewReader(piece), piece: piece}
	for {
		c, _, err := src.ReadRune()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("not a sitemap: it is empty")
		} else if err != nil {
			return nil, err
		}
		if !isBlank(c) {
			err := src.UnreadRune()
			src.isXML = c == '<' || rootTag.Match(src.start())
			return src, err
		}
	}
}

// rootTag finds a root that follows text, such as a server's warning.
var rootTag = regexp.MustCompile(`<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]`)

// start returns the next few KiB, without reading past them.
func (s *source) start() []byte {
	start, _ := s.Peek(s.Size()) // a fault is met again by the next read
	return start
}

// nextPiece starts the count towards maxPiece again.
func (s *source) nextPiece() { s.piece.left = maxPiece }

func isBlank(c rune) bool { return c <= ' ' || c == '\u00a0' || c == '\ufeff' }

// A limiter gives left bytes of r, and err if r has more.
type limiter struct {
	r    io.Reader
	left int
	err  error
}

func (l *limiter) Read(p []byte) (int, error) {
	if l.left < 0 {
		return 0, l.err
	}
	n, err := l.r.Read(p[:min(len(p), l.left+1)])
	if l.left -= n; l.left < 0 {
		return n - 1, l.err
	}
	return n, err
}
