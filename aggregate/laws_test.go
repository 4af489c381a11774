package aggregate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/aggregate/aggregatetest"
	"github.com/settle-engine/settle/pipeline"
)

func lawful[T, A, R any](t *testing.T, name string, op aggregate.Op[T, A, R], draw func(*rand.Rand) T) {
	t.Run(name, func(t *testing.T) {
		aggregatetest.Laws(t, op, draw)
		aggregatetest.Commutes(t, op, draw)
	})
}

func coin(p float64) func(*rand.Rand) bool {
	return func(r *rand.Rand) bool { return r.Float64() < p }
}

func normal(mean, sd float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return mean + sd*r.NormFloat64() }
}

// anySize mixes zeros with numbers from every scale, so that accumulators change scale as they grow.
func anySize(r *rand.Rand) float64 {
	sizes := []float64{0, 1e-200, 1, 1e200}
	return sizes[min(r.IntN(4), r.IntN(4), r.IntN(4))] * (1 + r.Float64())
}

// rows draws batches of columns, each row filled in by fill.
func rows(width, length int, fill func(r *rand.Rand, row []float64)) func(*rand.Rand) aggregate.Columns {
	return func(r *rand.Rand) aggregate.Columns {
		batch, cells := make(aggregate.Columns, width), make([]float64, width*(length+1))
		row := cells[width*length:]
		for c := range batch {
			batch[c] = cells[c*length:][:length]
		}
		for i := range length {
			fill(r, row)
			for c, x := range row {
				batch[c][i] = x
			}
		}
		return batch
	}
}

func twoOver(p float64) float64 { return 2 / p }

func TestLaws(t *testing.T) {
	lawful(t, "count", aggregate.Count[bool](), coin(0.5))
	lawful(t, "sum", aggregate.Sum(), normal(0, 1))
	lawful(t, "proportion", aggregate.Proportion(), coin(0.3))
	lawful(t, "mean", aggregate.Mean(), normal(5, 1))
	lawful(t, "summary far from zero", aggregate.Summarize(), normal(1e12, 1))
	lawful(t, "summary of any size", aggregate.Summarize(), anySize)
	lawful(t, "monotone", aggregate.Named("pi", aggregate.Monotone(aggregate.Proportion(), twoOver)), coin(0.6))
	lawful(t, "join", aggregate.Join(aggregate.Sum(), aggregate.Mean()), normal(5, 1))

	related := rows(3, 3, func(r *rand.Rand, row []float64) {
		u := r.Float64()
		row[0], row[1], row[2] = 1e9+u, u*u, math.Round(u)
	})
	lawful(t, "co-moments", aggregate.CoMoments(3), related)
	lawful(t, "formulas", aggregate.Formulas([]aggregate.Formula{
		{Statistics: means(0, 1), Value: func(s []float64) float64 { return s[0] + s[1] }},
		{Statistics: probs(2), Value: func(s []float64) float64 { return s[0] }},
	}), related)
}

func TestCoverage(t *testing.T) {
	t.Parallel()
	mean, proportion := aggregate.Mean(), aggregate.Proportion()
	for name, check := range map[string]func(*testing.T){
		"proportion": func(t *testing.T) { aggregatetest.Covers(t, proportion, coin(0.3), 0.3) },
		"few hits":   func(t *testing.T) { aggregatetest.Covers(t, proportion, coin(0.0003), 0.0003) },
		"monotone":   func(t *testing.T) { aggregatetest.Covers(t, aggregate.Monotone(proportion, twoOver), coin(0.5), 4) },
		"tiny":       func(t *testing.T) { aggregatetest.Covers(t, mean, normal(1e-200, 1e-200), 1e-200) },
		"huge":       func(t *testing.T) { aggregatetest.Covers(t, aggregate.Summarize(), normal(1e200, 1e200), 1e200) },
		"skewed": func(t *testing.T) {
			aggregatetest.Covers(t, mean, func(r *rand.Rand) float64 { return math.Exp(2 * r.NormFloat64()) }, math.Exp(2))
		},
		"far from zero, at 99%": func(t *testing.T) {
			cfg := pipeline.Config{Within: pipeline.Target{Absolute: 0.02}, Confidence: 0.99}
			aggregatetest.CoversAt(t, cfg, mean, normal(1e12, 1), 1e12)
		},
	} {
		t.Run(name, check)
	}
}
