package boost

import (
	"math"
	"math/rand/v2"
)

// A Label is the right answer for an example, from 0 to 1, and how much it matters.
type Label struct{ Value, Weight float32 }

const (
	learningRate = 0.07
	sampledRows  = 16_000 // for each tree
	sampledShare = 0.35   // of the features, for each level
	smoothing    = 1e-3   // the L2 penalty on a leaf, as a share of all the weight
)

// A slope is the first and second derivative of the loss.
type slope struct{ g, h float32 }

func (s *slope) add(other slope) { s.g, s.h = s.g+other.g, s.h+other.h }

// Grow returns a forest of so many trees that predicts the labels of a table's rows.
// The same input gives the same forest.
func Grow(t *Table, labels []Label, trees int) Forest {
	g := grower{table: t, random: rand.New(rand.NewPCG(1, 1))}
	for _, l := range labels {
		g.penalty += l.Weight * smoothing
	}
	forest, sums, slopes := make(Forest, trees), make([]int32, t.stride()), make([]slope, t.Rows)
	for i := range forest {
		for row, l := range labels {
			p := Probability(float32(sums[row]) * unit)
			slopes[row] = slope{(l.Value - p) * l.Weight, p * (1 - p) * l.Weight}
		}
		g.sample(slopes)
		forest[i] = g.tree()
		forest[i].addTo(sums, t)
	}
	return forest
}

type grower struct {
	table   *Table
	random  *rand.Rand
	penalty float32
	rows    []sampled
}

type sampled struct {
	slope
	row, leaf int32
}

// sample picks rows in proportion to their slopes, and scales those to make up for the rest.
func (g *grower) sample(slopes []slope) {
	size := func(s slope) float32 { return max(s.g, -s.g) + s.h/2 }
	total := float32(0)
	for _, s := range slopes {
		total += size(s)
	}
	g.rows = g.rows[:0]
	for row, s := range slopes {
		if chance := min(size(s)*sampledRows/total, 1); g.random.Float32() < chance {
			g.rows = append(g.rows, sampled{slope: slope{s.g / chance, s.h / chance}, row: int32(row)})
		}
	}
}

func (g *grower) tree() (tree Tree) {
	for level := range depth {
		best := float32(-1)
		for _, feature := range g.random.Perm(g.table.columns())[:int(math.Ceil(sampledShare*float64(g.table.columns())))] {
			if cut, gain := g.bestCut(uint8(feature), 1<<level); gain > best {
				tree.Features[level], tree.Cuts[level], best = uint8(feature), cut, gain
			}
		}
		column := g.table.column(tree.Features[level])
		for i := range g.rows {
			if r := &g.rows[i]; column[r.row] >= tree.Cuts[level] {
				r.leaf |= 1 << level
			}
		}
	}
	var leaves [1 << depth]slope
	for _, r := range g.rows {
		leaves[r.leaf].add(r.slope)
	}
	for i, s := range leaves {
		tree.Leaves[i] = int16(math.Round(float64(learningRate * s.g / (s.h + g.penalty) / unit)))
	}
	return tree
}

// bestCut returns where to cut a feature in all of so many leaves, and what that gains.
func (g *grower) bestCut(feature uint8, leaves int) (cut uint8, gain float32) {
	var histograms [1 << (depth - 1)][Levels]slope
	column := g.table.column(feature)
	for _, r := range g.rows {
		histograms[r.leaf%(1<<(depth-1))][column[r.row]%Levels].add(r.slope)
	}
	var gains [Levels]float32
	for leaf := range leaves {
		var below, all slope
		for _, s := range histograms[leaf] {
			all.add(s)
		}
		for value, s := range histograms[leaf] {
			above := slope{all.g - below.g, all.h - below.h}
			gains[value] += below.g*below.g/(below.h+g.penalty) + above.g*above.g/(above.h+g.penalty)
			below.add(s)
		}
	}
	for value := range gains {
		if gains[value] > gain {
			cut, gain = uint8(value), gains[value]
		}
	}
	return cut, gain
}
