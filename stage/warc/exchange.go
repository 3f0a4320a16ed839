package warc

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/nlnwa/gowarc/v3"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// pair returns the request and the response record of an exchange.
func pair(x *stage.Exchange) ([]byte, error) {
	answer := response(x)
	return encode(request(x, answer.id), answer)
}

// request returns the record of a request, which the record with the given ID answers.
func request(x *stage.Exchange, answerID string) record {
	_, host, _ := strings.Cut(urlx.Origin(x.URL), "://")
	start := fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s", x.Method, urlx.Target(x.URL), host)
	if len(x.Body) > 0 {
		start += fmt.Sprintf("\r\nContent-Length: %d", len(x.Body))
	}
	return record{
		kind: gowarc.Request, id: newID(), date: x.Started, contentType: "application/http;msgtype=request",
		fields: []field{{gowarc.WarcTargetURI, x.URL}, {gowarc.WarcConcurrentTo, answerID}},
		head:   head(start, x.Header), payload: x.Body,
	}
}

// response returns the record of a response. Its header describes the
// payload as it is stored: net/http has removed Transfer-Encoding along with the
// chunks. HTTP/2 has no text form, so it is written as HTTP/1.1, which readers know.
func response(x *stage.Exchange) record {
	resp := x.Response
	version := "HTTP/1.1"
	if resp.Proto == "HTTP/1.0" {
		version = resp.Proto
	}
	header := resp.Header.Clone()
	header.Del("Set-Cookie")
	_, phrase, _ := strings.Cut(resp.Status, " ")
	r := record{
		kind: gowarc.Response, id: newID(), date: x.Started, contentType: "application/http;msgtype=response",
		fields:  []field{{gowarc.WarcTargetURI, x.URL}},
		head:    head(fmt.Sprintf("%s %03d %s", version, resp.StatusCode, oneLine(phrase)), header),
		payload: x.Wire,
	}
	if resp.ProtoMajor == 2 {
		r.fields = append(r.fields, field{"WARC-Protocol", "h2"})
	}
	if x.WireCut != "" {
		r.fields = append(r.fields, field{gowarc.WarcTruncated, truncation(x.WireCut)})
	}
	if resp.StatusCode == http.StatusNotModified { // as a response it would be replayed as an empty page
		r.kind, r.fields = gowarc.Revisit, append(r.fields, field{gowarc.WarcProfile, gowarc.ProfileServerNotModifiedV1_1})
	}
	return r
}

func truncation(cause stage.Kind) string {
	switch cause {
	case stage.KindTooLarge:
		return "length"
	case stage.KindTimeout:
		return "time"
	default:
		return "disconnect"
	}
}

func head(start string, header http.Header) []byte {
	b := bytes.NewBufferString(start + "\r\n")
	_ = header.Write(b) // a buffer cannot fail
	b.WriteString("\r\n")
	return b.Bytes()
}

// oneLine keeps text from ending the header line that it is in.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
