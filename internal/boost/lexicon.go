package boost

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A Token is the hash of a word or a name.
type Token uint32

// A Lexicon is a logistic regression: the log-odds that each token adds. The zero Lexicon knows no token.
type Lexicon struct {
	slots []Entry // a hash table with linear probing, at most half full
}

// An Entry has the high 24 bits of a token, and its log-odds in the low 8, as a signed number of 32nds.
type Entry uint32

const (
	lexiconUnit = 1.0 / 32
	valueBits   = 0xff
)

// NewLexicon returns a lexicon of entries, whose values are not 0.
func NewLexicon(entries []Entry) Lexicon {
	l := Lexicon{make([]Entry, 2<<bits.Len(uint(len(entries))))}
	for _, e := range entries {
		*l.slot(Token(e)) = e
	}
	return l
}

// Entries returns what NewLexicon takes, in order.
func (l Lexicon) Entries() []Entry {
	return slices.DeleteFunc(slices.Sorted(slices.Values(l.slots)), func(e Entry) bool { return e == 0 })
}

// slot returns the entry of a token, or the empty one where it would go.
func (l Lexicon) slot(t Token) *Entry {
	for i := int(uint64(t|valueBits) * 0x9e3779b97f4a7c15 >> 40); ; i++ {
		if e := &l.slots[i&(len(l.slots)-1)]; *e == 0 || *e^Entry(t) <= valueBits {
			return e
		}
	}
}

// Sum returns the log-odds that the tokens add.
func (l Lexicon) Sum(tokens []Token) float32 {
	sum := 0
	for i := 0; i < len(tokens) && l.slots != nil; i++ {
		sum += int(int8(*l.slot(tokens[i])))
	}
	return float32(sum) * lexiconUnit
}

// An Example has the log-odds Scale * Sum(Tokens).
type Example struct {
	Label
	Tokens []Token
	Scale  float32
}

// FitLexicon learns the tokens that occur in at least so many groups of examples. Those in
// fewer would only tell the groups apart. The same input gives the same lexicon.
func FitLexicon(groups [][]Example, least, epochs int) Lexicon {
	const (
		rate    = 0.25
		caution = 1.0 // it keeps the first steps of a token small
	)
	type entry struct {
		groups, lastGroup int
		weight, squares   float32
	}
	type example struct {
		*Example
		entries []*entry
	}
	entries, examples, total := map[Token]*entry{}, []example(nil), float32(0)
	for g, group := range groups {
		for i := range group {
			x := example{&group[i], make([]*entry, len(group[i].Tokens))}
			for j, t := range x.Tokens {
				e := entries[t|valueBits]
				if e == nil {
					e = &entry{lastGroup: -1}
					entries[t|valueBits] = e
				}
				if x.entries[j] = e; e.lastGroup != g {
					e.groups, e.lastGroup = e.groups+1, g
				}
			}
			examples, total = append(examples, x), total+x.Weight
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range epochs {
		for _, i := range random.Perm(len(examples)) {
			x, sum := examples[i], float32(0)
			for _, e := range x.entries {
				sum += e.weight
			}
			step := (x.Value - Probability(sum*x.Scale)) * x.Scale * x.Weight * float32(len(examples)) / total
			for _, e := range x.entries {
				if e.groups >= least { // AdaGrad
					e.squares += step * step
					e.weight += rate * step / float32(math.Sqrt(float64(e.squares+caution)))
				}
			}
		}
	}
	var learnt []Entry
	for t, e := range entries {
		if w := math.Round(float64(e.weight / lexiconUnit)); math.Abs(w) > 1 {
			learnt = append(learnt, Entry(t&^valueBits)|Entry(uint8(int8(max(min(w, math.MaxInt8), math.MinInt8)))))
		}
	}
	slices.Sort(learnt)
	return NewLexicon(learnt)
}
