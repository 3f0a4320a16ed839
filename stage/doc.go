// Package stage holds what flows through a crawl and the stages that it flows
// through.
//
// A [Page] is one URL with its response and all its links. A [Stage] does one
// thing to a page. A [Step] gives a stage a name and a number of workers, and
// [Step.Start] runs it from one channel to the next. The built-in stages, in
// the order of a crawl, are [Fetch], [Parse], [Resolve], [Normalize], [Scope],
// [Dedup], [Robots] and [Emit].
//
// A stage of your own can
//
//   - add to the page's record, with [Record.Set];
//   - add a link, by appending to Links (its URL may be relative);
//   - keep the crawl from following a link, by setting its Skip;
//   - leave the page's record out, with [Page.Drop];
//   - fail the page, by returning an error or by panicking;
//   - end the crawl, by returning [ErrStop] or [Fatal].
package stage
