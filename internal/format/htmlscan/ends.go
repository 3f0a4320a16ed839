package htmlscan

import "golang.org/x/net/html/atom"

// CommentEnd returns the offset after the comment that opens at start.
func CommentEnd(page []byte, start int) int { return commentEnd(page, start) }

// RawTextEnd returns where the content of an element such as script or title,
// which starts at i, ends.
func RawTextEnd(page []byte, i int, element atom.Atom) int { return rawTextEnd(page, i, element) }
