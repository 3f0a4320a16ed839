package pipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pipecrawl/pipecrawl/stage"
)

// apply makes the page what the answer to its record says.
func apply(p *stage.Page, record, answer []byte) error {
	if bytes.Equal(answer, bytes.TrimSpace(record)) {
		return nil
	}
	if string(answer) == "null" {
		p.Drop()
		return nil
	}
	if !utf8.Valid(answer) {
		return fmt.Errorf("the program printed %s, which is not UTF-8", excerpt(answer))
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(answer, &keys); err != nil {
		return fmt.Errorf("the program printed %s; it must answer with a JSON object on one line (jq needs -c) or with null, and log to stderr", excerpt(answer))
	}

	if keys["url"] == nil {
		return fmt.Errorf(`the program printed %s, which has no "url"; an answer must keep that of its record, and logs go to stderr`, excerpt(answer))
	}

	links, err := steer(p.Links, record, keys["links"])
	if err != nil {
		return fmt.Errorf(`"links" in the program's answer: %w`, err)
	}
	delete(keys, "links")
	next, err := readRecord(&p.Record, keys)
	if err != nil {
		return err
	}
	p.Record, p.Links = next, links
	return nil
}

// readRecord returns the record that has the given keys, and what the crawl
// cannot do without of the old one.
func readRecord(old *stage.Record, keys map[string]json.RawMessage) (stage.Record, error) {
	next := stage.Record{
		Type: old.Type, Depth: old.Depth, Location: old.Location, Method: old.Method, RequestBody: old.RequestBody,
		Status: old.Status, NoFollow: old.NoFollow, Extra: keys,
	}
	if old.Error != nil {
		next.Error = new(*old.Error)
	}
	fields := reflect.ValueOf(&next).Elem()
	for _, field := range reflect.VisibleFields(fields.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value, found := keys[key]
		if !found || key == "" || key == "-" {
			continue
		}
		delete(keys, key)
		if err := decode(value, fields.FieldByIndex(field.Index).Addr().Interface()); err != nil {
			return next, fmt.Errorf(`%q in the program's answer: %w; values of your own can go under "fields"`, key, err)
		}
	}
	if next.URL != old.URL {
		return next, fmt.Errorf(`the program's answer is for %q; it must print one line for each record, and leave "url" as it is`, next.URL)
	}
	if next.Type != old.Type || next.Depth != old.Depth || next.Location != old.Location || next.Method != old.Method {
		return next, errors.New(`the program changed "type", "depth", "location" or "method", which the crawl goes by; values of your own can go under "fields"`)
	}
	return next, nil
}

// decode loses nothing: no key, and no digit of a number.
func decode(value []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(value))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	return dec.Decode(into)
}

// steer returns a page's links after an answer to its record. Those that the
// program was not shown, such as a redirect's, stay.
func steer(old []stage.Link, record, answer []byte) ([]stage.Link, error) {
	if !isSet(answer) {
		links := slices.Clone(old)
		for i := range links {
			links[i].Unlisted = true
		}
		return links, nil
	}
	if bytes.HasSuffix(record, slices.Concat([]byte(`,"links":`), answer, []byte("}\n"))) {
		return old, nil // spares most programs the cost of decoding
	}
	var returned []link
	if answer[0] != '[' {
		return nil, fmt.Errorf("%s is not an array", excerpt(answer))
	} else if err := json.Unmarshal(answer, &returned); err != nil {
		return nil, err
	}

	links := make([]stage.Link, 0, len(returned))
	shown, sitemaps := make(map[string][]*stage.Link, len(old)), false
	for i := range old {
		if l := &old[i]; l.Listed() {
			shown[l.URL], sitemaps = append(shown[l.URL], l), sitemaps || l.Tag == stage.TagSitemap
		} else {
			links = append(links, *l)
		}
	}
	for _, l := range returned {
		// These tags lift the limits on depth and scope.
		if l.Tag == stage.TagRedirect || l.Tag == stage.TagSitemap && !sitemaps {
			return nil, fmt.Errorf("the tag %q is the crawler's own; use another", l.Tag)
		}
		next := l.Link
		if known := shown[l.URL]; len(known) > 0 && !l.Request.Sends() {
			shown[l.URL] = known[1:] // a repeat is new, and the normalize step joins the two
			if next = *known[0]; !l.bare {
				next.Tag, next.Rel, next.Count = l.Tag, l.Rel, l.Count
			}
			if l.Data != nil {
				next.Request = l.Request
			}
		}
		links = append(links, next)
	}
	return links, nil
}
