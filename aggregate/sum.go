package aggregate

import "github.com/settle-engine/settle/internal/kernel"

// A Total is a compensated sum: High is the sum as rounded, and Low what the rounding lost.
type Total struct{ High, Low float64 }

// Sum adds the items, with about twice the precision of float64 along the way.
func Sum() Op[float64, Total, float64] {
	return Op[float64, Total, float64]{
		Add:    (*Total).Add,
		Merge:  (*Total).Merge,
		Export: func(t *Total, _ float64) float64 { return t.Value() },
	}
}

// Add adds a batch.
func (t *Total) Add(batch []float64) {
	if len(batch) > 0 {
		high, low := kernel.Sum(batch)
		t.Merge(&Total{high, low})
	}
}

// Merge adds another total.
func (t *Total) Merge(later *Total) {
	high, lost := twoSum(t.High, later.High)
	if !finite(high) {
		// What an infinite sum lost is NaN, and must not replace it.
		*t = Total{High: high}
		return
	}
	t.High, t.Low = twoSum(high, lost+(t.Low+later.Low))
}

// Value is the sum.
func (t *Total) Value() float64 { return t.High + t.Low }

// twoSum gives a+b as rounded, and exactly what the rounding lost.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}
