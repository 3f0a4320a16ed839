package watch

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
)

// FailedFields counts the pages that have a failed field, and keeps the first cause for each media type.
type FailedFields struct {
	pages  int
	causes map[string]string
}

// Count takes a finished page.
func (f *FailedFields) Count(p *stage.Page) error {
	const mostCauses = 5
	if len(p.Failed) == 0 {
		return nil
	}
	if f.pages++; f.causes == nil {
		f.causes = map[string]string{}
	}
	if f.causes[p.ContentType] == "" && len(f.causes) < mostCauses {
		field := slices.Min(slices.Collect(maps.Keys(p.Failed)))
		f.causes[p.ContentType] = plain.Line(fmt.Sprintf("%s of %s: %s", field, p.URL, p.Failed[field]))
	}
	return nil
}

// String returns the lines of the summary, if any page has a failed field.
func (f *FailedFields) String() string {
	if f.pages == 0 {
		return ""
	}
	lines := fmt.Sprintf("  failed   %s with a failed field, such as\n", Count(f.pages, "page"))
	for _, cause := range slices.Sorted(maps.Values(f.causes)) {
		lines += "           " + cause + "\n"
	}
	return lines
}
