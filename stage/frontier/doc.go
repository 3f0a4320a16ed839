// Package frontier holds what a crawl reads from and writes to: the [Store] that
// keeps its URLs, the [Output] that gets its records, and its [Stats].
//
// A store knows a URL by its key, in one of three states. It is skipped if it was
// found and not allowed; a later link may still queue it. It is queued from when
// it is allowed until its page is committed, so also while it is being fetched.
// Then it is finished, for good. A commit stores a [Batch] of such changes in one step.
//
// A URL whose host was in trouble is skipped as [stage.SkipUnavailable], and each
// run begins by queueing those again.
package frontier
