package stage

import (
	"encoding/json"
	"time"
)

// A Record is what a crawl says of one URL: one line of its NDJSON.
type Record struct {
	Type        Type   `json:"type"`
	URL         string `json:"url"`
	Method      string `json:"method,omitempty"` // unless it is a plain GET
	RequestBody string `json:"request_body,omitempty"`
	Status      int    `json:"status,omitempty"`
	ContentType string `json:"content_type,omitempty"` // lower case, without parameters
	Bytes       int64  `json:"bytes,omitempty"`        // of the decoded body, or as declared if it was not downloaded
	Depth       int    `json:"depth"`
	Referrer    string `json:"referrer,omitempty"`
	Asset       bool   `json:"asset,omitempty"` // it was requested as a file that its referrer needs
	ElapsedMS   int64  `json:"elapsed_ms,omitempty"`
	Title       string `json:"title,omitempty"`
	Location    string `json:"location,omitempty"` // where a redirect leads, absolute
	NoIndex     bool   `json:"noindex,omitempty"`
	NoFollow    bool   `json:"nofollow,omitempty"`

	// What a later crawl needs to tell whether the page has changed, and its verdict.
	ETag         string   `json:"etag,omitempty"`
	LastModified string   `json:"last_modified,omitempty"`
	Hash         string   `json:"hash,omitempty"`         // XXH3-64 of the decoded body
	ContentHash  string   `json:"content_hash,omitempty"` // the same of the main text, if there is any
	MadeWith     []string `json:"made_with,omitempty"`    // see Step; shared by all pages
	Change       string   `json:"change,omitempty"`

	Error  *Error `json:"error,omitempty"`
	Reason Reason `json:"reason,omitempty"` // why a URL was skipped
	Detail string `json:"detail,omitempty"`

	Data json.RawMessage `json:"data,omitempty"` // that came with the link

	Content

	// Extra holds further keys of the record, beside those that it has fields for.
	Extra map[string]json.RawMessage `json:"-"`

	LinkDetails []LinkDetail `json:"link_details,omitempty"`
	Links       []Link       `json:"links,omitempty"`
}

// Content is the part of a record that optional stages fill.
type Content struct {
	Headers  map[string]string `json:"headers,omitempty"`
	BodyText string            `json:"body,omitempty"`
	Text     string            `json:"text,omitempty"`
	Markdown string            `json:"markdown,omitempty"`
	Chunks   []Chunk           `json:"chunks,omitempty"`
	Meta     *Meta             `json:"meta,omitempty"`
	Fields   map[string]any    `json:"fields,omitempty"`
	Items    []Item            `json:"items,omitempty"`

	// Failed says, by the name of a field, why it could not be made.
	Failed map[string]string `json:"failed,omitempty"`
}

// An Item is one of the things that a page lists, such as a product: a row of its
// own in a table. encoding/json must be able to encode its values.
type Item map[string]any

// A Chunk is a piece of a page's Markdown.
type Chunk struct {
	URL      string   `json:"url"`                // with the anchor of its section
	Headings []string `json:"headings,omitempty"` // above it, outermost first
	Markdown string   `json:"markdown"`
}

// Meta is what a page says about itself.
type Meta struct {
	Description string            `json:"description,omitempty"`
	Author      string            `json:"author,omitempty"`    // names, with commas between them
	Published   string            `json:"published,omitempty"` // an ISO 8601 date or time
	Canonical   string            `json:"canonical,omitempty"`
	Language    string            `json:"language,omitempty"`
	Headings    []Heading         `json:"headings,omitempty"`
	Hreflang    map[string]string `json:"hreflang,omitempty"`
	OpenGraph   map[string]string `json:"open_graph,omitempty"`
	JSONLD      []json.RawMessage `json:"json_ld,omitempty"`
}

// A Heading is an h1 to h6 element.
type Heading struct {
	Level int    `json:"level"`
	Text  string `json:"text"`
	ID    string `json:"id,omitempty"`
}

// Set puts a value, which encoding/json must be able to encode, under the
// record's "fields".
func (r *Record) Set(name string, value any) {
	if r.Fields == nil {
		r.Fields = map[string]any{}
	}
	r.Fields[name] = value
}

// FailField notes under the record's "failed" why a field could not be made.
// Unlike an error, that leaves the page a success.
func (r *Record) FailField(name string, err error) {
	if r.Failed == nil {
		r.Failed = map[string]string{}
	}
	r.Failed[name] = err.Error()
}

// Type is the type of a record.
type Type string

// The types of record.
const (
	TypePage Type = "page" // a URL that was requested
	TypeSkip Type = "skip" // a URL that was found and not requested
)

// A Reason says in one word why a URL was not requested. Stages of your own
// may add to these.
type Reason string

// The built-in reasons.
const (
	SkipScope    Reason = "scope"
	SkipRobots   Reason = "robots"
	SkipNoFollow Reason = "nofollow"
	SkipDepth    Reason = "depth"
	SkipExcluded Reason = "excluded"
	SkipTrap     Reason = "trap"
	SkipPrivate  Reason = "private"
	SkipInvalid  Reason = "invalid"
	SkipTooLong  Reason = "too_long"
	SkipAction   Reason = "action"  // it may change something, and the crawl is logged in
	SkipScheme   Reason = "scheme"  // mailto: and the like
	SkipBudget   Reason = "budget"  // a limit on pages or time was reached first
	SkipStopped  Reason = "stopped" // the crawl was stopped first

	SkipUnarchived  Reason = "unarchived"  // the crawl is a replay, and the archive lacks it
	SkipUnavailable Reason = "unavailable" // its host was in trouble
	SkipUnconfirmed Reason = "unconfirmed" // it may not be repeated, and the crawl died as it was being sent
	SkipUnreached   Reason = "unreached"   // an earlier crawl had it, and no link has led to it; see Step.Expected
)

// An Error says why a page failed.
type Error struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	Step    string `json:"step,omitempty"` // for KindStage

	Temporary bool          `json:"-"` // another try may help
	Wait      time.Duration `json:"-"` // before that try, if not the usual

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error that the network or the stage gave, if there was one.
func (e *Error) Unwrap() error { return e.cause }

// A Kind sorts errors, in one word.
type Kind string

// The kinds of error.
const (
	KindDNS          Kind = "dns"
	KindConnect      Kind = "connect"
	KindTLS          Kind = "tls"
	KindProxy        Kind = "proxy"
	KindTimeout      Kind = "timeout"
	KindReset        Kind = "reset"
	KindProtocol     Kind = "protocol"
	KindNetwork      Kind = "network"
	KindFile         Kind = "file"
	KindUnavailable  Kind = "unavailable" // the attempt is no answer, and gets no record; see Retry
	KindTooLarge     Kind = "too_large"
	KindTooManyLinks Kind = "too_many_links"
	KindBody         Kind = "body"
	KindRedirect     Kind = "redirect" // its Location is not a URL
	KindRedirectLoop Kind = "redirect_loop"
	KindStage        Kind = "stage"

	// KindPrivate is the address guard's refusal. A crawl turns it into a skip.
	KindPrivate Kind = "private"
	// KindAction is the refusal of a request that may change something. A crawl turns it into a skip.
	KindAction Kind = "action"
	// KindUnarchived is the kind of [ErrUnarchived]. A crawl turns it into a skip.
	KindUnarchived Kind = "unarchived"
)
