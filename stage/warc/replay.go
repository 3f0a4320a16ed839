package warc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/textproto"
	"os"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// An Archive answers requests from a WARC file, as a crawl's Config.Replay. It
// keeps only the places of the responses in memory, and is safe for concurrent use.
//
// A request is known by its method, URL and body. Of several responses to it, it
// gets the last, and if possible one to a request with the same Accept header.
type Archive struct {
	// Cut is set if the file ends within a record, as that of a killed crawl may.
	// The records before that one are served.
	Cut bool

	file    *os.File
	offsets map[urlx.Key]int64
}

// Open reads through a WARC 1.0 or 1.1 file, which is plain or has a gzip member
// for each record. The caller closes the archive.
func Open(path string) (*Archive, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a := &Archive{file: file, offsets: map[urlx.Key]int64{}}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a regular file", path), a.Close())
	}
	if err = a.index(); err == nil && len(a.offsets) == 0 {
		err = errors.New("it holds no HTTP response")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), a.Close())
	}
	return a, nil
}

// Close closes the file.
func (a *Archive) Close() error { return a.file.Close() }

// A question is what tells one request from another.
type question struct {
	method, url, accept string
	body                xxh3.Uint128
}

func plainGet(url string) question {
	return question{method: http.MethodGet, url: url, body: xxh3.Hash128(nil)}
}

// keys returns the key of the question, and that of any like it but for Accept.
func (q question) keys() [2]urlx.Key {
	text := fmt.Sprint(q.method, " ", oneSpelling(q.url), " ", q.body)
	return [2]urlx.Key{urlx.KeyOf(text + " " + q.accept), urlx.KeyOf(text)}
}

// oneSpelling decodes the escapes that do not change how a URL is split. Programs
// differ in which they write: wget sends a | as %7C, and browsers do not.
func oneSpelling(url string) string {
	if parsed, err := urlx.Parse(url); err == nil {
		url = parsed
	}
	return urlx.Unescape(delimiters.Replace(urlx.Normalizer{}.Canonical(url)))
}

var delimiters = strings.NewReplacer("%23", "%2523", "%25", "%2525", "%26", "%2526", "%2B", "%252B", "%2F", "%252F", "%3B", "%253B", "%3D", "%253D", "%3F", "%253F")

// A half is a request or a response record. Those of one exchange are neighbours, in either order.
type half struct {
	question
	response bool
	offset   int64
}

func (a *Archive) index() error {
	var last, answer half // the record before, and the response that has yet to prove whole
	add := func() {
		if answer.response {
			for _, key := range answer.keys() {
				a.offsets[key] = answer.offset
			}
		}
	}
	for r, err := range records(a.file) {
		if a.Cut = errors.Is(err, io.ErrUnexpectedEOF); a.Cut {
			if r.offset == answer.offset {
				return nil
			}
			break
		} else if err != nil {
			return err
		}
		next := readHalf(r)
		paired := next.url == last.url && next.response != last.response
		switch {
		case next.response:
			add()
			if answer = next; paired {
				answer.question = last.question
			}
		case paired:
			answer.question = next.question
		}
		if last = next; paired {
			last = half{}
		}
	}
	add()
	return nil
}

// readHalf returns the zero half for a record of another type.
func readHalf(r *reader) half {
	h := half{question: plainGet(r.target()), offset: r.offset}
	switch kind := r.header.Get("WARC-Type"); {
	case !strings.HasPrefix(r.header.Get("Content-Type"), "application/http"):
	case kind == "response":
		h.response = true
		return h
	case kind == "request": // if it is malformed, it passes for a plain GET
		r.fields.Reset(&r.block)
		text, body := textproto.NewReader(r.fields), xxh3.New()
		line, _ := text.ReadLine()
		header, err := text.ReadMIMEHeader()
		if method, _, found := strings.Cut(line, " "); found && err == nil {
			_, _ = r.fields.WriteTo(body) // the end of the record meets the same error
			h.method, h.accept, h.body = method, header.Get("Accept"), body.Sum128()
		}
		return h
	}
	return half{}
}

// RoundTrip implements [http.RoundTripper].
func (a *Archive) RoundTrip(req *http.Request) (*http.Response, error) {
	body := xxh3.New()
	if req.Body != nil {
		_, err := io.Copy(body, req.Body)
		if err = errors.Join(err, req.Body.Close()); err != nil {
			return nil, err
		}
	}
	url := req.URL.RequestURI()
	if strings.HasPrefix(url, "/") {
		url = req.URL.Scheme + "://" + req.URL.Host + url
	}
	for _, key := range (question{req.Method, url, req.Header.Get("Accept"), body.Sum128()}).keys() {
		if offset, ok := a.offsets[key]; ok {
			return a.response(offset, req)
		}
	}
	return nil, stage.ErrUnarchived
}

func (a *Archive) response(offset int64, req *http.Request) (*http.Response, error) {
	r := newReader(a.file, offset)
	if err := r.begin(); err != nil {
		return nil, err
	}
	r.fields.Reset(&r.block)
	resp, err := readResponse(r.fields, req)
	if err != nil {
		return nil, err
	}
	resp.Body = &payload{body: resp.Body, reader: r, truncated: r.header.Get("WARC-Truncated") != ""}
	return resp, nil
}

// readResponse is http.ReadResponse, with a bound on the header.
func readResponse(block io.Reader, req *http.Request) (*http.Response, error) {
	bounded := &io.LimitedReader{R: block, N: maxHeader}
	resp, err := http.ReadResponse(bufio.NewReader(bounded), req)
	bounded.N = math.MaxInt64
	return resp, err
}

// A payload is the body of a replayed response.
type payload struct {
	body      io.Reader // not closed, since that would read it to its end
	reader    *reader
	truncated bool
}

func (p *payload) Read(b []byte) (int, error) {
	n, err := p.body.Read(b)
	if p.truncated && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (p *payload) Close() error {
	if p.reader != nil {
		readers.Put(p.reader)
		p.body, p.reader = http.NoBody, nil
	}
	return nil
}
