package content

import (
	"math"

	"github.com/pipecrawl/pipecrawl/internal/boost"
)

// The features that come from weights.

// isWide reports whether a part holds so much of the page that its names say nothing about a passage.
func (o *outline) isWide(p *part) bool { return 10*p.words > 9*o.parts[0].words }

// What the sums of the lexicons are multiplied by.
const partScale, pathScale = 0.3, 0.1

func textScale(p *part) float32 { return float32(1 / math.Sqrt(float64(p.text.end-p.text.start))) }

// addLexicons adds what the names and words say.
func (s *sheet) addLexicons(l *lexicons) {
	type said struct{ own, least, most, sum float32 }
	all := make([]said, len(s.parts))
	for i := 1; i < len(s.parts); i++ {
		if p, outer := &s.parts[i], all[s.parts[i].parent]; p.words > 0 && !s.isWide(p) {
			own := partScale * l.parts.Sum(s.tokensOf(p.names))
			all[i] = said{own, min(own, outer.least), max(own, outer.most), outer.sum + pathScale*l.paths.Sum(s.tokensOf(p.names))}
		}
	}
	s.add(func(_ int, p *part) byte { return odds(all[p.end-1].own) })
	s.add(func(_ int, p *part) byte { return odds(all[p.parent].own) })
	s.add(func(_ int, p *part) byte { return odds(all[p.end-1].least) })
	s.add(func(_ int, p *part) byte { return odds(all[p.end-1].most) })
	s.add(func(_ int, p *part) byte { return odds(all[p.end-1].sum / 2) })

	text, both := make([]float32, len(s.passages)), make([]float32, len(s.passages))
	for i, p := range s.passages {
		text[i] = l.words.Sum(s.tokensOf(p.text)) * textScale(p)
		both[i] = boost.Probability((text[i] + all[p.end-1].sum) / 2)
	}
	s.add(func(i int, _ *part) byte { return odds(text[i]) })
	s.add(func(i int, _ *part) byte { return odds(text[s.near(s.heads[i])]) })
	for _, circle := range s.circles {
		s.add(func(i int, _ *part) byte { return odds(text[circle[i].opening]) })
	}
	s.addContext(both)

	tokens, scale := s.pageTokens()
	for _, kind := range l.kinds {
		value := odds(kind.Sum(tokens) * scale)
		s.add(func(int, *part) byte { return value })
	}
}

// pageTokens returns the distinct names and short texts of the marked content, and the body's names.
func (o *outline) pageTokens() (tokens []boost.Token, scale float32) {
	const short = 6
	var seen [1 << 10]uint64
	add := func(s span) {
		for _, t := range o.tokensOf(s) {
			if word, bit := &seen[t>>22], uint64(1)<<(t>>16%64); *word&bit == 0 {
				tokens, *word = append(tokens, t), *word|bit
			}
		}
	}
	for i := range o.parts {
		if p := &o.parts[i]; p.within&marked != 0 || i == 0 {
			if add(p.names); p.words <= short || i == 0 {
				add(p.text)
			}
		}
	}
	return tokens, float32(1 / math.Sqrt(float64(len(tokens)+1)))
}

// addContext adds what an earlier guess at each passage says about those around it.
func (s *sheet) addContext(guess []float32) {
	n := len(guess)
	words, content := make([]float32, n+1), make([]float32, n+1) // before each passage
	kinWords, kinContent := make([]float32, n), make([]float32, n)
	for i, p := range s.passages {
		w := float32(p.words)
		words[i+1], content[i+1] = words[i]+w, content[i]+w*guess[i]
		kinWords[s.kin[i]] += w
		kinContent[s.kin[i]] += w * guess[i]
	}
	mean := func(from, to int) byte {
		from, to = max(from, 0), min(to, n)
		return share(content[to]-content[from], words[to]-words[from])
	}
	for _, window := range [][2]int{{0, 1}, {-1, 0}, {1, 2}, {-3, 0}, {1, 4}, {-12, 0}, {1, 13}} {
		s.add(func(i int, _ *part) byte { return mean(i+window[0], i+window[1]) })
	}
	for _, circle := range s.circles {
		s.add(func(i int, _ *part) byte { return mean(circle[i].opening, circle[i].opening+int(circle[i].leaves)) })
		s.add(func(i int, _ *part) byte {
			return share(content[circle[i].opening+int(circle[i].leaves)]-content[circle[i].opening], content[n])
		})
	}
	s.add(func(i int, _ *part) byte { return share(kinContent[s.kin[i]], kinWords[s.kin[i]]) })
	s.add(func(i int, _ *part) byte { return share(kinContent[s.kin[i]], content[n]) })
	s.add(func(i int, _ *part) byte { return share(guess[s.near(s.heads[i])], 1) })
	s.add(func(i int, _ *part) byte { return mean(s.heads[i], i+1) })
	s.add(func(i int, _ *part) byte { return share(content[i], content[n]) })
	s.add(func(i int, _ *part) byte { return count(int(content[n] - content[i+1])) })
	s.add(func(int, *part) byte { return count(int(content[n])) })

	// The core is the part with the most content over the rest.
	core, best := &s.parts[0], float32(-1)
	for i := range s.parts {
		p := &s.parts[i]
		from, to := p.opening, p.opening+int(p.leaves)
		if gain := 2*(content[to]-content[from]) - (words[to] - words[from]); gain > best && to > from {
			core, best = p, gain
		}
	}
	s.add(func(i int, _ *part) byte {
		return signed(min(i-core.opening, 0) + max(i+1-core.opening-int(core.leaves), 0))
	})
	s.add(func(i int, p *part) byte { return flag(core.has(i)) * count(1+p.depth-core.depth) })
	s.add(func(int, *part) byte {
		return share(content[core.opening+int(core.leaves)]-content[core.opening], content[n])
	})
}
