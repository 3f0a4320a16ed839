package report

import (
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
)

// A record is the fields of a line that a report reads.
type record struct {
	visit
	Type     stage.Type   `json:"type"`
	URL      string       `json:"url"`
	Method   string       `json:"method"`
	Body     string       `json:"request_body"`
	Location string       `json:"location"`
	Change   string       `json:"change"`
	Reason   stage.Reason `json:"reason"`
	Detail   string       `json:"detail"`
	NoFollow bool         `json:"nofollow"`
	Meta     *meta        `json:"meta"`
	Links    []link       `json:"links"`
}

type meta struct {
	Description string            `json:"description"`
	Canonical   string            `json:"canonical"`
	Headings    []stage.Heading   `json:"headings"`
	Hreflang    map[string]string `json:"hreflang"`
}

type link struct {
	URL   string `json:"url"`
	Tag   string `json:"tag"`
	Rel   string `json:"rel"`
	Count int32  `json:"count"`
}

func (l *link) is(rel string) bool {
	return strings.Contains(l.Rel, rel) && slices.Contains(strings.Fields(strings.ReplaceAll(l.Rel, ",", " ")), rel)
}
