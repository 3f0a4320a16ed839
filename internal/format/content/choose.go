package content

import (
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/boost"
)

var authorNames = []boost.Token{hash(hashBasis, "author"), hash(hashBasis, "username"), hash(hashBasis, "creator")}

// shortWords is the length below which marked content is kept whole.
const shortWords = 100

// sum adds up a count over the passages.
func (o *outline) sum(of func(p *part) int32) (total int32) {
	for _, p := range o.passages {
		total += of(p)
	}
	return total
}

func (p *part) isMarked() bool { return p.within&marked != 0 }

func (o *outline) markedWords() int32 {
	return o.sum(func(p *part) int32 { return p.words * int32(flag(p.isMarked())) })
}

// isShort reports whether the marked content is short, and there is little prose beside it.
func (o *outline) isShort() bool {
	const chrome = marked | withinNav | withinFooter | withinAside | withinDialog
	return o.markedWords() < shortWords && o.sum(func(p *part) int32 { return p.prose * int32(flag(p.within&chrome == 0)) }) < 2*shortWords
}

// isTooLittle reports whether the model has found next to nothing, or has dropped most of an index.
func (o *outline) isTooLittle(kept []bool) bool {
	const leastWords = 20
	all := o.markedWords()
	chosen := o.sum(func(p *part) int32 { return p.words * int32(flag(kept[p.end-1])) })
	linked := o.sum(func(p *part) int32 { return p.linked * int32(flag(p.isMarked())) })
	return chosen < min(leastWords, all) || float32(linked) > 0.8*float32(all) && float32(chosen) < 0.3*float32(all)
}

// choose says which parts to keep, given the probability that each passage is content.
//
// It finds the choice with the greatest gain. A word gains its chance less the threshold, and
// a part that differs from the one around it has a price. So an image goes with its surroundings.
func (o *outline) choose(chances []float32) []bool {
	const price, wordsOfAnyPassage = 0.3, 2
	for i, p := range o.passages {
		if p.within&(withinDialog|marked) == withinDialog {
			chances[i] = 0
		}
	}
	threshold, gains := o.threshold(chances), make([]float32, len(o.parts)) // of keeping a part over dropping it
	for i, p := range o.passages {
		gains[p.end-1] = (chances[i] - threshold) * float32(p.words+wordsOfAnyPassage)
	}
	for i := len(o.parts) - 1; i > 0; i-- {
		gains[o.parts[i].parent] += max(min(gains[i], price), -price)
	}
	kept, isShort := make([]bool, len(o.parts)), o.markedWords() < shortWords
	for i := 1; i < len(o.parts); i++ {
		p := &o.parts[i]
		kept[i] = gains[i] > price || kept[p.parent] && gains[i] >= -price && (p.words > 0 || p.isMarked()) || isShort && p.isMarked()
	}
	o.mend(kept)
	for i := len(o.parts) - 1; i > 0; i-- {
		kept[o.parts[i].parent] = kept[o.parts[i].parent] || kept[i]
	}
	return kept
}

// threshold returns the chance above which a word adds to the expected F1 score, which is half of that score.
func (o *outline) threshold(chances []float32) (threshold float32) {
	for range 5 {
		all, right, kept := float32(1e-3), float32(0), float32(0)
		for i, p := range o.passages {
			words := float32(p.words)
			if all += words * chances[i]; chances[i] > threshold {
				right, kept = right+words*chances[i], kept+words
			}
		}
		threshold = right / (all + kept)
	}
	return threshold
}

// mend keeps what a reader would miss, whatever its chance.
func (o *outline) mend(kept []bool) {
	keep := func(i int) {
		for j := i; j < o.parts[i].end; j++ {
			kept[j] = kept[j] || o.parts[j].isMarked()
		}
	}
	if title := o.passages[o.title()]; title.first.DataAtom == atom.H1 {
		kept[title.end-1] = kept[title.end-1] || title.isMarked() || title.linked == 0 && 2*title.ofTitle > title.words
	}

	// Prose has no holes: what an author may have put between two kept passages of one part is kept.
	first, last := make([]int, len(o.parts)), make([]int, len(o.parts))
	for _, p := range o.passages {
		if kept[p.end-1] {
			if last[p.parent] = p.end - 1; first[p.parent] == 0 {
				first[p.parent] = p.end - 1
			}
		}
	}
	for i := 1; i < len(o.parts); i++ {
		if p := &o.parts[i]; first[p.parent] < i && i < last[p.parent] && p.isAuthored() {
			keep(i)
		}
	}

	// A post among others keeps its author's name.
	for i, p := range o.passages {
		if p.words <= 4 && p.isMarked() && slices.ContainsFunc(o.tokensOf(p.names), func(t boost.Token) bool { return slices.Contains(authorNames, t) }) {
			for j := i + 1; j < min(i+12, len(o.passages)); j++ {
				if kept[o.passages[j].end-1] {
					kept[p.end-1] = kept[p.end-1] || 4*o.around(p, j).words < 3*o.markedWords() && o.passages[j].headings == 0
					break
				}
			}
		}
	}

	// A kept passage keeps its heading.
	for i := len(o.passages) - 2; i >= 0; i-- {
		p, next := o.passages[i], o.passages[i+1]
		if p.headings > 0 && kept[next.end-1] && p.depth-o.around(p, i+1).depth <= 2 && p.first.Data != next.first.Data {
			keep(p.end - 1)
		}
	}
}

// isAuthored reports whether a part is of the kinds that authors write, and not only links.
func (p *part) isAuthored() bool {
	switch p.first.DataAtom {
	case atom.Pre, atom.Table, atom.Figure, atom.Blockquote, atom.Dl:
		return true
	case atom.P, atom.Ul, atom.Ol:
		return p.linked < p.words || p.words == 0
	}
	return p.listings > 0 || p.isRun || p.words == 0 && p.images > 0 && p.links == 0
}
