package sitemap

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

// lines yields the trimmed lines that are neither blank nor comments. A line
// that a fault cuts short is left out.
func lines(src *source) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for {
			src.nextPiece()
			text, err := src.ReadString('\n')
			if err != nil && !errors.Is(err, io.EOF) {
				yield("", err)
				return
			}
			for line := range strings.SplitSeq(text, "\r") {
				line = strings.TrimFunc(line, isBlank)
				if line != "" && line[0] != '#' && !yield(line, nil) {
					return
				}
			}
			if err != nil {
				return
			}
		}
	}
}

// readText emits every line that is a URL, and then reports the others.
func readText(src *source, emit func(Entry) error) error {
	var first string
	others := 0
	for line, err := range lines(src) {
		if err != nil {
			return err
		}
		if isURL(line) {
			if err := emit(Entry{URL: line}); err != nil {
				return err
			}
		} else if others++; others == 1 {
			first = line
		}
	}
	if others > 0 {
		return fmt.Errorf("a text sitemap holds only absolute URLs, but has %.60q (such lines: %d)", first, others)
	}
	return nil
}

// sniffText reports whether most lines are URLs. Those have no spaces, which
// tells them from prose. The last may be cut anywhere.
func sniffText(src *source) bool {
	lead := 0
	for line, err := range lines(src) {
		switch lower := strings.ToLower(line); {
		case err != nil, strings.HasPrefix("http://", lower), strings.HasPrefix("https://", lower):
		case isURL(line) && (lead > 0 || !strings.ContainsFunc(line, isBlank)):
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}

func isURL(line string) bool {
	scheme, rest, _ := strings.Cut(line, "://")
	return rest != "" && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}
