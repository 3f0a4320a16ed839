package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
)

// Text returns the problems that the baseline does not have, for people to read.
// It shows at most so many links to each, or all for 0.
func (r *Result) Text(most int, colour bool) []byte {
	paint := func(code, text string) string {
		if colour {
			return "\x1b[" + code + "m" + text + "\x1b[m"
		}
		return text
	}
	const red, yellow, bold, faint = "1;31", "1;33", "1", "2"
	var out []byte
	for i := range r.Problems {
		p := &r.Problems[i]
		if p.Known {
			continue
		}
		hue := yellow
		if p.Verdict == Broken {
			hue = red
		}
		out = fmt.Appendf(out, "%s %s (%s)\n", paint(hue, string(p.Verdict)+":"), paint(bold, p.URL), p.why())
		shown, rest := p.abridge(most)
		for _, ref := range shown {
			out = fmt.Appendf(out, "  %s\n", ref.describe())
		}
		if rest != "" {
			out = fmt.Appendf(out, "  %s\n", paint(faint, rest+"; --referrers 0 shows all"))
		}
		out = append(out, '\n')
	}
	return out
}

// why says what is wrong, in one line.
func (p *Problem) why() string {
	why := cmp.Or(p.Detail, p.Reason)
	if p.Location != "" {
		return "redirects to " + p.Location + ": " + why
	}
	return why
}

// abridge returns the first referrers, and words for the rest.
func (p *Problem) abridge(most int) (shown []Referrer, rest string) {
	if most == 0 || len(p.Referrers) <= most {
		return p.Referrers, ""
	}
	pages := 1
	for i := most + 1; i < len(p.Referrers); i++ {
		if p.Referrers[i].URL != p.Referrers[i-1].URL {
			pages++
		}
	}
	return p.Referrers[:most], fmt.Sprintf("and %s on %s", watch.Count(len(p.Referrers)-most, "more link"), watch.Count(pages, "page"))
}

// describe gives the link's place in the form that editors open, and its text.
func (r Referrer) describe() string {
	s := cmp.Or(r.File, r.URL)
	if r.Line > 0 {
		s += fmt.Sprintf(":%d:%d", r.Line, r.Col)
	}
	if r.Text != "" {
		s += `  "` + r.Text + `"`
	}
	return plain.Line(s)
}

// Summary returns the lines that end a check, without its Gaps.
func (r *Result) Summary() string {
	s := r.headline() + "\n"
	for _, note := range r.notes() {
		s += fmt.Sprintf("  %-12s %s\n", note[0], note[1])
	}
	return s
}

func (r *Result) headline() string {
	fresh := func(v Verdict) int { return r.count(func(p *Problem) bool { return p.Verdict == v && !p.Known }) }
	s := fmt.Sprintf("Checked %s on %s: %s broken, %s unverified",
		watch.Count(r.Links+r.Unchecked[skipCached], "link"), watch.Count(r.Pages, "page"), watch.Comma(fresh(Broken)), watch.Comma(fresh(Unverified)))
	if n := fresh(Moved); n > 0 {
		s += ", " + watch.Comma(n) + " moved"
	}
	return s + "."
}

// notes returns the rest of the summary, as labels and words.
func (r *Result) notes() (notes [][2]string) {
	if known := r.count(func(p *Problem) bool { return p.Known }); known+r.Mended > 0 {
		notes = append(notes, [2]string{"baseline", watch.Count(known, "problem") + " still there, " + watch.Comma(r.Mended) + " not found again"})
	}
	if n := r.Unchecked[skipCached]; n > 0 {
		notes = append(notes, [2]string{"cached", watch.Count(n, "link") + " to other sites"})
	}
	var parts []string
	for _, kind := range []struct {
		reason stage.Reason
		words  string
	}{
		{stage.SkipScope, "to other sites (--offline)"},
		{stage.SkipPrivate, "to private addresses (see --allow-private)"},
		{stage.SkipAction, "that may change something (see --follow-actions)"},
		{stage.SkipTrap, "that the site seems to make up (see --follow-traps)"},
		{stage.SkipExcluded, "excluded"},
		{stage.SkipScheme, "not http(s)"},
		{skipHosted, "that only the site's host can answer"},
		{stage.SkipBudget, "not reached"},
	} {
		if n := r.Unchecked[kind.reason]; n > 0 {
			parts = append(parts, watch.Count(n, "link")+" "+kind.words)
		}
	}
	if r.TooDeep > 0 {
		parts = append(parts, "the links on "+watch.Count(r.TooDeep, "page")+" beyond --max-depth")
	}
	if r.Unread > 0 {
		parts = append(parts, watch.Count(r.Unread, "Markdown file")+" in a built site (name one to check it)")
	}
	if len(parts) > 0 {
		notes = append(notes, [2]string{"not checked", strings.Join(parts, ", ")})
	}
	return notes
}
