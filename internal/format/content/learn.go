package content

import (
	"math"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/boost"
	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A Lesson is a page whose passages are labelled.
type Lesson struct {
	outline
	kind   string
	labels []boost.Label
}

// Words returns the words of a text, in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isAlphanumeric(r) && r != '_' })
}

// NewLesson labels a page by its main text, or returns nil if that is not in the page. Its
// kind is article, collection, documentation, forum, listing, product or service.
func NewLesson(doc *html.Node, text, kind string) *Lesson {
	caution := float32(1) // how many times worse it is to lose a word than to keep one too many
	if kind == "documentation" {
		caution = 4
	}
	c, _ := tidy(doc, nil)
	l, body := &Lesson{kind: kind}, bodyOf(doc)
	if !l.read(body, c, markedContent(body, c.mains)) || len(l.passages) == 0 {
		return nil
	}
	var words []string
	var ends []int // of each passage, in words
	for _, p := range l.passages {
		for n := p.first; n != p.last.NextSibling; n = n.NextSibling {
			if n.Type == html.ElementNode {
				words = append(words, Words(dom.Text(n))...)
			} else {
				words = append(words, Words(n.Data)...)
			}
		}
		ends = append(ends, len(words))
	}
	want := Words(text)
	found, start, total := align(words, want, ends), 0, 0
	for _, end := range ends {
		matched := 0
		for _, is := range found[start:end] {
			matched += int(flag(is))
		}
		// A word matters as it does to the page's F1 score, but a long passage is still only one case.
		size := float32(max(end-start, 1))
		value := float32(matched) / size
		weight := float32(math.Pow(float64(size), 0.75)) / (float32(len(want)) + 0.6*float32(len(words)) + 50)
		both := value*caution + 1 - value
		l.labels, start, total = append(l.labels, boost.Label{Value: value * caution / both, Weight: weight * both}), end, total+matched
	}
	if 2*total <= len(want) {
		return nil
	}
	return l
}

// Learn makes a model from lessons, which are grouped by site. The same lessons give the same model.
func Learn(sites [][]*Lesson) *Model {
	m := new(Model)
	sheets := map[*Lesson]*sheet{}
	for _, l := range slices.Concat(sites...) {
		sheets[l] = new(sheet)
		sheets[l].describe(&l.outline)
	}
	grow := func(sites [][]*Lesson, trees int) boost.Forest {
		var tables []*boost.Table
		var labels []boost.Label
		for _, l := range slices.Concat(sites...) {
			tables, labels = append(tables, &sheets[l].Table), append(labels, l.labels...)
		}
		return boost.Grow(boost.Join(tables), labels, trees)
	}
	const firstTrees, secondTrees = 200, 300

	// Each step learns from what the one before says of sites that it has not seen, as it will be used.
	m.lexicons = fitLexicons(sites)
	for seen, unseen := range Folds(sites, 4) {
		known := fitLexicons(seen)
		foreign := known
		foreign.words = boost.Lexicon{} // as in a language that the lessons lack
		for i, l := range slices.Concat(unseen...) {
			if i%8 == 0 {
				sheets[l].addLexicons(&foreign)
			} else {
				sheets[l].addLexicons(&known)
			}
		}
	}
	m.first = grow(sites, firstTrees)
	guesses := map[*Lesson][]float32{}
	for seen, unseen := range Folds(sites, 3) {
		forest := grow(seen, firstTrees)
		for _, l := range slices.Concat(unseen...) {
			guesses[l] = forest.Predict(&sheets[l].Table)
		}
	}
	for l, guess := range guesses {
		sheets[l].addContext(guess)
	}
	m.second = grow(sites, secondTrees)
	return m
}

// Folds yields n ways to set a part of the items aside. Each item is set aside once.
func Folds[T any](items []T, n int) func(yield func(rest, aside []T) bool) {
	return func(yield func(rest, aside []T) bool) {
		for fold := range n {
			var rest, aside []T
			for i, item := range items {
				if i%n == fold {
					aside = append(aside, item)
				} else {
					rest = append(rest, item)
				}
			}
			if !yield(rest, aside) {
				return
			}
		}
	}
}

func fitLexicons(sites [][]*Lesson) lexicons {
	parts, paths, words := make([][]boost.Example, len(sites)), make([][]boost.Example, len(sites)), make([][]boost.Example, len(sites))
	for s, site := range sites {
		for _, l := range site {
			sums := make([]boost.Label, len(l.parts))
			for i, p := range l.passages {
				label := l.labels[i]
				var path []boost.Token
				for at := p.end - 1; !l.isWide(&l.parts[at]); at = l.parts[at].parent {
					path = append(path, l.tokensOf(l.parts[at].names)...)
					sums[at].Value += label.Value * label.Weight
					sums[at].Weight += label.Weight
				}
				label.Weight = float32(math.Sqrt(float64(label.Weight)))
				paths[s] = append(paths[s], boost.Example{Label: label, Tokens: path, Scale: pathScale})
				words[s] = append(words[s], boost.Example{Label: label, Tokens: l.tokensOf(p.text), Scale: textScale(p)})
			}
			for i, sum := range sums {
				if sum.Weight > 0 {
					label := boost.Label{Value: sum.Value / sum.Weight, Weight: float32(math.Sqrt(float64(sum.Weight)))}
					parts[s] = append(parts[s], boost.Example{Label: label, Tokens: l.tokensOf(l.parts[i].names), Scale: partScale})
				}
			}
		}
	}
	const least, epochs, pageEpochs = 6, 3, 40 // least is how many sites must have a name
	l := lexicons{parts: boost.FitLexicon(parts, least, epochs), paths: boost.FitLexicon(paths, least, epochs), words: boost.FitLexicon(words, 2*least, epochs)}
	for k, names := range kinds {
		pages := make([][]boost.Example, len(sites))
		for s, site := range sites {
			for _, l := range site {
				tokens, scale := l.pageTokens()
				label := boost.Label{Value: float32(flag(slices.Contains(names, l.kind))), Weight: 1}
				pages[s] = append(pages[s], boost.Example{Label: label, Tokens: tokens, Scale: scale})
			}
		}
		l.kinds[k] = boost.FitLexicon(pages, 2*least, pageEpochs)
	}
	return l
}
