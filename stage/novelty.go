package stage

import (
	"bytes"
	"iter"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/format/htmlscan"
)

const (
	generation = 1 << 18 // hashes; two take 19 MB

	// phraseWords is the length of a run of known words that is new text. Shorter
	// ones come of sorting and filtering what is known, and of clocks and counters.
	phraseWords = 8
)

// A novelty tells hashes that it has met from new ones, in bounded memory. What it
// forgets is new again, which makes a crawl longer and never shorter.
type novelty struct{ recent, older map[uint64]bool }

func (n *novelty) has(hash uint64) bool { return n.recent[hash] || n.older[hash] }

// add reports whether hash was new.
func (n *novelty) add(hash uint64) bool {
	had := len(n.recent)
	if had%generation == 0 {
		n.older, n.recent, had = n.recent, map[uint64]bool{}, 0
	}
	n.recent[hash] = true
	return len(n.recent) > had && !n.older[hash]
}

// addContent reports whether p shows something that no page with the same salt
// has: a word without digits, a phrase or an image. Of a file that was not
// downloaded it knows the size and the ETag.
func (n *novelty) addContent(p *Page, salt uint64) (isNew bool) {
	if len(p.body.data) == 0 {
		return n.add(xxh3.HashStringSeed(strconv.FormatInt(p.Bytes, 10)+p.ETag+p.Hash, salt))
	}
	content := func(yield func([]byte, bool) bool) { yield(p.body.data, false) }
	if p.IsHTML() {
		content = htmlscan.Content(p.body.data)
	}
	var last, lastButOne uint64
	run := 0
	for text, isImage := range content {
		if isImage {
			file, _, _ := bytes.Cut(text, []byte("?")) // what follows may be a time
			isNew = n.add(xxh3.HashSeed(file, salt)) || isNew
			continue
		}
		for word := range words(text) {
			numeric := bytes.ContainsAny(word, "0123456789")
			if numeric && len(word) == len("2000") && word[0] <= '2' { // a calendar's year
				word = nil
			}
			hash := xxh3.HashSeed(word, salt)
			isNew = !numeric && n.add(hash) || isNew
			if run++; !n.add(hash ^ bits.RotateLeft64(last, 21) ^ bits.RotateLeft64(lastButOne, 42)) {
				run = 0
			}
			last, lastButOne, isNew = hash, last, isNew || run >= phraseWords
		}
	}
	return isNew
}

// words yields the runs of ASCII letters and digits, and those of other scripts.
func words(text []byte) iter.Seq[[]byte] {
	class := func(c byte) int {
		switch {
		case c >= utf8.RuneSelf:
			return 2
		case c|0x20-'a' < 26 || c-'0' < 10:
			return 1
		}
		return 0
	}
	return func(yield func([]byte) bool) {
		for start, end := 0, 0; start < len(text); start = end {
			kind := class(text[start])
			for end < len(text) && class(text[end]) == kind {
				end++
			}
			if kind != 0 && !yield(text[start:end]) {
				return
			}
		}
	}
}
