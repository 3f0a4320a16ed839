// Package watch shows a crawl's Stats to people and to Prometheus.
package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/plain"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// Comma returns a number with its thousands set apart.
func Comma(n int) string { return humanize.Comma(int64(n)) }

// Count returns a number with its noun, such as "1 page" or "1,200 pages".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Comma(n) + " " + noun
}

// Progress returns the line that is shown while a crawl runs. rate is in pages a second.
func Progress(s pipecrawl.Stats, rate float64) string {
	line := fmt.Sprintf("%s done, %s queued, %s/s, %s", Comma(s.TotalPages()),
		Comma(s.TotalQueued()), humanize.FtoaWithDigits(rate, 1), Count(s.Errors, "error"))
	if len(s.Requests) == 0 && len(s.Waits) > 0 && time.Until(s.Waits[0].Until) > time.Second {
		w := s.Waits[0]
		line += fmt.Sprintf("; %s waits %v (%s)", w.Host, time.Until(w.Until).Round(time.Second), w.Cause)
	}
	return plain.Line(line)
}

// Summary returns the lines that end a crawl.
func Summary(s pipecrawl.Stats) string {
	var b strings.Builder
	earlier := s.TotalPages() - s.Done
	if s.Done == 0 && earlier > 0 {
		fmt.Fprintf(&b, "Nothing to add to the %s crawled before: %s.\n", Count(earlier, "page"), Ending(s))
	} else {
		fmt.Fprintf(&b, "Crawled %s (%s) in %v", Count(s.Done, "page"), humanize.Bytes(uint64(s.Bytes)), round(s.Elapsed))
		if earlier > 0 {
			fmt.Fprintf(&b, ", %s in all", Comma(s.TotalPages()))
		}
		fmt.Fprintf(&b, ": %s.\n", Ending(s))
	}
	b.WriteString(Tallies(s.Counts))
	if actions := Actions(s); actions != "" {
		fmt.Fprintf(&b, "  actions  %s\n", actions)
	}
	if s.Retries > 0 {
		fmt.Fprintf(&b, "  retried  %s\n", Count(s.Retries, "request"))
	}
	return b.String()
}

// Actions says how many URLs a crawl left alone because it was logged in, or is "" for none.
func Actions(s pipecrawl.Stats) string {
	if s.Skips[stage.SkipAction] == 0 {
		return ""
	}
	return Count(s.Skips[stage.SkipAction], "URL") + " not requested, as that may change something; --follow-actions lifts this"
}

// Ending says whether a crawl was complete, or what cut it short.
func Ending(s pipecrawl.Stats) string {
	left := Count(s.TotalQueued(), "URL")
	switch s.End {
	case frontier.EndIncomplete:
		return "incomplete, with " + Unread(s)
	case frontier.EndComplete:
		if n := s.Skips[stage.SkipUnconfirmed]; n > 0 {
			return fmt.Sprintf("done but for %s that an earlier run may have sent, and that may not be repeated", Count(n, "request"))
		}
		if n := s.Skips[stage.SkipUnarchived]; n > 0 {
			return fmt.Sprintf("done but for %s that the archive lacks", Count(n, "URL"))
		}
		if n := s.Skips[stage.SkipBudget]; n > 0 {
			return fmt.Sprintf("cut short by --max-pages-per-host, with %s left", Count(n, "URL"))
		}
		return "complete"
	case frontier.EndStopped:
		return fmt.Sprintf("stopped, with %s left", left)
	case "":
		return fmt.Sprintf("broken off, with %s left", left)
	}
	return fmt.Sprintf("cut short by --%s, with %s left", s.End, left)
}

// Unread says how many URLs were left unread, and what the first hosts' trouble was.
func Unread(s pipecrawl.Stats) string {
	const most = 3
	var causes []string
	for _, w := range s.Trouble[:min(len(s.Trouble), most)] {
		causes = append(causes, w.Host+": "+w.Cause)
	}
	if len(s.Trouble) > most {
		causes = append(causes, "and more hosts")
	}
	if len(causes) == 0 {
		return Count(s.Unread(), "URL") + " unread"
	}
	return plain.Line(Count(s.Unread(), "URL") + " unread (" + strings.Join(causes, "; ") + ")")
}

// Tallies returns a line for pages by outcome, and one for skips by reason.
func Tallies(c frontier.Counts) string { return tally("pages", c.Pages) + tally("skipped", c.Skips) }

func tally[K ~string](title string, counts map[K]int) string {
	if len(counts) == 0 {
		return ""
	}
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var parts []string
	for _, k := range keys {
		parts = append(parts, fmt.Sprintf("%s: %s", plain.Line(string(k)), Comma(counts[k])))
	}
	return fmt.Sprintf("  %-8s %s\n", title, strings.Join(parts, "   "))
}

// Waiting describes what a running crawl is waiting for.
func Waiting(s pipecrawl.Stats) string {
	rows := []string{fmt.Sprintf("After %v: %s done, %s queued", round(s.Elapsed), Count(s.TotalPages(), "page"), Comma(s.TotalQueued()))}
	add := func(format string, args ...any) { rows = append(rows, fmt.Sprintf(format, args...)) }
	add("%s in flight", Count(len(s.Requests), "request"))
	for _, r := range s.Requests {
		add("  for %v\t%s", round(time.Since(r.Since)), plain.Line(r.URL))
	}
	add("%s waiting or backing off", Count(s.Waiting, "host"))
	for _, w := range s.Waits {
		add("  %v more\t%s\t%s", round(max(time.Until(w.Until), 0)), plain.Line(w.Host), plain.Line(w.Cause))
	}
	add("Limits on requests at once")
	for _, host := range slices.Sorted(maps.Keys(s.Limits)) {
		add("  %d\t%s", s.Limits[host], plain.Line(host))
	}
	add("Stages")
	add("  name\tworkers\tqueue\tpages\tbusy")
	for _, step := range s.Steps {
		add("  %s\t%d\t%d\t%d\t%v", step.Name, step.Workers, step.Queue, step.Pages, round(step.Busy))
	}
	return Table(rows)
}

// Table aligns the columns of rows, which tabs separate.
func Table(rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, strings.Join(rows, "\n")) // a Builder cannot fail
	_ = w.Flush()
	return b.String()
}

func round(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}
