package aggregate

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A statistic of a part of the samples is trusted once that part is as large as this many of its largest runs.
const leastRunsHit = 10

// Runs keeps the extremes among whole runs: of their sizes, and of each column's sums and means.
type Runs struct {
	Sizes       Span
	Sums, Means []Span
}

// A Span is a range of numbers.
type Span struct{ Least, Greatest float64 }

func (s Span) with(other Span) Span {
	return Span{min(s.Least, other.Least), max(s.Greatest, other.Greatest)}
}

func (s Span) width() float64 { return s.Greatest - s.Least }

func (r *Runs) kept() bool { return len(r.Sums) > 0 }

func (r *Runs) add(run Columns) {
	size := float64(len(run[0]))
	one := Runs{Sizes: Span{size, size}}
	for _, column := range run {
		sum, _ := kernel.Sum(column)
		one.Sums, one.Means = append(one.Sums, Span{sum, sum}), append(one.Means, Span{sum / size, sum / size})
	}
	r.merge(&one)
}

func (r *Runs) merge(later *Runs) {
	switch {
	case !later.kept():
	case !r.kept():
		*r = Runs{later.Sizes, slices.Clone(later.Sums), slices.Clone(later.Means)}
	default:
		r.Sizes = r.Sizes.with(later.Sizes)
		for i := range r.Sums {
			r.Sums[i], r.Means[i] = r.Sums[i].with(later.Sums[i]), r.Means[i].with(later.Means[i])
		}
	}
}

// reach bounds the range of what the runs add to a column's total, beyond what their size accounts for at its mean.
func (r *Runs) reach(column int, mean float64) float64 {
	return min(r.Means[column].width()*r.Sizes.Greatest, math.FMA(math.Abs(mean), r.Sizes.width(), r.Sums[column].width()))
}
