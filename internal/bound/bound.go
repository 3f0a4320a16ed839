// Package bound holds the limits that several packages apply. docs/crawling.md states them.
package bound

import "time"

// Fixed limits. A link past URLLength or RequestBytes is skipped. A page past
// Links keeps those before the limit, and gets an error.
const (
	URLLength    = 8 << 10
	RequestBytes = 256 << 10 // of a request's body and data together
	Links        = 250_000   // distinct links on a page
	Redirects    = 20        // in one chain, as in browsers
)

// Limits that hold unless the user sets others.
const (
	DefaultTimeout = 30 * time.Second
	DefaultBody    = 32 << 20
)
