package since

import (
	"cmp"
	"context"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// SkipUnreached is the Reason of an earlier record that is carried over because
// its page may lie behind one that failed.
const SkipUnreached stage.Reason = "unreached"

// A hostSet holds the hosts where the crawl has missed links that the earlier
// crawl does not know either.
type hostSet map[string]bool

// note marks as blind the hosts of a page whose links are unknown. A page that
// fails in every crawl counts only in the first, unless it is a way in.
func (s *comparison) note(r *stage.Record) {
	failed := unanswered(r) && !known(r) && (r.Change == New || r.Depth == 0)
	rewritten := unanswered(r) && slices.Contains(r.MadeWith, "--exec") // the program may have removed links
	stripped := unanswered(r) && known(r) && s.earlier.lacksLinks(r.URL)
	if failed || rewritten || stripped || overLimit(r) && r.Change != Unchanged {
		s.blind.add(r.URL, r.Referrer)
	}
}

func (hosts hostSet) add(urls ...string) {
	for _, url := range urls {
		if url != "" {
			hosts[strings.Clone(urlx.Site(url))] = true
		}
	}
}

// Epilogue implements [frontier.Epilogue]. It yields a record for each earlier
// page that the crawl has not requested: the earlier one if the page may still
// be there, and otherwise one that says it is gone.
func (s *comparison) Epilogue(ctx context.Context, end frontier.End, store frontier.Store) iter.Seq2[*stage.Page, error] {
	return func(yield func(*stage.Page, error) bool) {
		c := closing{comparison: s, left: map[int32]stage.Reason{}}
		err := c.survey(ctx, end, store)
		if err == nil {
			err = c.write(func(r stage.Record) bool { return yield(&stage.Page{Record: r}, nil) })
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// closing is the work of an epilogue.
type closing struct {
	*comparison
	order []int32                // the spots of the pages that were not requested
	left  map[int32]stage.Reason // those with no record yet, and why the crawl skipped them, if it did
	doubt stage.Reason           // set if no page at all can be taken for gone
}

func (c *closing) survey(ctx context.Context, end frontier.End, store frontier.Store) error {
	counts, err := store.Count(ctx)
	if err != nil {
		return err
	}
	switch {
	case end == frontier.EndStopped:
		c.doubt = stage.SkipStopped
	case end == frontier.EndMaxDepth:
		c.doubt = stage.SkipDepth
	case end != frontier.EndComplete, counts.Skips[stage.SkipBudget] > 0:
		c.doubt = stage.SkipBudget
	case counts.TotalPages() == 0:
		c.doubt = SkipUnreached
	default:
		err = cmp.Or(c.noteClosed(ctx, store), c.noteEarlierRuns(counts))
	}
	if err != nil {
		return err
	}

	const lookups = 2048
	var at int32
	for spots := range slices.Chunk(c.earlier.spots, lookups) {
		keys := make([]urlx.Key, 0, 2*len(spots))
		for _, s := range spots {
			keys = append(keys, s.key, s.twin)
		}
		standings, err := store.Lookup(ctx, keys)
		if err != nil {
			return err
		}
		for pair := range slices.Chunk(standings, 2) {
			standing, twin := pair[0], pair[1]
			if twin.State != frontier.Unknown { // then the key is that of the redirect
				standing = twin
			}
			if standing.State != frontier.Finished {
				c.order, c.left[at] = append(c.order, at), standing.Skip
			}
			at++
		}
	}
	return nil
}

// noteClosed notes the hosts whose robots.txt was unavailable.
func (c *closing) noteClosed(ctx context.Context, store frontier.Store) error {
	for e, err := range store.Unfinished(ctx) {
		if err != nil {
			return err
		}
		if e.Closed() {
			if c.blind.add(e.URL); e.Depth == 0 {
				c.blind.add(e.Referrer)
			}
		}
	}
	return nil
}

// noteEarlierRuns notes the failures that a resumed crawl had before this run.
func (c *closing) noteEarlierRuns(counts frontier.Counts) error {
	failures := false
	for outcome := range counts.Pages {
		status, err := strconv.Atoi(outcome)
		failures = failures || err != nil || unanswered(&stage.Record{Status: status})
	}
	if !failures || counts.TotalPages() <= c.seen {
		return nil
	}
	if info, err := os.Stat(c.output); err != nil || !info.Mode().IsRegular() {
		c.doubt = SkipUnreached
		return nil
	}
	output, err := os.Open(c.output)
	if err != nil {
		return err
	}
	defer output.Close() //nolint:errcheck // only read from
	for line, err := range records.Read(output) {
		var r stage.Record
		if err = cmp.Or(err, line.Decode(&r)); err != nil {
			return err
		}
		c.note(&r)
	}
	return nil
}

// write yields first the pages that are in doubt, with all that they lead to.
func (c *closing) write(yield func(stage.Record) bool) error {
	var carry []int32
	keep := func(i int32) {
		if _, ok := c.left[i]; ok {
			carry = append(carry, i)
			delete(c.left, i)
		}
	}
	for _, i := range c.order {
		if c.doubt != "" {
			keep(i)
		} else if len(c.blind) > 0 {
			if old, err := c.earlier.read(i); err != nil {
				return err
			} else if c.blind[urlx.Site(old.URL)] {
				keep(i)
			}
		}
	}
	for ; len(carry) > 0; carry = carry[1:] {
		old, err := c.earlier.read(carry[0])
		if err != nil {
			return err
		}
		redirect, _ := urlx.CutFragment(old.Location)
		for _, l := range append(old.Links, stage.Link{URL: redirect}) {
			if i, ok := c.earlier.locate(l.URL); ok && c.left[i] == "" {
				keep(i)
			}
		}
		if !known(&old.Record) {
			forget(&old.Record)
		}
		old.Change, old.ElapsedMS = Unchanged, 0
		old.Reason, old.Detail = cmp.Or(c.doubt, SkipUnreached), "not requested in this crawl"
		if !yield(old.Record) {
			return nil
		}
	}

	for _, i := range c.order {
		skip, ok := c.left[i]
		if !ok {
			continue
		}
		old, err := c.earlier.read(i)
		if err != nil {
			return err
		}
		gone := stage.Record{Type: stage.TypePage, URL: old.URL, Depth: old.Depth, Referrer: old.Referrer, Change: Gone, Reason: skip}
		if was := !missing(old.Status) && (skip == "" || !neverSeen(&old.Record)); was && !yield(gone) {
			return nil
		}
	}
	if c.update != nil {
		c.update.closed = true
	}
	return nil
}
