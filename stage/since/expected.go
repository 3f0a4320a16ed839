package since

import (
	"iter"
	"slices"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// expected implements [stage.Step.Expected], with the earlier pages.
func (f *file) expected(why func([]urlx.Key) ([]stage.Reason, error)) iter.Seq2[*stage.Page, error] {
	const lookups = 2048
	return func(yield func(*stage.Page, error) bool) {
		for start := 0; start < len(f.spots); start += lookups {
			var keys []urlx.Key
			for _, s := range f.spots[start:min(start+lookups, len(f.spots))] {
				keys = append(keys, s.key, s.exact)
			}
			reasons, err := why(keys)
			for i := 0; i < len(reasons) && err == nil; i += 2 {
				var p *stage.Page
				if p, err = f.unrequested(int32(start+i/2), reasons[i], reasons[i+1]); p != nil && !yield(p, nil) {
					return
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// inDoubt are the reasons for not requesting a page that say nothing against it.
var inDoubt = []stage.Reason{
	stage.SkipUnavailable, stage.SkipUnreached, stage.SkipBudget, stage.SkipDepth, stage.SkipStopped,
	stage.SkipTrap, stage.SkipPrivate, stage.SkipAction, stage.SkipUnarchived,
}

// unrequested returns the record for the earlier page at spot i, if the crawl has
// none: the earlier one, or one that says it is gone if the crawl now rules it out.
func (f *file) unrequested(i int32, reason, exact stage.Reason) (*stage.Page, error) {
	if exact == "" {
		return nil, nil
	}
	if reason == "" && f.spots[i].shared { // the key's page is the one that redirects here
		reason = exact
	}
	if reason == "" {
		return nil, nil
	}
	old, err := f.read(i)
	if err != nil {
		return nil, err
	}
	r, doubt := old.Record, slices.Contains(inDoubt, reason)
	switch never := missing(r.Status) || neverSeen(&r); {
	case never && (!doubt || reason == stage.SkipUnreached):
		return nil, nil
	case !doubt:
		return &stage.Page{Record: stage.Record{Type: stage.TypePage, URL: r.URL, Depth: r.Depth, Referrer: r.Referrer, Change: Gone, Reason: reason}}, nil
	case !known(&r):
		forget(&r)
	}
	r.Change, r.ElapsedMS, r.Reason, r.Detail = Unchanged, 0, reason, "not requested in this crawl"
	return &stage.Page{Record: r}, nil
}
