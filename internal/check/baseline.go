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

// ReadBaseline reads what [Result.JSON] has written, however it is indented. An
// empty file is the result of a check that found nothing.
func ReadBaseline(r io.Reader) (problems []Problem, err error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
		var p Problem
		switch err = decoder.Decode(&p); {
		case errors.Is(err, io.EOF):
			return problems, nil
		case err == nil:
			err = p.tidy()
		}
		if err != nil {
			line := 1 + bytes.Count(text[:start], []byte("\n"))
			return nil, fmt.Errorf("line %d is not a record of check --format json: %w", line, err)
		}
		problems = append(problems, p)
	}
}

// tidy forgives what editing by hand may have done to a record.
func (p *Problem) tidy() error {
	p.URL, p.Verdict = strings.TrimSpace(p.URL), Verdict(strings.ToLower(strings.TrimSpace(string(p.Verdict))))
	if p.URL == "" || p.Verdict != Broken && p.Verdict != Unverified {
		return errors.New(`it needs a "url", and a "verdict" of broken or unverified`)
	}
	p.Referrers = nil
	return nil
}

// markKnown marks the problems that were as bad in the baseline, and counts
// those of the baseline that are gone.
func (c *Checker) markKnown(problems []Problem) (mended int) {
	was := map[string]Verdict{}
	for _, p := range c.opts.Baseline {
		if id := c.identity(p.URL); was[id] != Broken {
			was[id] = p.Verdict
		}
	}
	for i := 0; i < len(problems) && len(was) > 0; i++ {
		p := &problems[i]
		id := c.identity(p.URL)
		p.Known = was[id] == Broken || was[id] == p.Verdict
		delete(was, id)
	}
	return len(was)
}
