package aggregate

import "math"

// An Estimate is a value with the interval that holds the truth.
type Estimate struct {
	Name  string
	Value float64 // NaN while nothing is known
	// Low and High bound the truth. An infinite one is no bound.
	Low, High float64
	// Notes are warnings for the reader.
	Notes []string

	// Count is the number of items behind a statistical interval, which a filter can make far smaller than the
	// number of samples. A job's least count applies to it. Zero means not stated.
	Count uint64
	// Certain marks a bound that does not rest on chance, as that of a series. It needs no least count.
	Certain bool
	// Tentative marks an interval that is not to be trusted yet. It meets no target, however narrow it is.
	Tentative bool
	// Needs is the number of samples below which the estimate stays Tentative. Zero means not known.
	Needs uint64
	// Signs are hints that a job weighs after enough samples.
	Signs Signs
	// Unreachable, unless empty, says why more work will not help, and what to try.
	Unreachable string
	// Resolution is the part of the margin that is rounding error. No work meets a target below it.
	Resolution float64
	// Decimal, if set, is the value at more precision than Value holds.
	Decimal *Decimal
	// Bound is set for the value of a series, if it has a bound.
	Bound Bound
}

// Margin is the distance from the value to the further bound. It is +Inf if the value or a bound is not finite.
func (e Estimate) Margin() float64 {
	if margin := max(e.Value-e.Low, e.High-e.Value); finite(margin) {
		return margin
	}
	return math.Inf(1)
}

// Unknown is the estimate from no items: no value and no bounds.
func Unknown() Estimate {
	return Estimate{Value: math.NaN(), Low: math.Inf(-1), High: math.Inf(1)}
}

// EstimatesIn lists the estimates in a result, which are what targets apply to and sinks show. A result has them
// if it is an Estimate, a []Estimate, or has a method Estimates() []Estimate.
func EstimatesIn[R any](result R) []Estimate {
	switch r := any(result).(type) {
	case Estimate:
		return []Estimate{r}
	case []Estimate:
		return r
	case interface{ Estimates() []Estimate }:
		return r.Estimates()
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
