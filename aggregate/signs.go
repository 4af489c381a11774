package aggregate

import "cmp"

// Signs are what the items hint at beyond an interval. Each can be an accident of a short run, so a job acts on them
// only after enough samples.
type Signs struct {
	// Doubt, unless empty, says why the estimate may never settle, and what to try.
	Doubt string
	// Tail is a lower bound on the power of the count by which the largest items grow, if that passes 1/2, and else 0.
	// The variance is then infinite, and the margin falls as the count to the power Tail - 1.
	Tail float64
	// Flat marks items that were all equal, which does not prove a constant.
	Flat bool
	// Sparse marks a value that is surely not zero, though too few items have shown it for the interval to say so.
	Sparse bool
}

// with gives the signs of a formula of two estimates.
func (s Signs) with(other Signs) Signs {
	return Signs{
		Doubt: cmp.Or(s.Doubt, other.Doubt), Tail: max(s.Tail, other.Tail),
		Flat: s.Flat || other.Flat, Sparse: s.Sparse || other.Sparse,
	}
}
