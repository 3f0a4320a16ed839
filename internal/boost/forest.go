// Package boost has two small classifiers, and their training: a forest of gradient-boosted
// decision trees, and a logistic regression over sparse tokens. Both give log-odds.
package boost

import (
	"encoding/binary"
	"math"
	"slices"
)

// Levels is the number of values that a feature can have.
const Levels = 64

// A Table holds a column for each feature, with a value below Levels for each row.
type Table struct {
	Rows  int
	cells []byte
}

// stride is the length of a column, which is read eight rows at a time.
func (t *Table) stride() int { return (t.Rows + 7) &^ 7 }

// Reset empties the table, for columns of so many rows.
func (t *Table) Reset(rows int) { t.Rows, t.cells = rows, t.cells[:0] }

// Add adds a column, for the caller to fill at once.
func (t *Table) Add() []byte {
	start := len(t.cells)
	t.cells = append(t.cells, make([]byte, t.stride())...)
	return t.cells[start : start+t.Rows]
}

func (t *Table) columns() int { return len(t.cells) / max(t.stride(), 1) }

func (t *Table) column(i uint8) []byte { return t.cells[int(i)*t.stride():][:t.stride()] }

// Join returns the rows of all the tables, which have the same columns.
func Join(tables []*Table) *Table {
	all, columns := new(Table), 0
	for _, t := range tables {
		all.Rows, columns = all.Rows+t.Rows, max(columns, t.columns())
	}
	all.cells = slices.Grow(all.cells, columns*all.stride())
	for i := range columns {
		rest := all.Add()
		for _, t := range tables {
			rest = rest[copy(rest, t.column(uint8(i))[:t.Rows]):]
		}
	}
	return all
}

const (
	depth = 6
	unit  = 1.0 / 4096 // of a leaf
)

// A Tree is oblivious: all its nodes on one level ask the same question, whether a feature
// is at least a cut. So the answers are the bits of a leaf's number, and need no branch.
type Tree struct {
	Features, Cuts [depth]uint8
	Leaves         [1 << depth]int16
}

// A Forest is trees whose leaves add up to the log-odds.
type Forest []Tree

// Predict returns the probability for each row.
func (f Forest) Predict(t *Table) []float32 {
	sums := make([]int32, t.stride())
	for i := range f {
		f[i].addTo(sums, t)
	}
	p := make([]float32, t.Rows)
	for i := range p {
		p[i] = Probability(float32(sums[i]) * unit)
	}
	return p
}

func (tree *Tree) addTo(sums []int32, t *Table) {
	const ones = 0x0101010101010101
	var columns [depth][]byte
	var lifts [depth]uint64 // what carries a value from the cut upwards into bit 6
	for level := range depth {
		columns[level], lifts[level] = t.column(tree.Features[level]), uint64(Levels-tree.Cuts[level])*ones
	}
	for row := 0; row < len(sums); row += 8 {
		bit := func(level int) uint64 {
			return (binary.LittleEndian.Uint64(columns[level][row:]) + lifts[level]) & (Levels * ones) >> (depth - level)
		}
		leaves, eight := bit(0)|bit(1)|bit(2)|bit(3)|bit(4)|bit(5), (*[8]int32)(sums[row:])
		for i := range eight {
			eight[i] += int32(tree.Leaves[leaves%(1<<depth)])
			leaves >>= 8
		}
	}
}

// Probability is the logistic function.
func Probability(logOdds float32) float32 { return float32(1 / (1 + math.Exp(-float64(logOdds)))) }
