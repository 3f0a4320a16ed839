package content

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/pipecrawl/pipecrawl/internal/boost"
)

// A Model says how likely each passage of a page is to be main content. Its lexicons read
// names and words. The first forest adds the page's structure, and the second sees what
// the first made of the passages nearby.
type Model struct {
	lexicons
	first, second boost.Forest
}

type lexicons struct {
	parts boost.Lexicon // a part's names, for the share of it that is content
	paths boost.Lexicon // the names of all the parts around a passage
	words boost.Lexicon
	kinds [len(kinds)]boost.Lexicon // a page's names and headings, for whether it is of each kind
}

// kinds are the kinds of page that the model tells apart. The main content of each is another
// thing: comments count in a forum, and cards in a listing.
var kinds = [...][]string{{"article"}, {"forum"}, {"product"}, {"collection", "listing"}, {"service"}}

func (l *lexicons) all() []*boost.Lexicon {
	all := []*boost.Lexicon{&l.parts, &l.paths, &l.words}
	for i := range l.kinds {
		all = append(all, &l.kinds[i])
	}
	return all
}

// The weights were learnt by ./train from the development split of WCXB 1.0, by Murrough
// Foley (CC BY 4.0, https://github.com/Murrough-Foley/web-content-extraction-benchmark).
//
//go:embed weights.bin
var weights []byte

var builtIn = sync.OnceValue(func() *Model {
	m := new(Model)
	if err := m.UnmarshalBinary(weights); err != nil {
		panic(err)
	}
	return m
})

func (m *Model) judge(s *sheet) []float32 {
	s.addLexicons(&m.lexicons)
	s.addContext(m.first.Predict(&s.Table))
	return m.second.Predict(&s.Table)
}

// MarshalBinary returns the weights: the entries of each lexicon, and then the trees of
// each forest. Every list follows its length, and all is little-endian.
func (m *Model) MarshalBinary() (data []byte, err error) {
	put := func(length int, list any) {
		if err == nil {
			data, err = binary.Append(binary.LittleEndian.AppendUint32(data, uint32(length)), binary.LittleEndian, list)
		}
	}
	for _, l := range m.all() {
		entries := l.Entries()
		put(len(entries), entries)
	}
	put(len(m.first), m.first)
	put(len(m.second), m.second)
	return data, err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (m *Model) UnmarshalBinary(data []byte) (err error) {
	r := bytes.NewReader(data)
	for _, l := range m.all() {
		*l = boost.NewLexicon(readList[boost.Entry](r, &err))
	}
	m.first, m.second = readList[boost.Tree](r, &err), readList[boost.Tree](r, &err)
	if err != nil {
		return fmt.Errorf("the weights of the content model: %w", err)
	}
	return nil
}

func readList[T any](r *bytes.Reader, err *error) (list []T) {
	var length uint32
	if *err == nil {
		*err = binary.Read(r, binary.LittleEndian, &length)
	}
	if list = make([]T, min(int(length), r.Len())); *err == nil {
		*err = binary.Read(r, binary.LittleEndian, list)
	}
	return list
}
