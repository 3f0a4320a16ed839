package boost

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestForestLearnsAnInteraction(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sample := func(rows int) (*Table, []Label) {
		table, labels := new(Table), make([]Label, rows)
		table.Reset(rows)
		for range 4 {
			for column, row := table.Add(), 0; row < rows; row++ {
				column[row] = byte(random.IntN(Levels))
			}
		}
		for row := range labels {
			if labels[row].Weight = 1; table.column(0)[row] >= 40 != (table.column(2)[row] >= 10) {
				labels[row].Value = 1
			}
		}
		return table, labels
	}
	a, labelsA := sample(501)
	b, labelsB := sample(502)
	forest := Grow(Join([]*Table{a, b}), slices.Concat(labelsA, labelsB), 60)
	unseen, labels := sample(203)
	wrong := 0
	for row, p := range forest.Predict(unseen) {
		if p > 0.5 != (labels[row].Value == 1) {
			wrong++
		}
	}
	if wrong > 4 {
		t.Errorf("%d of %d rows are wrong", wrong, len(labels))
	}
}

func TestLexicon(t *testing.T) {
	const good, bad, rare, unknown = 1 << 8, 2 << 8, 3 << 8, 4 << 8
	groups := slices.Repeat([][]Example{{{Label{1, 1}, []Token{good}, 1}, {Label{0, 1}, []Token{bad}, 1}}}, 10)
	groups = append(groups, slices.Repeat([]Example{{Label{1, 1}, []Token{rare}, 1}}, 10))
	l := NewLexicon(FitLexicon(groups, 2, 5).Entries())
	if l.Sum([]Token{good}) < 1 || l.Sum([]Token{bad}) > -1 || l.Sum([]Token{rare, unknown}) != 0 {
		t.Errorf("the entries are %x", l.Entries())
	}
}
