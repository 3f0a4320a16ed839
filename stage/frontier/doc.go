// Package frontier is the two ends of a crawl: the scheduler that sends pages
// into the pipeline, the committer that takes them out, and the [Store] that
// leads from one back to the other.
//
// Most programs need only [Store] and [Output] from here, and leave the rest to
// package pipecrawl.
//
// A URL is known to a store by its key, and has one of three standings. It is
// skipped if it was found and not allowed; a later link may still queue it. It
// is queued from when it is allowed until its page is committed, so also while
// it is being fetched. Then it is done, for good.
package frontier
