package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Baseline is the verdicts of an earlier check, by URL.
type Baseline map[string]Verdict

// ReadBaseline reads what [Result.JSON] has written, however it is indented. An
// empty file is the result of a check that found nothing.
func ReadBaseline(r io.Reader) (Baseline, error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	baseline, decoder := Baseline{}, json.NewDecoder(bytes.NewReader(text))
	for {
		rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n")
		if len(rest) == 0 {
			return baseline, nil
		}
		if err := baseline.read(decoder); err != nil {
			line := 1 + bytes.Count(text[:len(text)-len(rest)], []byte("\n"))
			return nil, fmt.Errorf("line %d is not a record of check --format json: %w", line, err)
		}
	}
}

// read adds one record.
func (b Baseline) read(decoder *json.Decoder) error {
	var record struct{ URL, Verdict string }
	err := decoder.Decode(&record)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return err
	}
	url, verdict := strings.TrimSpace(record.URL), Verdict(strings.ToLower(strings.TrimSpace(record.Verdict)))
	if verdict == Moved { // it fails nothing
		return nil
	}
	if url == "" || verdict != Broken && verdict != Unverified {
		return errors.New(`want an object, in no array, with a "url" and a "verdict" of broken or unverified`)
	}
	b.add(url, verdict)
	return nil
}

// add keeps the worse of two verdicts.
func (b Baseline) add(url string, verdict Verdict) {
	if b[url] != Broken {
		b[url] = verdict
	}
}

// Move returns the baseline as it would be if the folder that it has at one base URL were at another.
func (b Baseline) Move(from, to string) Baseline {
	moved := Baseline{}
	for url, verdict := range b {
		if path, ok := strings.CutPrefix(url, from); ok {
			url = to + path
		}
		moved.add(url, verdict)
	}
	return moved
}

// markKnown marks the problems that were as bad in the baseline, and counts
// those of the baseline that are gone.
func (c *Checker) markKnown(problems []Problem) (mended int) {
	was := Baseline{}
	for url, verdict := range c.opts.Baseline {
		was.add(c.identity(url), verdict)
	}
	for i := 0; i < len(problems) && len(was) > 0; i++ {
		p := &problems[i]
		if id := c.identity(p.URL); p.Verdict != Moved {
			p.Known = was[id] == Broken || was[id] == p.Verdict
			delete(was, id)
		}
	}
	return len(was)
}
