package aggregate

import "slices"

// A Pair holds the accumulators, or the results, of two joined operations.
type Pair[A, B any] struct {
	First  A
	Second B
}

// Estimates lists the estimates in both halves.
func (p Pair[A, B]) Estimates() []Estimate {
	return slices.Concat(EstimatesIn(p.First), EstimatesIn(p.Second))
}

// Join runs two operations over the same items. Nest it to join more.
func Join[T, A, B, R, S any](first Op[T, A, R], second Op[T, B, S]) Op[T, Pair[A, B], Pair[R, S]] {
	joined := Op[T, Pair[A, B], Pair[R, S]]{
		Add: func(acc *Pair[A, B], batch []T) {
			first.Add(&acc.First, batch)
			second.Add(&acc.Second, batch)
		},
		Merge: func(acc, later *Pair[A, B]) {
			first.Merge(&acc.First, &later.First)
			second.Merge(&acc.Second, &later.Second)
		},
		Export: func(acc *Pair[A, B], confidence float64) Pair[R, S] {
			return Pair[R, S]{first.Export(&acc.First, confidence), second.Export(&acc.Second, confidence)}
		},
	}
	if first.Plan != nil || second.Plan != nil {
		joined.Plan = func(prefix *Pair[A, B]) (empty Pair[A, B]) {
			if first.Plan != nil {
				empty.First = first.Plan(&prefix.First)
			}
			if second.Plan != nil {
				empty.Second = second.Plan(&prefix.Second)
			}
			return empty
		}
	}
	return joined
}
