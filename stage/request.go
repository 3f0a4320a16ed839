package stage

import (
	"encoding/json"
	"net/http"
)

// A Request is what a link asks for besides its URL. The store keeps it, and the
// page is made from it. A nil one is a plain GET. Do not change one that a link has.
// A link whose Body and Data exceed 256 KiB together is skipped as [SkipTooLong].
type Request struct {
	Method      string // default GET. Requests that differ in Method or Body are different pages
	ContentType string // of the Body
	Body        string

	// Safe says that the request may be sent twice, as a GET may. Otherwise it is
	// never repeated once it may have reached the server, not even by a resumed crawl.
	Safe bool

	// Data goes into the page's record, also if the URL redirects. Of several links
	// to one page, the first that the crawl takes gives it its data.
	Data json.RawMessage
}

// Sends reports whether the request is more than a GET of its URL.
func (r *Request) Sends() bool {
	return r != nil && (r.Body != "" || r.Method != "" && r.Method != http.MethodGet)
}

// Repeatable reports whether the request may be sent twice.
func (r *Request) Repeatable() bool {
	return r == nil || r.Safe || r.Method == "" || r.Method == http.MethodGet || r.Method == http.MethodHead
}

// Describe puts the request into its page's record.
func (r *Request) Describe(record *Record) {
	if r != nil {
		record.Data = r.Data
	}
	if r.Sends() {
		record.Method, record.RequestBody = r.Method, r.Body
	}
}

// redirected returns the request that follows a redirect with this status, as in a browser.
func (r *Request) redirected(status int) *Request {
	switch {
	case !r.Sends() || status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
		return r
	case r.Data == nil:
		return nil
	}
	return &Request{Data: r.Data}
}
