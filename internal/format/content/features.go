package content

import (
	"math/bits"
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/boost"
	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A sheet is the features of an outline's passages. A change to them needs new weights.
type sheet struct {
	*outline
	boost.Table
	// For each passage.
	circles [3][]*part // ever larger parts around it
	heads   []int      // the passage that is the heading above it, or -1
	kin     []int      // the first passage with the same path
}

// The scales that turn a number into a feature.

const top = boost.Levels - 1

// count has four steps to each doubling.
func count[T int | int32](n T) byte {
	if n < 8 {
		return byte(max(n, 0))
	}
	size := bits.Len(uint(n)) - 3
	return byte(min(4*size+int(n>>size), top))
}

func signed[T int | int32](n T) byte {
	if n < 0 {
		return top/2 - count(-n)/2
	}
	return top/2 + 1 + count(n)/2
}

func share[T int | int32 | float32](part, whole T) byte {
	if whole <= 0 {
		return 0
	}
	return byte(max(min(top*float32(part)/float32(whole), top), 0))
}

func odds(logOdds float32) byte { return share(logOdds+6, 12) }

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (s *sheet) add(feature func(i int, p *part) byte) {
	column := s.Add()
	for i, p := range s.passages {
		column[i] = feature(i, p)
	}
}

// describe starts the sheet with the features that need no weights.
func (s *sheet) describe(o *outline) {
	s.outline = o
	s.Reset(len(o.passages))
	s.relate()
	s.describeText()
	s.describePlace()
	s.describeSurroundings()
	page := &o.parts[0]
	var inMarked, markedLinks, articles int32
	for i := range o.parts {
		if p := &o.parts[i]; p.end == i+1 && p.within&marked != 0 {
			inMarked, markedLinks = inMarked+p.words, markedLinks+p.linked
		} else if p.first.DataAtom == atom.Article {
			articles++
		}
	}
	for _, value := range []byte{
		count(page.words), share(page.prose, page.words), count(page.prices), count(page.listings), count(articles),
		share(inMarked, page.words), share(markedLinks, inMarked), flag(o.marks[page.first]),
		flag(o.genres&article != 0), flag(o.genres&product != 0), flag(o.genres&discussion != 0), flag(o.genres&collection != 0),
	} {
		s.add(func(int, *part) byte { return value })
	}
}

func (s *sheet) relate() {
	s.heads, s.kin = s.heads[:0], s.kin[:0]
	for c := range s.circles {
		s.circles[c] = s.circles[c][:0]
	}
	firsts, head := map[boost.Token]int{}, -1
	for i, p := range s.passages {
		if _, ok := firsts[p.path]; !ok {
			firsts[p.path] = i
		}
		if p.headings > 0 {
			head = i
		}
		s.heads, s.kin = append(s.heads, head), append(s.kin, firsts[p.path])
		for c := range s.circles {
			for inner := p.leaves; p.leaves < 2*inner && p.depth > 0; {
				p = &s.parts[p.parent]
			}
			s.circles[c] = append(s.circles[c], p)
		}
	}
}

func (s *sheet) describeText() {
	s.add(func(_ int, p *part) byte { return count(p.words) })
	s.add(func(_ int, p *part) byte { return share(p.linked, p.words) })
	s.add(func(_ int, p *part) byte { return share(p.inPage, p.words) })
	s.add(func(_ int, p *part) byte { return share(p.bold, p.words) })
	s.add(func(_ int, p *part) byte { return share(p.capitals, p.words) })
	s.add(func(_ int, p *part) byte { return share(p.numbers, p.words) })
	s.add(func(_ int, p *part) byte { return share(4*p.commas, p.words) })
	s.add(func(_ int, p *part) byte { return share(p.ofTitle, p.words) })
	s.add(func(_ int, p *part) byte { return share(p.ofDescription, p.words) })
	s.add(func(_ int, p *part) byte { return count(p.stops) })
	s.add(func(_ int, p *part) byte { return count(p.items) })
	s.add(func(_ int, p *part) byte { return count(p.prices) })
	s.add(func(_ int, p *part) byte {
		return byte(slices.Index([]byte{'a', 0xe2, ':', '?', '!', '.'}, p.lastByte) + 1)
	})
	s.add(func(_ int, p *part) byte { return byte((7 - dom.HeadingLevel(p.first)) % 7) })
	for _, a := range []atom.Atom{atom.P, atom.Div, atom.Ul, atom.Table, atom.Pre} {
		s.add(func(_ int, p *part) byte { return flag(p.first.DataAtom == a) })
	}
	s.add(func(_ int, p *part) byte { return count(len(p.first.Attr)) })
	copies := make(map[boost.Token]int, len(s.passages))
	s.add(func(_ int, p *part) byte { copies[p.digest]++; return count(copies[p.digest]) })
	s.add(func(_ int, p *part) byte { return count(copies[p.digest]) })
}

// title returns the passage that is most likely the page's title.
func (o *outline) title() (best int) {
	score := func(p *part) int32 {
		points := p.ofTitle * p.ofTitle / p.words * min(p.headings, 1)
		if p.first.DataAtom == atom.H1 {
			points = 2*points + 4 + 2*int32(p.within&marked)
		}
		return points
	}
	for i, p := range o.passages {
		if score(p) > score(o.passages[best]) {
			best = i
		}
	}
	return best
}

func (p *part) has(passage int) bool {
	return p.opening <= passage && passage < p.opening+int(p.leaves)
}

// around returns the smallest part that holds a part and a passage.
func (o *outline) around(p *part, passage int) *part {
	for !p.has(passage) {
		p = &o.parts[p.parent]
	}
	return p
}

func (s *sheet) describePlace() {
	for kind := setting(1); kind < withinDialog; kind <<= 1 {
		s.add(func(_ int, p *part) byte { return flag(p.within&kind != 0) })
	}
	page, title := &s.parts[0], s.title()
	words, prose := make([]int32, len(s.passages)+1), make([]int32, len(s.passages)+1) // before each passage
	for i, p := range s.passages {
		words[i+1], prose[i+1] = words[i]+p.words, prose[i]+p.prose
	}
	s.add(func(i int, _ *part) byte { return share(words[i], page.words) })
	s.add(func(i int, _ *part) byte { return share(prose[i], page.prose) })
	s.add(func(i int, _ *part) byte { return signed(i - title) })
	s.add(func(i int, _ *part) byte { return signed(words[i] - words[title]) })
	s.add(func(_ int, p *part) byte { return share(s.around(p, title).words, page.words) })
	s.add(func(_ int, p *part) byte { return count(p.depth - s.around(p, title).depth) })
	s.add(func(_ int, p *part) byte { return count(s.passages[title].depth - s.around(p, title).depth) })
	s.add(func(i int, _ *part) byte { return count(i - s.heads[i]) })
	for _, step := range []int{-1, 1} {
		s.add(func(i int, _ *part) byte { return count(s.passages[s.near(i+step)].words) })
		s.add(func(i int, p *part) byte { return count(p.depth - s.around(p, s.near(i+step)).depth) })
	}
}

func (o *outline) near(passage int) int { return max(min(passage, len(o.passages)-1), 0) }

func (s *sheet) describeSurroundings() {
	page := &s.parts[0]
	for _, circle := range s.circles {
		s.add(func(i int, _ *part) byte { return count(circle[i].leaves) })
		s.add(func(i int, _ *part) byte { return count(circle[i].words / circle[i].leaves) })
		s.add(func(i int, _ *part) byte { return share(circle[i].words, page.words) })
		s.add(func(i int, _ *part) byte { return share(circle[i].prose, page.prose) })
		s.add(func(i int, _ *part) byte { return share(circle[i].linked, circle[i].words) })
		s.add(func(i int, _ *part) byte { return share(circle[i].images, circle[i].leaves) })
		s.add(func(i int, _ *part) byte { return share(circle[i].controls, circle[i].leaves) })
		s.add(func(i int, _ *part) byte { return share(i-circle[i].opening, int(circle[i].leaves)-1) })
	}
	kin := make([]tally, len(s.passages))
	for i, p := range s.passages {
		kin[s.kin[i]].add(&p.tally)
	}
	s.add(func(i int, _ *part) byte { return count(kin[s.kin[i]].leaves) })
	s.add(func(i int, _ *part) byte { return count(kin[s.kin[i]].words / kin[s.kin[i]].leaves) })
	s.add(func(i int, _ *part) byte { return share(kin[s.kin[i]].words, page.words) })
	s.add(func(i int, _ *part) byte { return share(kin[s.kin[i]].linked, kin[s.kin[i]].words) })

	// An entry is one of several parts of one shape, each of several passages: a post, a card or a teaser.
	type entry struct{ self, rank, alike int }
	entries, alike := make([]entry, len(s.parts)), map[[2]int]int{}
	for i := 1; i < len(s.parts); i++ {
		if p := &s.parts[i]; p.leaves > 1 {
			key := [2]int{p.parent, int(p.shape)}
			alike[key]++
			entries[i].rank = alike[key]
		}
	}
	for i := 1; i < len(s.parts); i++ {
		p := &s.parts[i]
		if n := alike[[2]int{p.parent, int(p.shape)}]; p.leaves > 1 && n > 2 {
			entries[i].self, entries[i].alike = i, n
		} else {
			entries[i] = entries[p.parent]
		}
	}
	s.add(func(_ int, p *part) byte { return count(entries[p.end-1].alike) })
	s.add(func(_ int, p *part) byte { return count(entries[p.end-1].rank) })
	s.add(func(_ int, p *part) byte { return count(s.parts[entries[p.end-1].self].words) })
	s.add(func(_ int, p *part) byte {
		return share(s.parts[s.parts[entries[p.end-1].self].parent].words, page.words)
	})
}
