// Package extract holds the stages that put a page's content in its record:
// [Select], [Headers], [Body] and [Content], of which [Meta], [Text] and [Markdown]
// each make one field. They go anywhere after the parse step.
//
// All but Headers and Body read only pages with a 2xx status. A field that cannot
// be made is named in the record's Failed, and the page keeps the rest of its
// record and its links.
package extract
