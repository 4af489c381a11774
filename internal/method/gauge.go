package method

import (
	"cmp"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/lower"
)

// A gauge gives, for each sample, a number whose mean is about as hard to
// estimate as a statistic. Pilots compare methods by their gauges.
type gauge struct {
	lower.Statistic
	index     int        // of the statistic in the model
	centres   [2]float64 // a usual value of each column
	threshold float64    // for a quantile or a tail
	// Of plain samples, without the few most extreme: a run may never meet what a pilot met by luck.
	variance, least, greatest, extent float64
}

// Below this share of the samples, an event is worth pushing the draws for.
const rareShare = 0.01

// newGauge takes its constants from plain samples.
func newGauge(statistics []lower.Statistic, index int, columns [][]float64) *gauge {
	s := statistics[index]
	if s.Conditional && total(columns[s.Given]) < rareShare*float64(len(columns[s.Given])) {
		s = lower.Statistic{Kind: lower.Prob, Columns: []int{s.Given}}
	}
	g := &gauge{Statistic: s, index: index}
	for i, column := range s.Columns {
		// A few samples tell a median well enough, and a median is 0 where most samples are.
		few := g.counted(columns, column, 63)
		slices.Sort(few)
		g.centres[i] = few[len(few)/2]
	}
	if g.ranks() {
		all := g.counted(columns, s.Columns[0], math.MaxInt)
		slices.Sort(all)
		g.threshold = all[int(min(max(s.Level, 2*rareShare), 1-2*rareShare)*float64(len(all)))]
	}
	usual := make([]float64, len(columns[0]))
	g.read(usual, columns, nil)
	g.least, g.greatest = extreme(usual, -1), extreme(usual, 1)
	once(kernel.Clamp, usual, usual, scalar(g.least), scalar(g.greatest))
	g.variance, g.extent = variance(usual), g.greatest-g.least
	return g
}

// extreme is the third greatest value or, if sign is -1, the third least.
func extreme(values []float64, sign float64) float64 {
	first, second, third := math.Inf(-1), math.Inf(-1), math.Inf(-1)
	for _, x := range values {
		if x *= sign; x > third {
			first, second, third = max(first, x), max(second, min(first, x)), min(second, x)
		}
	}
	return sign * third
}

// counted copies the first values of a column that meet the statistic's condition.
func (g *gauge) counted(columns [][]float64, column, most int) (values []float64) {
	for i, x := range columns[column] {
		if len(values) < most && (!g.Conditional || columns[g.Given][i] != 0) {
			values = append(values, x)
		}
	}
	return values
}

func (g *gauge) ranks() bool { return g.Kind == lower.Quantile || g.Kind == lower.TailMean }

// bounded reports whether an event that no sample met can move the statistic no further than its interval allows.
func (g *gauge) bounded() bool { return !unbounded(g.Statistic) }

func unbounded(s lower.Statistic) bool { return s.Kind != lower.Prob && s.Kind != lower.Quantile }

// lowTail reports whether the rare side of a quantile is below it.
func (g *gauge) lowTail() bool { return g.Kind == lower.Quantile && g.Level < 0.5 }

// read writes the gauge of each sample to out, which is 0 for a sample that failed.
func (g *gauge) read(out []float64, columns [][]float64, failed []bool) {
	x := columns[g.Columns[0]]
	for i := range x {
		offset := x[i] - g.centres[0]
		switch g.Kind {
		case lower.SD, lower.Variance:
			offset *= offset
		case lower.Covariance, lower.Correlation:
			offset *= columns[g.Columns[1]][i] - g.centres[1]
		case lower.TailMean:
			offset = max(x[i]-g.threshold, 0)
		case lower.Quantile:
			offset = 0
			if x[i] != g.threshold && x[i] < g.threshold == g.lowTail() {
				offset = 1
			}
		}
		if g.Conditional && columns[g.Given][i] == 0 || failed != nil && failed[i] {
			offset = 0
		}
		out[i] = offset
	}
}

func (g *gauge) readAll(b *batch) []float64 {
	out := make([]float64, len(b.failed))
	g.read(out, b.columns, b.failed)
	return out
}

// advance moves the threshold toward the statistic's level, as far as weighted samples reach. It reports whether it got there.
func (g *gauge) advance(b *batch, weights []float64) bool {
	if !g.ranks() {
		return true
	}
	x, wanted := b.columns[g.Columns[0]], 1-g.Level
	var order []int
	mass := 0.0
	for i := range x {
		if !b.failed[i] && (!g.Conditional || b.columns[g.Given][i] != 0) {
			order, mass = append(order, i), mass+weights[i]
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(x[j], x[i]) })
	if g.lowTail() {
		slices.Reverse(order)
		wanted = g.Level
	}
	beyond, enough := 0.0, len(x)/16
	for rank, i := range order {
		if beyond += weights[i]; beyond >= 2*wanted*mass && rank >= enough {
			g.threshold = x[i]
			return rank > enough
		}
	}
	return true
}

// variance is that of one sample's value.
func variance(values []float64) float64 {
	n := float64(len(values))
	sum, squares, _, _ := kernel.Moments(values, values[0])
	return max(squares-float64(sum*sum)/n, 0) / (n - 1)
}
