package report

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
)

// A skip says why a crawl has no answer for a URL.
type skip struct {
	reason stage.Reason
	detail string
}

// Reasons besides those of a skip record.
const (
	skipUnknown stage.Reason = "unknown" // there is no record, and no skip records to say why

	// SkipNoRecord is for a URL with no record in a crawl that has recorded all that
	// it skipped. The crawl took it for another spelling of a page, or it was filtered out.
	SkipNoRecord stage.Reason = "no record"
)

// standing returns why the record is no answer from this crawl, if it is not,
// and whether it describes a page.
func (r *record) standing() (why *skip, hasPage bool) {
	switch {
	// The first two are how version 0.1.0 wrote what it left unread.
	case r.Reason == stage.SkipRobots && strings.HasPrefix(r.Detail, "robots.txt is unavailable"):
		return &skip{stage.SkipUnavailable, r.Detail}, false
	case r.Error != nil && (r.Error.Kind == "unavailable" || strings.HasPrefix(r.Error.Message, "gave up on the host")):
		return &skip{stage.SkipUnavailable, r.Error.Message}, false
	case r.Status == http.StatusTooManyRequests:
		return &skip{stage.SkipUnavailable, "status 429 Too Many Requests"}, false
	case r.Type == stage.TypeSkip, r.Change == "gone" && r.Status == 0 && r.Error == nil:
		return &skip{cmp.Or(r.Reason, SkipNoRecord), r.Detail}, false
	case r.Reason != "": // carried over by --since; what failed then may work now
		return &skip{r.Reason, r.Detail}, !r.failed()
	}
	return nil, true
}

// unrecorded returns what can be said of a linked URL of the site that has no record.
func (g *graph) unrecorded(n *node) stage.Reason {
	switch {
	case !n.followed:
		return stage.SkipNoFollow
	case g.options.Unrecorded != "":
		return g.options.Unrecorded
	case g.hasSkips:
		return SkipNoRecord
	}
	return skipUnknown
}

// A shortfall is a reason for which a crawl has not read a URL that it was meant to.
type shortfall struct {
	reason        stage.Reason
	verdict, what string
}

var shortfalls = []shortfall{
	{stage.SkipUnavailable, "is incomplete", "went unread because the host was in trouble"},
	{stage.SkipUnreached, "is incomplete", "could not be reached"},
	{stage.SkipUnconfirmed, "is incomplete", "went unanswered when an earlier run died"},
	{stage.SkipUnarchived, "is incomplete", "could not be found in the archive"},
	{stage.SkipStopped, "was stopped", "went unread"},
	{stage.SkipBudget, "was cut short", "went unread at a limit on pages or time"},
	{stage.SkipDepth, "was cut short", "went unread beyond the depth limit"},
}

func (n *node) skipped(reason stage.Reason) bool { return n.skip != nil && n.skip.reason == reason }

// missed reports whether the crawl is known to have fallen short of n.
func (n *node) missed() bool {
	return n.skip != nil && slices.ContainsFunc(shortfalls, func(s shortfall) bool { return s.reason == n.skip.reason })
}

// Shortfalls returns a sentence for each way in which the records say that the
// crawl was incomplete or cut short.
func (r *Report) Shortfalls() (sentences []string) {
	missed := where(r.nodes, (*node).missed)
	for _, s := range shortfalls {
		nodes := where(missed, func(n *node) bool { return n.skipped(s.reason) })
		if len(nodes) == 0 {
			continue
		}
		if s.reason == stage.SkipDepth && len(r.seeds) == len(r.pages) {
			s.verdict, s.what = "followed no links", "went unread"
		}
		text := fmt.Sprintf("The crawl %s: %s %s", s.verdict, watch.Count(len(nodes), "URL"), s.what)
		if cause := nodes[0].skip.detail; s.reason == stage.SkipUnavailable && cause != "" {
			text += fmt.Sprintf(" (%.200s)", cause)
		}
		if kept := where(nodes, func(n *node) bool { return n.page != nil }); len(kept) > 0 {
			text += fmt.Sprintf(". An earlier crawl stands in for %s", watch.Count(len(kept), "page"))
		}
		sentences = append(sentences, text+".")
	}
	return sentences
}

// Doubts is like [Report.Shortfalls], and adds what a file without skip records leaves open.
func (r *Report) Doubts() []string {
	sentences := r.Shortfalls()
	if unknown := where(r.nodes, func(n *node) bool { return n.skipped(skipUnknown) }); len(unknown) > 0 {
		sentences = append(sentences, fmt.Sprintf("The crawl may be incomplete: it has no record of %s of the site. "+
			"The cause may be a limit, an outage or a rule such as robots.txt; crawl with --skips to see which.",
			watch.Count(len(unknown), "linked URL")))
	}
	return sentences
}

// unread returns the URLs with no answer that are the site's own, or that the
// crawl fell short of. The latter come first.
func (r *Report) unread() []*node {
	lacks := func(n *node) bool { return n.skip != nil && n.page == nil }
	return slices.Concat(
		where(r.nodes, func(n *node) bool { return lacks(n) && n.missed() }),
		where(r.nodes, func(n *node) bool { return lacks(n) && !n.missed() && n.own && n.wanted }))
}
