package check

import (
	"fmt"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/plain"
)

// maxComment leaves room for the closing words within the 65,536 characters of a comment on GitHub.
const maxComment = 60_000

// Markdown returns a summary for a pull request, of the problems that the
// baseline does not have. It shows at most so many links to each, or all for 0.
func (r *Result) Markdown(most int) []byte {
	outcome := "passed"
	if r.Failures() > 0 {
		outcome = "failed"
	} else if len(r.Gaps) > 0 {
		outcome = "incomplete"
	}
	out := fmt.Appendf(nil, "## Link check: %s\n\n%s\n", outcome, r.headline())
	if notes := r.notes(); len(notes)+len(r.Gaps) > 0 {
		out = append(out, '\n')
		for _, gap := range r.Gaps {
			out = fmt.Appendf(out, "- **incomplete:** %s\n", code(gap))
		}
		for _, note := range notes {
			out = fmt.Appendf(out, "- %s: %s\n", note[0], note[1])
		}
	}
	var section Verdict
	left := 0
	for i := range r.Problems {
		p := &r.Problems[i]
		if p.Known {
			continue
		}
		item := p.markdown(most)
		if len(out)+len(item) > maxComment {
			item = p.markdown(1)
		}
		if left > 0 || len(out)+len(item) > maxComment {
			left++
			continue
		}
		if p.Verdict != section {
			section = p.Verdict
			out = fmt.Appendf(out, "\n### %s%s\n\n", strings.ToUpper(string(section[:1])), section[1:])
		}
		out = append(out, item...)
	}
	if left > 0 {
		out = fmt.Appendf(out, "\nAnd %s, for which a comment has no room; `--format text` shows all.\n", watch.Count(left, "more problem"))
	}
	return out
}

func (p *Problem) markdown(most int) []byte {
	item := fmt.Appendf(nil, "- %s: %s\n", code(p.URL), code(p.why()))
	shown, rest := p.abridge(most)
	for _, ref := range shown {
		item = fmt.Appendf(item, "  - %s\n", code(ref.describe()))
	}
	if rest != "" {
		item = fmt.Appendf(item, "  - %s\n", rest)
	}
	return item
}

// code returns text as a code span, in which no markup, mention or link works.
func code(text string) string {
	longest, run := 0, 0
	for _, c := range text {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	if text = plain.Line(text); longest > 0 {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}
