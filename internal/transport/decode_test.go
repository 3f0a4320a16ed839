package transport

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

var page = []byte(strings.Repeat("<a href='/next'>The quick brown fox</a>\n", 5000))

// encode writes data in two blocks, so that a cut can fall between them.
func encode(format string, data []byte) []byte {
	var out bytes.Buffer
	var w interface {
		io.WriteCloser
		Flush() error
	}
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, _ = flate.NewWriter(&out, flate.DefaultCompression)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
	}
	_, _ = w.Write(data[:len(data)/2])
	_ = w.Flush()
	_, _ = w.Write(data[len(data)/2:])
	_ = w.Close()
	return out.Bytes()
}

func decode(r io.Reader, coding string) ([]byte, error) {
	body, err := Decode(r, coding)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	return data, errors.Join(err, body.Close())
}

func TestDecodeEachCoding(t *testing.T) {
	for format, coding := range map[string]string{"gzip": "gzip", "zlib": "deflate", "flate": "Deflate", "br": "br", "zstd": "ZSTD"} {
		whole := encode(format, page)
		for n := 1; n < len(whole); n++ {
			if _, err := decode(bytes.NewReader(whole[:n]), coding); err == nil {
				t.Errorf("%s cut at %d of %d bytes: no error", format, n, len(whole))
			}
		}
		if _, err := decode(strings.NewReader("<html>not compressed at all</html>"), coding); err == nil {
			t.Errorf("%s: plain text gave no error", format)
		}
		broken := errors.New("broken")
		for _, n := range []int{0, len(whole) / 2, len(whole)} {
			if _, err := decode(io.MultiReader(bytes.NewReader(whole[:n]), iotest.ErrReader(broken)), coding); !errors.Is(err, broken) {
				t.Errorf("%s: a source that failed at %d gave %v", format, n, err)
			}
		}
		// The decoders that failed are back in the pool by now.
		for _, r := range []io.Reader{bytes.NewReader(whole), iotest.OneByteReader(bytes.NewReader(whole)), iotest.DataErrReader(bytes.NewReader(whole))} {
			if got, err := decode(r, coding); err != nil || !bytes.Equal(got, page) {
				t.Errorf("%s: got %d bytes, %v", format, len(got), err)
			}
		}
		for _, empty := range [][]byte{nil, encode(format, nil)} {
			if got, err := decode(bytes.NewReader(empty), coding); err != nil || len(got) != 0 {
				t.Errorf("%s: an empty body gave %q, %v", format, got, err)
			}
		}
	}
}

func TestDecodeAsServersSend(t *testing.T) {
	for coding, body := range map[string][]byte{
		"": page, "identity": page, "none": page, "UTF-8": page, "text/html": page,
		"x-gzip":                  append(encode("gzip", page), "\n<!-- cached -->"...),
		"gzip":                    append(encode("gzip", page[:100]), encode("gzip", page[100:])...),
		" GZIP , identity,br,":    encode("br", encode("gzip", page)),
		"gzip, gzip, aws-chunked": encode("gzip", encode("gzip", page)),
	} {
		if got, err := decode(bytes.NewReader(body), coding); err != nil || !bytes.Equal(got, page) {
			t.Errorf("%q: got %d bytes, %v", coding, len(got), err)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	badSum := encode("gzip", page)
	badSum[len(badSum)-6]++
	for _, tc := range []struct {
		coding string
		body   []byte
		want   string
	}{
		{"gzip, compress", nil, `"compress"`},
		{"br,br,br,br,br", nil, "more than 4"},
		{"gzip", badSum, "checksum"},
		{"gzip", append(encode("gzip", page), 0x1f), "unexpected EOF"},
		{"zstd", []byte{0x28, 0xb5, 0x2f, 0xfd, 0, 14 << 3, 1, 0, 0}, "window"}, // an empty frame that asks for 16 MiB
	} {
		if _, err := decode(bytes.NewReader(tc.body), tc.coding); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %s", tc.coding, err, tc.want)
		}
	}
}
