// Package urlx resolves, compares and classifies the URLs of a crawl. It does no I/O.
//
// A URL here is a plain string in the serialised form of the WHATWG URL
// standard, the form that browsers show. [Parse], [Seed] and [Base.Resolve]
// turn text into that form. Everything else expects it, and given other text
// returns something without meaning but never panics.
//
// A [Normalizer] says which URLs are the same page, a [Scope] which belong to
// the crawl, [IsTrap] which lead on for ever, and a [Zone] which network an
// address is on.
package urlx
