// Package stage holds what flows through a crawl and the stages that it flows
// through. To write a stage you need only [Func], [Step], [Page] and [Link]:
//
//	err := pipeline.InsertAfter("normalize", stage.Step{Name: "mine", Stage: stage.Func(
//		func(ctx context.Context, p *stage.Page) error {
//			p.Set("bytes_of_html", len(p.Body()))
//			for i, link := range p.Links {
//				if strings.HasSuffix(link.URL, ".pdf") {
//					p.Links[i].Skip = "pdf"
//				}
//			}
//			return nil
//		})})
//
// After "normalize" is the usual place: links are absolute and distinct there,
// while after "parse" they are still as written. A stage before "fetch" can set
// a page's RequestHeader, and one after "robots" sees which links will be followed.
//
// A stage can
//
//   - add to the page's record, with [Record.Set];
//   - add a link, by appending to Links (its URL may be relative);
//   - keep the crawl from following a link, by setting its Skip;
//   - leave the page's record out, with [Page.Drop];
//   - fail the page, by returning an error or by panicking;
//   - have the page tried again later, by returning [Retry];
//   - end the crawl, by returning [ErrStop] or [Fatal].
//
// The built-in stages, in the order of a crawl, are [Fetch], [Parse], [Resolve],
// [Normalize], [Scope], [Dedup], [Robots] and [Emit]. [Step.Start] runs any stage
// from one channel to the next, also outside a crawl.
package stage
