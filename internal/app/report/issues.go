package report

import (
	"bufio"
	"encoding/json"
	"io"
)

// maxAlike is how many of a page's duplicates its line names, as each has a line of its own.
const maxAlike = 10

// An issue is one line of [Report.WriteIssues].
type issue struct {
	Issue     string   `json:"issue"`
	URL       string   `json:"url"`
	Status    int      `json:"status,omitempty"`
	Detail    string   `json:"detail,omitempty"`
	Related   []string `json:"related,omitempty"`
	Sitemap   string   `json:"sitemap,omitempty"`
	Via       []string `json:"via,omitempty"`
	Referrers []string `json:"referrers"`
}

// WriteIssues writes a line of JSON for each fault of each URL, the gravest kinds first.
func (r *Report) WriteIssues(w io.Writer) error {
	out := bufio.NewWriter(w)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for i, result := range r.audit().results {
		for _, f := range result.findings {
			for _, n := range f.nodes {
				if err := lines.Encode(r.issue(checks[i].issue, f, n)); err != nil {
					return err
				}
			}
		}
	}
	return out.Flush()
}

func (r *Report) issue(name string, f finding, n *node) issue {
	isOther := func(other *node) bool { return other != n }
	alike := where(f.nodes[:min(len(f.nodes), maxAlike+1)], isOther)
	line := issue{
		Issue: name, URL: n.url, Detail: f.detail,
		Related:   each(append(alike[:min(len(alike), maxAlike)], f.related...), urlOf),
		Via:       each(where(entrances(n), isOther), urlOf),
		Referrers: each(referrers(n), func(place int32) string { return r.pages[place].url }),
	}
	if n.page != nil {
		line.Status = n.page.Status
	}
	if n.sitemap != nil {
		line.Sitemap = n.sitemap.url
	}
	if url := filteredReferrer(n); url != "" {
		line.Referrers = []string{url}
	}
	return line
}
