// Package extract holds the stages that put a page's content in its record:
// [Select], [Headers], [Body], [Meta], [Text] and [Markdown]. They go anywhere
// after the parse step.
//
// All but Headers and Body read HTML pages with a 2xx status, and share one parse
// of each. A field that cannot be made is named in the record's Failed, and the
// page keeps the rest of its record and its links.
package extract
