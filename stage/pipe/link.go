package pipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/pipecrawl/pipecrawl/stage"
)

// A link is one of an answer: an object, or its URL alone.
type link struct {
	stage.Link
	Method      string          `json:"method"`
	Body        json.RawMessage `json:"body"` // a string is sent as it is, and any other value as JSON
	ContentType string          `json:"content_type"`
	Safe        bool            `json:"safe"`
	Data        json.RawMessage `json:"data"`

	bare bool
}

func (l *link) UnmarshalJSON(value []byte) error {
	if l.bare = value[0] == '"'; l.bare {
		return json.Unmarshal(value, &l.URL)
	}
	type keys link // without the method
	if err := decode(value, (*keys)(l)); err != nil {
		return err
	} else if l.URL == "" {
		return fmt.Errorf(`%s has no "url"`, excerpt(value))
	}
	return l.makeRequest()
}

var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions, "QUERY"}

// makeRequest gives the link the Request that its keys ask for, if they do.
func (l *link) makeRequest() error {
	r := stage.Request{Method: strings.ToUpper(l.Method), ContentType: l.ContentType, Safe: l.Safe}
	if isSet(l.Body) {
		usual := "application/x-www-form-urlencoded"
		if json.Unmarshal(l.Body, &r.Body) != nil {
			r.Body, usual = string(l.Body), "application/json"
		}
		r.Method, r.ContentType = cmp.Or(r.Method, http.MethodPost), cmp.Or(r.ContentType, usual)
	}
	if isSet(l.Data) {
		r.Data = l.Data
	}
	switch {
	case r.Method != "" && !slices.Contains(methods, r.Method):
		return fmt.Errorf("the method %q is not one of %s", l.Method, strings.Join(methods, ", "))
	case !httpguts.ValidHeaderFieldValue(r.ContentType):
		return fmt.Errorf("the content_type %q holds a control character", r.ContentType)
	case r.Sends() || r.Data != nil:
		l.Request = &r
	}
	return nil
}

func isSet(value json.RawMessage) bool { return value != nil && string(value) != "null" }
